"""The part of OpenAI's API that clients use for embeddings."""

import base64
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from annotated_types import Ge
from fastapi import APIRouter
from pydantic import BeforeValidator

from nearword import InvalidRequest, Model
from nearword.questions.words.embeddings import Embeddings
from nearword.runtime.errors import check_limit
from nearword.runtime.parameters import Name, Served, Text, Texts
from nearword_app.api.route import Call, route

MAX_CHARACTERS = 2_000_000

router = APIRouter(tags=["OpenAI"])


def _refuse_token_ids(value: Any) -> Any:
    if isinstance(value, list) and value and type(value[0]) in (int, list):
        raise ValueError(
            "Token ids cannot be read; send text. In LangChain, set "
            "check_embedding_ctx_length=False"
        )
    return value


@dataclass(frozen=True)
class Embedding:
    """One text's vector.

    `coverage` is the share of the text's words that the model knows.

    `composed` lists the other words whose vectors a subword model made from their n-grams.
    """

    index: int
    embedding: list[float] | str
    coverage: float
    composed: list[str]
    object: Literal["embedding"] = "embedding"


@dataclass(frozen=True)
class Usage:
    """How many tokens the texts held."""

    prompt_tokens: int
    total_tokens: int


@dataclass(frozen=True)
class EmbeddingList:
    """A vector for each text, in the order given."""

    data: list[Embedding]
    model: str
    usage: Usage
    object: Literal["list"] = "list"


@dataclass(frozen=True)
class ModelCard:
    """A served model's name, and its creation time in Unix seconds."""

    id: str
    created: int
    owned_by: str = "nearword"
    object: Literal["model"] = "model"


@dataclass(frozen=True)
class ModelList:
    """The served models."""

    data: list[ModelCard]
    object: Literal["list"] = "list"


@route(
    router, "POST /v1/embeddings", Model.embed, {"input": ["a wonderful film"]}, without=["texts"]
)
async def embeddings(
    call: Call,
    input: Annotated[Text | Texts, "A text, or a list.", BeforeValidator(_refuse_token_ids)],
    encoding_format: Annotated[
        Literal["float", "base64"] | None, "Numbers by default, or little-endian float32 bytes."
    ] = None,
    dimensions: Annotated[
        int | None, "The vectors' length, which must be the model's.", Ge(1), Served(10**6)
    ] = None,
    user: Annotated[Name | None, "Accepted and ignored."] = None,
) -> EmbeddingList:
    model = call.model
    texts = call.arguments["texts"] = [input] if isinstance(input, str) else input
    check_limit("input", sum(map(len, texts)), MAX_CHARACTERS, "characters in all")
    if dimensions not in (None, model.space.dim):
        raise InvalidRequest(
            f"dimensions is {dimensions}, and this model's vectors have {model.space.dim}. "
            "They cannot be shortened; leave it out.",
            "dimensions",
        )
    as_base64 = encoding_format == "base64"
    return await call.on("heavy", lambda: _embedding_list(call.run(), model.name, as_base64))


@route(router, "GET /v1/models")
async def models(call: Call) -> ModelList:
    """The models being served, the default one first."""
    served = call.state.models
    return ModelList([_model_card(served.get(name)) for name in served.names])


@route(router, "GET /v1/models/{name}", include_in_schema=False)
async def model_card(call: Call) -> ModelCard:
    """One entry of `/v1/models`, which some clients ask for before they start."""
    return _model_card(call.served(call.request.path_params["name"]))


def _embedding_list(found: Embeddings, model: str, as_base64: bool) -> EmbeddingList:
    rows = found.vectors.astype("<f4")
    encoded = [base64.b64encode(r.tobytes()).decode() for r in rows] if as_base64 else rows.tolist()
    data = list(map(Embedding, range(len(rows)), encoded, found.coverage, found.composed))
    return EmbeddingList(data, model, Usage(sum(found.tokens), sum(found.tokens)))


def _model_card(model: Model) -> ModelCard:
    created = datetime.fromisoformat(model.snapshot.manifest.created)
    return ModelCard(model.name, int(created.timestamp()))
