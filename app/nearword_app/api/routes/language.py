"""Routes for language models: surprisal, next tokens and generation."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter

from nearword.questions.texts.language import LmName, choose_language_model
from nearword.text_models.language.causal import CausalModel
from nearword.text_models.language.interface import (
    MAX_SERVED_CHARACTERS,
    Generated,
    LanguageModel,
    NextTokens,
    Surprisals,
)
from nearword_app.api.route import Call, route

Lm = Annotated[
    LmName,
    "The language model: word, char, the name that it was trained under, or pretrained for the "
    "server's `causal_model=...`. Default: word, or else the oldest, or else pretrained.",
]

router = APIRouter(tags=["Language models"])


@route(router, "POST /v1/lm/score", LanguageModel.lm_score, {"texts": ["It is a good film."]})
async def lm_score(call: Call, lm: Lm = None) -> Surprisals:
    call.check_characters(MAX_SERVED_CHARACTERS, "texts")
    return await _ask(call, lm)


@route(router, "POST /v1/lm/next", LanguageModel.lm_next, {"text": "One of the", "k": 5})
async def lm_next(call: Call, lm: Lm = None) -> NextTokens:
    return await _ask(call, lm)


@route(router, "POST /v1/lm/generate", LanguageModel.lm_generate, {"text": "The film", "seed": 1})
async def lm_generate(call: Call, lm: Lm = None) -> Generated:
    return await _ask(call, lm)


async def _ask(call: Call, name: str | None) -> Any:
    """Choose the language model, and ask it on the executor for its kind."""
    chosen = choose_language_model(call.model, name, call.state.causal_model)
    work = partial(call.operation, chosen, **call.arguments)
    return await call.on("neural" if isinstance(chosen, CausalModel) else "heavy", work)
