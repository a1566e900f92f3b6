"""Routes that ask whether groups of documents use words differently."""

from typing import Annotated, Literal

from fastapi import APIRouter

from nearword import Model, TooLarge
from nearword.parts.kept_text import StoredText
from nearword.questions.groups.differences import Differences
from nearword.questions.groups.regression import Regression
from nearword_app.api.route import Call, route

MAX_SCREENED_TOKENS = 20_000_000

# The library's `transform` may be a path, so the routes have their own.
Transform = Annotated[
    Literal["none"] | None,
    "With none, contexts stay untransformed. Default: a transform learnt from the kept text.",
]

router = APIRouter(tags=["Groups"])


@route(router, "POST /v1/regression", Model.regress, {"word": "plot", "on": ["sentiment"]})
async def regression(call: Call, transform: Transform = None) -> Regression:
    call.arguments["transform"] = transform
    return await call.on("heavy")


@route(router, "POST /v1/differences", Model.differences, {"on": ["sentiment"], "max_words": 20})
async def differences(call: Call, transform: Transform = None) -> Differences:
    if (tokens := call.model.opened(StoredText).size) > MAX_SCREENED_TOKENS:
        raise TooLarge(
            f"The model keeps {tokens:,} tokens; the service screens up to "
            f"{MAX_SCREENED_TOKENS:,}. Run `nearword differences` instead.",
            "model",
            limit=MAX_SCREENED_TOKENS,
            value=tokens,
        )
    call.arguments["transform"] = transform
    return await call.on("heavy")
