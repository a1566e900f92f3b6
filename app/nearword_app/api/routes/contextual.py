"""Routes that the server's transformer answers: contextual similarity, masks and senses.

The first request to the transformer loads it, and may download it.
"""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter

from nearword import MissingExtra
from nearword.files.hub import locate, public_name
from nearword.questions.contextual.masks import FilledMasks
from nearword.questions.contextual.senses import Senses
from nearword.questions.contextual.similarity import ContextualSimilarity
from nearword.transformer import Transformer
from nearword_app.api.route import Call, route

MAX_CHARACTERS = 100_000

router = APIRouter(tags=["Contextual"])


@dataclass(frozen=True)
class NeuralModels:
    """The server's pretrained models, and whether it can run them.

    Unless `installed`, `install` says how to add the `neural` extra, which both models need.
    """

    installed: bool
    install: str | None
    transformer: str
    causal_model: str | None


@route(router, "GET /v1/neural")
async def neural_models(call: Call) -> NeuralModels:
    """The pretrained models that the server was started with. Asking loads none of them."""
    transformer, causal = call.state.transformer, call.state.settings.causal_model
    names = transformer.name, public_name(locate(causal)) if causal else None
    try:
        transformer.remote.check_installed()
    except MissingExtra as error:
        return NeuralModels(False, error.message, *names)
    return NeuralModels(True, None, *names)


@route(
    router,
    "POST /v1/contextual/similarity",
    Transformer.similarity,
    {
        "word": "bank",
        "sentences": ["open a bank account", "the bank raised its rates", "on the river bank"],
    },
)
async def contextual_similarity(call: Call) -> ContextualSimilarity:
    call.check_characters(MAX_CHARACTERS, "sentences")
    return await _ask(call)


@route(
    router, "POST /v1/fill-mask", Transformer.fill_mask, {"text": "Paris is the [MASK] of France."}
)
async def fill_mask(call: Call) -> FilledMasks:
    return await _ask(call)


@route(router, "GET /v1/senses", Transformer.senses, {"word": "plot"})
async def word_senses(call: Call) -> Senses:
    return await _ask(call)


async def _ask(call: Call) -> Any:
    call.arguments["transformer"] = call.state.transformer
    return await call.on("neural")
