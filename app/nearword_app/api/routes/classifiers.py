from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import ConfigDict, Field

from nearword import classifiers
from nearword.classifiers import Classification
from nearword.errors import check_limit
from nearword_app.api.calls import heavy, served
from nearword_app.api.fields import LONGEST_WORD, Body, Texts

MOST_CHARACTERS = 4_000_000

router = APIRouter(tags=["Texts"])


class TextsBody(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"texts": ["It isn't good.", "Not bad at all!"]}]}
    )

    texts: Texts
    """Up to 4,000,000 characters in all."""
    classifier: Annotated[str | None, Field(min_length=1, max_length=LONGEST_WORD)] = None
    """The name that a classifier was trained under. `/v1/info` lists them among the parts."""
    explain: bool = False
    """Also give each word's effect, for up to 1,000 words and marks in all."""

    def checked_texts(self) -> list[str]:
        check_limit("texts", sum(map(len, self.texts)), MOST_CHARACTERS, "characters in all")
        return self.texts


@router.post("/v1/sentiment")
async def sentiment(request: Request, body: TextsBody) -> Classification:
    """How positive each text is, by the classifier called `sentiment` unless another is named."""
    model, texts = served(request, body.model), body.checked_texts()
    ask = classifiers.sentiment
    return await heavy(request, ask, model, texts, classifier=body.classifier, explain=body.explain)


@router.post("/v1/classify")
async def classify(request: Request, body: TextsBody) -> Classification:
    """Label each text. Name the `classifier` if the model has several besides `sentiment`."""
    model, texts = served(request, body.model), body.checked_texts()
    ask = classifiers.classify
    return await heavy(request, ask, model, texts, classifier=body.classifier, explain=body.explain)
