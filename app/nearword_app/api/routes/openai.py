"""The part of OpenAI's API that clients use for embeddings."""

import base64
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Request
from pydantic import BeforeValidator, Field

from nearword import InvalidRequest, Model
from nearword_app.api.context import model_for, served_models
from nearword_app.api.executors import run_heavy
from nearword_app.api.fields import (
    MAX_WORD_LENGTH,
    Body,
    Text,
    Texts,
    check_characters,
    with_examples,
)

MAX_CHARACTERS = 2_000_000

Weighting = Annotated[
    Literal["sif", "uniform"],
    Field(description="How a text's words are averaged: common ones weigh less, or all alike."),
]

router = APIRouter(tags=["OpenAI"])


def _as_texts(value: Any) -> Any:
    """Accept a lone text as a list of one, and refuse token ids."""
    first = value[0] if isinstance(value, list) and value else None
    if type(first) in (int, list):
        raise ValueError(
            "Token ids cannot be read; send text. In LangChain, set "
            "check_embedding_ctx_length=False"
        )
    return [value] if isinstance(value, str) else value


class EmbeddingsRequest(Body):
    """The texts to embed, in the form of OpenAI's API."""

    model_config = with_examples({"input": ["a wonderful film"]})

    input: Annotated[Texts, BeforeValidator(_as_texts, json_schema_input_type=Text | Texts)]
    """A text, or a list of texts."""
    encoding_format: Literal["float", "base64"] | None = None
    """`float` (the default) for numbers, or `base64` for little-endian float32 bytes."""
    dimensions: Annotated[int | None, Field(ge=1, le=10**6)] = None
    """The vectors' length. If given, it must equal the model's."""
    user: Annotated[str | None, Field(max_length=MAX_WORD_LENGTH)] = None
    """Accepted and ignored."""
    weighting: Weighting = "sif"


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


@router.post("/v1/embeddings")
async def embeddings(request: Request, body: EmbeddingsRequest) -> EmbeddingList:
    """Embed each text as the frequency-weighted mean of its words' vectors, scaled to length 1.

    Common words weigh less, unless `weighting` is `uniform`. A stored phrase is used whole, and
    word order is ignored. A text with no known word gets a zero vector and a `coverage` of 0.
    """
    model = model_for(request, body.model)
    check_characters("input", body.input, MAX_CHARACTERS)
    if body.dimensions not in (None, model.space.dim):
        raise InvalidRequest(
            f"dimensions is {body.dimensions}, and this model's vectors have {model.space.dim}. "
            "They cannot be shortened; leave it out.",
            "dimensions",
        )
    return await run_heavy(request, _embedding_list, model, body)


@router.get("/v1/models")
async def models(request: Request) -> ModelList:
    """The models being served, the default one first."""
    return ModelList([_model_card(model) for model in served_models(request)])


@router.get("/v1/models/{name}", include_in_schema=False)
async def model_card(
    request: Request, name: Annotated[str, Path(max_length=MAX_WORD_LENGTH)]
) -> ModelCard:
    """One entry of `/v1/models`, which some clients ask for before they start."""
    return _model_card(model_for(request, name))


def _embedding_list(model: Model, body: EmbeddingsRequest) -> EmbeddingList:
    found = model.embed(body.input, weighting=body.weighting)
    as_base64 = body.encoding_format == "base64"
    rows = found.vectors.astype("<f4")
    encoded = [base64.b64encode(r.tobytes()).decode() for r in rows] if as_base64 else rows.tolist()
    data = list(map(Embedding, range(len(rows)), encoded, found.coverage, found.composed))
    return EmbeddingList(data, model.name, Usage(sum(found.tokens), sum(found.tokens)))


def _model_card(model: Model) -> ModelCard:
    created = datetime.fromisoformat(model.snapshot.manifest.created)
    return ModelCard(model.name, int(created.timestamp()))
