from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import ConfigDict, Field

from nearword.parts.classifiers import SENTIMENT, choose, needs_torch
from nearword.queries import classify as classifiers
from nearword.queries.classify import Classification
from nearword.runtime.errors import check_limit
from nearword_app.api.calls import heavy, neural, served
from nearword_app.api.fields import LONGEST_WORD, Body, Texts

MOST_CHARACTERS = 4_000_000
MOST_TRANSFORMER_CHARACTERS = 250_000

router = APIRouter(tags=["Texts"])


class TextsBody(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"texts": ["It isn't good.", "Not bad at all!"]}]}
    )

    texts: Texts
    """Up to 4,000,000 characters in all, with their pairs; for a transformer, 250,000."""
    text_pairs: Texts | None = None
    """For a classifier of pairs: the second text of each."""
    classifier: Annotated[str | None, Field(min_length=1, max_length=LONGEST_WORD)] = None
    """The name that a classifier was trained under. `/v1/info` lists them among the parts."""
    explain: bool = False
    """Also give each word's effect, for up to 1,000 words and marks; for a transformer, 200."""


@router.post("/v1/sentiment")
async def sentiment(request: Request, body: TextsBody) -> Classification:
    """How positive each text is, by the classifier called `sentiment` unless another is named."""
    return await _answer(request, body, body.classifier or SENTIMENT)


@router.post("/v1/classify")
async def classify(request: Request, body: TextsBody) -> Classification:
    """Label each text. Name the `classifier` if the model has several besides `sentiment`."""
    return await _answer(request, body, body.classifier)


async def _answer(request: Request, body: TextsBody, name: str | None) -> Classification:
    model = served(request, body.model)
    name = choose(model, name)
    slow = needs_torch(model, name)
    characters = sum(map(len, [*body.texts, *(body.text_pairs or [])]))
    limit = MOST_TRANSFORMER_CHARACTERS if slow else MOST_CHARACTERS
    check_limit("texts", characters, limit, "characters in all")
    return await (neural if slow else heavy)(
        request,
        classifiers.classify,
        model,
        body.texts,
        text_pairs=body.text_pairs,
        classifier=name,
        explain=body.explain,
    )
