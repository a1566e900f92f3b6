"""Routes that ask a model's classifiers, taggers and readers."""

from fastapi import APIRouter

from nearword import Model
from nearword.parts.classifiers import choose_classifier, is_transformer
from nearword.parts.span_finders import (
    READER,
    TAGGER,
    check_pieces,
    choose,
    open_reader,
    open_tagger,
)
from nearword.questions.texts.answer import Answers
from nearword.questions.texts.classify import Classification, check_size
from nearword.questions.texts.tag import Tagging
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword_app.api.route import Call, route

MAX_CHARACTERS = 4_000_000
MAX_TRANSFORMER_CHARACTERS = 250_000
# Time follows the tokens, and marks or rare words make many more of them than prose does.
MAX_WORDS_AND_MARKS, MAX_PIECES, MAX_CONTEXT_PIECES = 1_000_000, 80_000, 30_000

REVIEWS = {"texts": ["It isn't good.", "A joy from start to finish!"]}
PASSAGE = "Ada Lovelace was born in London."

router = APIRouter(tags=["Texts"])


@route(router, "POST /v1/sentiment", Model.sentiment, REVIEWS)
async def sentiment(call: Call) -> Classification:
    return await _classify(call, call["classifier"] or SENTIMENT)


@route(router, "POST /v1/classify", Model.classify, REVIEWS)
async def classify(call: Call) -> Classification:
    return await _classify(call, call["classifier"])


async def _classify(call: Call, name: str | None) -> Classification:
    model = call.model
    name = choose_classifier(model, name)
    is_slow = is_transformer(model, name)
    limit = MAX_TRANSFORMER_CHARACTERS if is_slow else MAX_CHARACTERS
    call.check_characters(limit, "texts", "text_pairs")

    def work() -> Classification:
        most = MAX_PIECES if is_slow else MAX_WORDS_AND_MARKS
        check_size(model, name, call["texts"], call["text_pairs"], most)
        return call.run()

    return await call.on("neural" if is_slow else "heavy", work)


@route(router, "POST /v1/tag", Model.tag, {"texts": [PASSAGE]})
async def tag(call: Call) -> Tagging:
    model = call.model
    name = choose(model, TAGGER, call["tagger"])
    call.check_characters(MAX_TRANSFORMER_CHARACTERS, "texts")

    def work() -> Tagging:
        check_pieces(model.opened(open_tagger, name), "texts", call["texts"], MAX_PIECES)
        return call.run()

    return await call.on("neural", work)


@route(
    router, "POST /v1/answer", Model.answer, {"question": "Where was she born?", "context": PASSAGE}
)
async def answer(call: Call) -> Answers:
    model = call.model
    name = choose(model, READER, call["reader"])

    def work() -> Answers:
        reader = model.opened(open_reader, name)
        check_pieces(reader, "context", [call["context"] or ""], MAX_CONTEXT_PIECES)
        return call.run()

    return await call.on("neural", work)
