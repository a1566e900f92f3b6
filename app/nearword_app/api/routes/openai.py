"""The part of OpenAI's API that clients use for embeddings."""

import base64
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Request
from pydantic import BeforeValidator, ConfigDict, Field

from nearword import InvalidRequest, Model
from nearword.queries.embeddings import embed
from nearword.runtime.errors import check_limit
from nearword_app.api.calls import all_served, heavy, served
from nearword_app.api.fields import LONGEST_WORD, Body, Text, Texts

MOST_CHARACTERS = 2_000_000

router = APIRouter(tags=["OpenAI"])


def _as_texts(value: Any) -> Any:
    first = value[0] if isinstance(value, list) and value else None
    if type(first) in (int, list):
        raise ValueError(
            "Token ids cannot be read; send text. In LangChain, set "
            "check_embedding_ctx_length=False"
        )
    return [value] if isinstance(value, str) else value


class EmbeddingsRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": ["a wonderful film"]}]})

    input: Annotated[Texts, BeforeValidator(_as_texts, json_schema_input_type=Text | Texts)]
    """A text, or a list of texts."""
    encoding_format: Literal["float", "base64"] | None = None
    """Numbers, which is the default, or the base64 of little-endian float32."""
    dimensions: Annotated[int | None, Field(ge=1, le=10**6)] = None
    """If given, it must be the model's own."""
    user: Annotated[str | None, Field(max_length=LONGEST_WORD)] = None
    """Accepted and ignored."""


@dataclass(frozen=True)
class Embedding:
    """`coverage` is the share of the text's words that the model knows.

    `composed` lists the other words whose vectors a subword model made from their n-grams.
    """

    index: int
    embedding: list[float] | str
    coverage: float
    composed: list[str]
    object: Literal["embedding"] = "embedding"


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    total_tokens: int


@dataclass(frozen=True)
class EmbeddingList:
    data: list[Embedding]
    model: str
    usage: Usage
    object: Literal["list"] = "list"


@dataclass(frozen=True)
class ModelCard:
    id: str
    created: int
    owned_by: str = "nearword"
    object: Literal["model"] = "model"


@dataclass(frozen=True)
class ModelList:
    data: list[ModelCard]
    object: Literal["list"] = "list"


@router.post("/v1/embeddings")
async def embeddings(request: Request, body: EmbeddingsRequest) -> EmbeddingList:
    """A text's vector is the frequency-weighted mean of its words' vectors, scaled to length 1.

    Common words weigh less, and word order is ignored. A text with no known word gets a zero
    vector and a `coverage` of 0.
    """
    model = served(request, body.model)
    check_limit("input", sum(map(len, body.input)), MOST_CHARACTERS, "characters in all")
    if body.dimensions not in (None, model.space.dim):
        raise InvalidRequest(
            f"dimensions is {body.dimensions}, and this model's vectors have {model.space.dim}. "
            "They cannot be shortened; leave it out.",
            "dimensions",
        )
    return await heavy(request, _embedded, model, body.input, body.encoding_format == "base64")


@router.get("/v1/models")
async def models(request: Request) -> ModelList:
    """The models being served, the default one first."""
    return ModelList([_card(model) for model in all_served(request)])


@router.get("/v1/models/{name}", include_in_schema=False)
async def model_card(
    request: Request, name: Annotated[str, Path(max_length=LONGEST_WORD)]
) -> ModelCard:
    """One entry of `/v1/models`, which some clients ask for before they start."""
    return _card(served(request, name))


def _embedded(model: Model, texts: list[str], as_base64: bool) -> EmbeddingList:
    found = embed(model, texts)
    rows = found.vectors.astype("<f4")
    encoded = [base64.b64encode(r.tobytes()).decode() for r in rows] if as_base64 else rows.tolist()
    data = list(map(Embedding, range(len(texts)), encoded, found.coverage, found.composed))
    return EmbeddingList(data, model.name, Usage(sum(found.tokens), sum(found.tokens)))


def _card(model: Model) -> ModelCard:
    created = datetime.fromisoformat(model.snapshot.manifest.created)
    return ModelCard(model.name, int(created.timestamp()))
