"""Routes for studies: comparisons, trends, translations, ratings, maps and corpus evidence."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nearword import InvalidRequest, Model
from nearword.questions.studies.compare import Comparison
from nearword.questions.studies.judgements import Judgements, Rating
from nearword.questions.studies.layout import Layout
from nearword.questions.studies.translatability import Translatability
from nearword.questions.studies.trend import GroupedTrend, Trend, trend
from nearword.questions.words.evidence import Evidence
from nearword.runtime.errors import check_limit
from nearword_app.api.by_group import ScoresBody
from nearword_app.api.context import model_for, served_models
from nearword_app.api.executors import run_heavy
from nearword_app.api.fields import MAX_WORDS, Body, Fields, ModelName, Word, with_examples

MAX_COMPARED_WORDS = 200
MAX_NEIGHBORS = 50
MAX_RANK = 100_000
MAX_MODELS = 200
MAX_TREND_WORDS = 50
MAX_AXIS_PAIRS = 100
MAX_NEAREST_PAIRS = 200
MAX_GROUPS = 100

MAX_PASSAGES = 200
MAX_CONTEXTS = 50


Pair = tuple[Word, Word]

router = APIRouter(tags=["Studies"])


class TwoModelsBody(Body):
    """The base of the bodies that name two served models."""

    other: Word | None = None
    """The second model. Default: the first served besides `model`, or else `model` itself."""

    def both_models(self, request: Request) -> tuple[Model, Model]:
        first = model_for(request, self.model)
        others = (model.name for model in served_models(request) if model.name != first.name)
        return first, model_for(request, self.other or next(others, first.name))


class CompareRequest(TwoModelsBody):
    """Two models, and the words to compare between them."""

    model_config = with_examples({"k": 5})

    k: int = Field(20, ge=1, le=MAX_COMPARED_WORDS)
    """How many words to list."""
    words: list[Word] | None = Field(None, min_length=1, max_length=MAX_COMPARED_WORDS)
    """Report on these words instead of those that differ most."""
    neighbors: int = Field(5, ge=1, le=MAX_NEIGHBORS)
    """How many neighbours to give on each side."""
    max_rank: int = Field(30_000, ge=1, le=MAX_RANK)
    """Compare the words that are among this many of the commonest in both_models models."""
    min_count: int | None = Field(None, ge=0, lt=2**63)
    """Compare only the words seen this often in both_models."""


class TrendRequest(ScoresBody):
    """The words to follow across models, and the word or axis to measure them against."""

    model_config = with_examples({"words": ["good", "bad"], "to": "movie"})

    models: list[Word] | None = Field(None, min_length=1, max_length=MAX_MODELS)
    """Served models, in the order to show. Default: all of them."""
    words: list[Word] = Field(min_length=1, max_length=MAX_TREND_WORDS)
    to: Word | None = None
    """Follow each word's similarity to this one. Without it, follow its projection."""
    pairs: list[Pair] | None = Field(None, min_length=1, max_length=MAX_AXIS_PAIRS)
    """The axis. A pair's first word is the positive end."""
    preset: Word | None = None
    """A built-in axis. Default: gender."""


class TranslatabilityRequest(TwoModelsBody):
    """Two models, and a bilingual dictionary."""

    model_config = with_examples(
        {
            "pairs": [[word, word] for word in ("good", "bad", "movie", "film", "man", "woman")],
            "word": "good",
        }
    )

    pairs: list[Pair] = Field(min_length=1, max_length=MAX_WORDS)
    """Dictionary entries: a word of `model`, then its translation in `other`."""
    k: int = Field(100, ge=3, le=MAX_NEAREST_PAIRS)
    """How many nearest pairs each correlation is taken over."""
    word: Word | None = None
    """Also show how the scores of this word's pairs are computed."""


class RatedPair(Fields):
    """Two words and a human rating of them. Each `group` is correlated separately."""

    a: Word
    b: Word
    rating: float
    group: Word = "all"


