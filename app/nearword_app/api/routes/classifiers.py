"""Routes that label texts with a model's classifiers."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field

from nearword.parts.classifiers import SENTIMENT, choose_classifier, needs_torch
from nearword.queries.classify import Classification
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy, run_neural
from nearword_app.api.fields import LONGEST_WORD, Body, Texts, check_characters, with_examples

MOST_CHARACTERS = 4_000_000
MOST_TRANSFORMER_CHARACTERS = 250_000

router = APIRouter(tags=["Texts"])


class TextsBody(Body):
    """The texts to label, and the classifier to use."""

    model_config = with_examples({"texts": ["It isn't good.", "Not bad at all!"]})

    texts: Texts
    """Up to 4,000,000 characters in all, with their pairs; for a transformer, 250,000."""
    text_pairs: Texts | None = None
    """For a classifier of pairs: the second text of each."""
    classifier: Annotated[str | None, Field(min_length=1, max_length=LONGEST_WORD)] = None
    """The name that a classifier was trained under. `/v1/info` lists them among the parts."""
    explain: bool = False
    """Also give each word's effect. Up to 1,000 words with punctuation; for a transformer, 200."""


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
    limit = MOST_TRANSFORMER_CHARACTERS if is_transformer else MOST_CHARACTERS
    check_characters("texts", [*body.texts, *(body.text_pairs or [])], limit)
    return await (run_neural if is_transformer else run_heavy)(
        request,
        model.classify,
        body.texts,
        text_pairs=body.text_pairs,
        classifier=name,
        explain=body.explain,
    )
