"""Routes that ask whether groups of documents use words differently."""

from typing import Annotated, Literal

from fastapi import APIRouter

from nearword import InvalidRequest, Model, TooLarge
from nearword.parts.kept_text import StoredText
from nearword.questions.groups.differences import Differences
from nearword.questions.groups.regression import Regression
from nearword.runtime.errors import check_limit
from nearword.runtime.parameters import Name
from nearword_app.api.route import Call, Executor, route

MAX_SCREENED_TOKENS = 20_000_000
MAX_ENCODED_WORDS = 50

# The library's `transform` and `transformer` may be paths, so the routes have their own.
Transform = Annotated[
    Literal["none"] | None,
    "With none, contexts stay untransformed. Default: a transform learnt from the kept text.",
]
Transformer = Annotated[Name | None, "The name of the server's transformer, to read each use with."]

router = APIRouter(tags=["Groups"])


@route(router, "POST /v1/regression", Model.regress, {"word": "plot", "on": ["sentiment"]})
async def regression(
    call: Call, transform: Transform = None, transformer: Transformer = None
) -> Regression:
    return await call.on(_embed_with(call, transform, transformer))


@route(router, "POST /v1/differences", Model.differences, {"on": ["sentiment"], "max_words": 20})
async def differences(
    call: Call, transform: Transform = None, transformer: Transformer = None
) -> Differences:
    executor = _embed_with(call, transform, transformer)
    if (tokens := call.model.opened(StoredText).size) > MAX_SCREENED_TOKENS:
        raise TooLarge(
            f"The model keeps {tokens:,} tokens; the service screens up to "
            f"{MAX_SCREENED_TOKENS:,}. Run `nearword differences` instead.",
            "model",
            limit=MAX_SCREENED_TOKENS,
            value=tokens,
        )
    if transformer:
        check_limit("max_words", call["max_words"], MAX_ENCODED_WORDS, "words for a transformer")
    return await call.on(executor)


def _embed_with(call: Call, transform: str | None, transformer: str | None) -> Executor:
    """Add the routes' own fields to the arguments, and choose where the work runs."""
    served = call.state.transformer
    if transformer not in (None, served.name):
        raise InvalidRequest(f"The server's transformer is {served.name!r}.", "transformer")
    call.arguments |= {"transform": transform, "transformer": served if transformer else None}
    return "neural" if transformer else "heavy"
