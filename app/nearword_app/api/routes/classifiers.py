"""Routes that ask a model's classifiers, taggers and readers."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field

from nearword.parts.classifiers import choose_classifier, needs_torch
from nearword.parts.span_finders import (
    READER,
    TAGGER,
    check_pieces,
    choose,
    open_reader,
    open_tagger,
)
from nearword.questions.texts.answer import MAX_ANSWERS, Answers
from nearword.questions.texts.classify import Classification, check_size
from nearword.questions.texts.tag import Tagging
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy, run_neural
from nearword_app.api.fields import (
    MAX_WORD_LENGTH,
    Body,
    Text,
    Texts,
    check_characters,
    with_examples,
)

MAX_CHARACTERS = 4_000_000
MAX_TRANSFORMER_CHARACTERS = 250_000
# Time follows the tokens, and marks or rare words make many more of them than prose does.
MAX_WORDS_AND_MARKS, MAX_PIECES, MAX_CONTEXT_PIECES = 1_000_000, 80_000, 30_000

PartName = Annotated[str | None, Field(min_length=1, max_length=MAX_WORD_LENGTH)]

router = APIRouter(tags=["Texts"])


class TextsBody(Body):
    """The texts to label, and the classifier to use."""

    model_config = with_examples({"texts": ["It isn't good.", "A joy from start to finish!"]})

    texts: Texts
    """Up to 4,000,000 characters and 1,000,000 words and marks in all, with their pairs. For a
    transformer, 250,000 characters and 80,000 word pieces."""
    text_pairs: Texts | None = None
    """For a classifier of pairs: the second text of each."""
    classifier: PartName = None
    """The name that a classifier was trained under. `/v1/info` lists them among the parts."""
    explain: bool = False
    """Also give each word's effect. Up to 1,000 words with punctuation; for a transformer, 200."""


class TagBody(Body):
    """The texts to tag, and the tagger to use."""

    model_config = with_examples({"texts": ["Ada Lovelace was born in London."]})

    texts: Texts
    """Up to 250,000 characters and 80,000 word pieces in all."""
    tagger: PartName = None
    """The name that a tagger was added under, if the model has several."""


class AnswerBody(Body):
    """A question, and where to look for its answer."""

    model_config = with_examples(
        {"question": "Where was she born?", "context": "Ada Lovelace was born in London."}
    )

    question: Annotated[str, Field(min_length=1, max_length=MAX_WORD_LENGTH)]
    context: Text | None = None
    """Up to 30,000 word pieces. Leave it out to search the model's kept text."""
    k: Annotated[int, Field(ge=1, le=MAX_ANSWERS)] = 3
    """The most answers to return."""
    reader: PartName = None
    """The name that a reader was added under, if the model has several."""


@router.post("/v1/sentiment")
async def sentiment(request: Request, body: TextsBody) -> Classification:
    """How positive each text is, by the classifier called `sentiment` unless another is named."""
    return await _classify(request, body, body.classifier or SENTIMENT)


@router.post("/v1/classify")
async def classify(request: Request, body: TextsBody) -> Classification:
    """Label each text. Name the `classifier` if the model has several besides `sentiment`."""
    return await _classify(request, body, body.classifier)


async def _classify(request: Request, body: TextsBody, name: str | None) -> Classification:
    model = model_for(request, body.model)
    name = choose_classifier(model, name)
    is_transformer = needs_torch(model, name)
    limit = MAX_TRANSFORMER_CHARACTERS if is_transformer else MAX_CHARACTERS
    check_characters("texts", [*body.texts, *(body.text_pairs or [])], limit)

    def work() -> Classification:
        most = MAX_PIECES if is_transformer else MAX_WORDS_AND_MARKS
        check_size(model, name, body.texts, body.text_pairs, most)
        return model.classify(
            body.texts, text_pairs=body.text_pairs, classifier=name, explain=body.explain
        )

    return await (run_neural if is_transformer else run_heavy)(request, work)


@router.post("/v1/tag")
async def tag(request: Request, body: TagBody) -> Tagging:
    """The names, parts of speech or other spans that a tagger finds in each text."""
    model = model_for(request, body.model)
    name = choose(model, TAGGER, body.tagger)
    check_characters("texts", body.texts, MAX_TRANSFORMER_CHARACTERS)

    def work() -> Tagging:
        check_pieces(model.opened(open_tagger, name), "texts", body.texts, MAX_PIECES)
        return model.tag(body.texts, tagger=name)

    return await run_neural(request, work)


@router.post("/v1/answer")
async def answer(request: Request, body: AnswerBody) -> Answers:
    """The spans of a passage that answer a question. With no `context`, from the kept text."""
    model = model_for(request, body.model)
    name = choose(model, READER, body.reader)

    def work() -> Answers:
        remote = model.opened(open_reader, name)
        check_pieces(remote, "context", [body.context or ""], MAX_CONTEXT_PIECES)
        return model.answer(body.question, body.context, k=body.k, reader=name)

    return await run_neural(request, work)