class JudgementsRequest(Body):
    """The rated pairs to correlate with cosines."""

    model_config = with_examples(
        {
            "ratings": [
                {"a": "movie", "b": "film", "rating": 9.5},
                {"a": "good", "b": "great", "rating": 8},
                {"a": "man", "b": "woman", "rating": 5},
                {"a": "bad", "b": "man", "rating": 1},
            ]
        }
    )

    ratings: list[RatedPair] = Field(min_length=1, max_length=MAX_WORDS)
    partial_frequency: bool = False
    """Partial out the frequencies of each pair's two words."""


class LayoutRequest(Body):
    """The words to map in two dimensions, and the method."""

    model_config = with_examples(
        {"words": ["good", "great", "bad", "movie", "film"], "pairs": [["man", "woman"]]}
    )

    words: list[Word] = Field([], max_length=MAX_WORDS)
    pairs: list[Pair] = Field([], max_length=MAX_WORDS // 2)
    """More words to map, which a figure would join by lines."""
    commonest: int = Field(0, ge=0, le=MAX_WORDS)
    """Also map this many of the commonest words."""
    method: Literal["pca", "mds", "tsne"] = "pca"
    """Principal components, non-metric scaling of up to 500 words, or t-SNE of up to 5,000."""


@router.post("/v1/compare")
async def compare(request: Request, body: CompareRequest) -> Comparison:
    """The words whose use differs most between two served models, with their neighbours in each."""
    first, second = body.both_models(request)
    return await run_heavy(request, first.compare, second, **body.arguments(without="other"))


@router.post("/v1/trend", name="trend")
async def follow_trend(request: Request, body: TrendRequest) -> GroupedTrend | Trend:
    """A similarity or a projection in each of several served models, or `by` group in one.

    A score is null where a model lacks a word.
    """
    if body.model and body.models:
        raise InvalidRequest("Both model and models were given. Give one of them.", "models")
    every = [model.name for model in served_models(request)]
    default = [body.model] if body.model or body.by else every
    models = [model_for(request, name) for name in body.models or default]
    return await run_heavy(request, trend, models, **body.with_vectors(request, without="models"))


@router.post("/v1/translatability")
async def translatability(request: Request, body: TranslatabilityRequest) -> Translatability:
    """Whether each word and its translation have the same neighbours, in two served models."""
    first, second = body.both_models(request)
    return await run_heavy(
        request, first.translatability, second, **body.arguments(without="other")
    )


@router.post("/v1/judgements")
async def judgements(request: Request, body: JudgementsRequest) -> Judgements:
    """Spearman's correlation of cosines with ratings, by group, with intervals."""
    ratings = [Rating(pair.a, pair.b, pair.rating, pair.group) for pair in body.ratings]
    check_limit("ratings", len({rating.group for rating in ratings}), MAX_GROUPS, "groups")
    model = model_for(request, body.model)
    return await run_heavy(
        request, model.judgements, ratings, partial_frequency=body.partial_frequency
    )


@router.post("/v1/layout")
async def layout(request: Request, body: LayoutRequest) -> Layout:
    """Coordinates in a plane for a list of words, with a measure of the map's distortion."""
    return await run_heavy(request, model_for(request, body.model).layout, **body.arguments())


@router.get("/v1/evidence")
async def evidence(
    request: Request,
    a: Annotated[Word, Query(examples=["movie"])],
    b: Annotated[Word | None, Query(examples=["film"])] = None,
    k: Annotated[int, Query(ge=1, le=MAX_PASSAGES, description="How many passages.")] = 10,
    contexts: Annotated[
        int, Query(ge=0, le=MAX_CONTEXTS, description="How many shared contexts.")
    ] = 10,
    model: ModelName = None,
) -> Evidence:
    """Why `a` and `b` are close: passages with both, and the contexts that they share when apart.

    Without `b`, a concordance of `a`. The model must have been trained with `--keep-text`.
    """
    return await run_heavy(
        request, model_for(request, model).evidence, a, b, k=k, contexts=contexts
    )
