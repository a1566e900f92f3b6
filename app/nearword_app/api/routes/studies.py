from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from nearword import InvalidRequest, Model
from nearword.runtime.errors import check_limit
from nearword.studies.compare import Comparison, compare
from nearword.studies.judgements import Judgements, Rating, judgements
from nearword.studies.layout import Layout, layout
from nearword.studies.translatability import Translatability, translatability
from nearword.studies.trend import Trend, trend
from nearword_app.api.calls import all_served, heavy, served
from nearword_app.api.fields import MOST_WORDS, Body, Word

MOST_LISTED = 200
MOST_NEIGHBORS = 50
LARGEST_RANK = 100_000
MOST_MODELS = 200
MOST_FOLLOWED = 50
MOST_AXIS_PAIRS = 100
MOST_NEAREST_PAIRS = 200
MOST_GROUPS = 100

Pair = tuple[Word, Word]

router = APIRouter(tags=["Studies"])


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class TwoModels(Body):
    other: Word | None = None
    """The second model. Default: the first served besides `model`, or else `model` itself."""

    def both(self, request: Request) -> tuple[Model, Model]:
        first = served(request, self.model)
        others = (model.name for model in all_served(request) if model.name != first.name)
        return first, served(request, self.other or next(others, first.name))


class CompareRequest(TwoModels):
    model_config = _example(k=5)

    k: int = Field(20, ge=1, le=MOST_LISTED)
    """How many words to list."""
    words: list[Word] | None = Field(None, min_length=1, max_length=MOST_LISTED)
    """Report on these words instead of those that differ most."""
    neighbors: int = Field(5, ge=1, le=MOST_NEIGHBORS)
    """How many neighbours to give on each side."""
    max_rank: int = Field(30_000, ge=1, le=LARGEST_RANK)
    """Compare the words that are among this many of the commonest in both models."""
    min_count: int | None = Field(None, ge=0, lt=2**63)
    """Compare only the words seen this often in both."""


class TrendRequest(Body):
    model_config = _example(words=["good", "bad"], to="movie")

    models: list[Word] | None = Field(None, min_length=1, max_length=MOST_MODELS)
    """Served models, in the order to show. Default: all of them."""
    words: list[Word] = Field(min_length=1, max_length=MOST_FOLLOWED)
    to: Word | None = None
    """Follow each word's similarity to this one. Without it, follow its projection."""
    pairs: list[Pair] | None = Field(None, min_length=1, max_length=MOST_AXIS_PAIRS)
    """The axis. A pair's first word is the positive end."""
    preset: Word | None = None
    """A built-in axis. Default: gender."""


class TranslatabilityRequest(TwoModels):
    model_config = _example(
        pairs=[[word, word] for word in ("good", "bad", "movie", "film", "man", "woman")],
        word="good",
    )

    pairs: list[Pair] = Field(min_length=1, max_length=MOST_WORDS)
    """A word of `model`, then its translation in `other`."""
    k: int = Field(100, ge=3, le=MOST_NEAREST_PAIRS)
    """How many nearest pairs each correlation is taken over."""
    word: Word | None = None
    """Show the steps for this word's pairs."""


class RatedPair(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    a: Word
    b: Word
    rating: float
    group: Word = "all"


class JudgementsRequest(Body):
    model_config = _example(
        ratings=[
            {"a": "movie", "b": "film", "rating": 9.5},
            {"a": "good", "b": "great", "rating": 8},
            {"a": "man", "b": "woman", "rating": 5},
            {"a": "bad", "b": "man", "rating": 1},
        ]
    )

    ratings: list[RatedPair] = Field(min_length=1, max_length=MOST_WORDS)
    partial_frequency: bool = False
    """Partial out the frequencies of each pair's two words."""


class LayoutRequest(Body):
    model_config = _example(
        words=["good", "great", "bad", "movie", "film"], pairs=[["man", "woman"]]
    )

    words: list[Word] = Field([], max_length=MOST_WORDS)
    pairs: list[Pair] = Field([], max_length=MOST_WORDS // 2)
    """More words to map, which a figure would join by lines."""
    commonest: int = Field(0, ge=0, le=MOST_WORDS)
    """Also map this many of the commonest words."""
    method: Literal["pca", "mds", "tsne"] = "pca"
    """Principal components, non-metric scaling of up to 500 words, or t-SNE of up to 5,000."""


@router.post("/v1/compare", name="compare")
async def compare_models(request: Request, body: CompareRequest) -> Comparison:
    """The words whose use differs most between two served models, with their neighbours in each."""
    options = body.model_dump(exclude={"model", "other"})
    return await heavy(request, compare, *body.both(request), **options)


@router.post("/v1/trend", name="trend")
async def follow_trend(request: Request, body: TrendRequest) -> Trend:
    """A similarity or a projection in each of several served models. A null score is a gap."""
    if body.model and body.models:
        raise InvalidRequest("Both model and models were given. Give one of them.", "models")
    default = [body.model] if body.model else [model.name for model in all_served(request)]
    models = [served(request, name) for name in body.models or default]
    return await heavy(request, trend, models, **body.model_dump(exclude={"model", "models"}))


@router.post("/v1/translatability", name="translatability")
async def score_translations(request: Request, body: TranslatabilityRequest) -> Translatability:
    """Whether each word and its translation have the same neighbours, in two served models."""
    options = body.model_dump(exclude={"model", "other"})
    return await heavy(request, translatability, *body.both(request), **options)


@router.post("/v1/judgements", name="judgements")
async def correlate_ratings(request: Request, body: JudgementsRequest) -> Judgements:
    """Spearman's correlation of cosines with ratings, by group, with intervals."""
    ratings = [Rating(pair.a, pair.b, pair.rating, pair.group) for pair in body.ratings]
    check_limit("ratings", len({rating.group for rating in ratings}), MOST_GROUPS, "groups")
    model = served(request, body.model)
    return await heavy(
        request, judgements, model, ratings, partial_frequency=body.partial_frequency
    )


@router.post("/v1/layout", name="layout")
async def lay_out(request: Request, body: LayoutRequest) -> Layout:
    """Coordinates in a plane for a list of words, with a measure of what it keeps."""
    options = body.model_dump(exclude={"model"})
    return await heavy(request, layout, served(request, body.model), **options)
