"""Routes about words: the vocabulary, vectors, analogies, similarity and contexts."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nearword.questions.groups.design import DOCUMENT
from nearword.questions.words.analogy import Analogy
from nearword.questions.words.contexts import Contexts, Explanation
from nearword.questions.words.embeddings import WordVectors, word_vectors
from nearword.questions.words.info import RankedWords, commonest
from nearword.questions.words.similarity import (
    GroupedSimilarity,
    OddOneOut,
    SetSimilarity,
    Similarities,
    Similarity,
)
from nearword.runtime.errors import check_limit
from nearword_app.api.by_group import Period
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy, run_light
from nearword_app.api.fields import (
    MAX_LIGHT_K,
    MAX_WORD_LENGTH,
    MAX_WORDS,
    Body,
    K,
    ModelName,
    Text,
    Word,
    Words,
    with_examples,
)
from nearword_app.api.routes.neighbors import Among, MaxRank, MinCount
from nearword_app.api.routes.openai import Weighting

MAX_NUMBERS = 3_000_000

Pair = Annotated[list[Word], Field(min_length=2, max_length=2)]

router = APIRouter(tags=["Words"])


@router.get("/v1/analogy")
async def analogy(
    request: Request,
    a: Annotated[Word, Query(examples=["man"])],
    b: Annotated[Word, Query(examples=["king"])],
    c: Annotated[Word, Query(examples=["woman"])],
    k: K = 10,
    method: Annotated[Literal["add", "mul"], Field(description="3CosAdd or 3CosMul.")] = "add",
    controls: Annotated[
        bool, Field(description="Add baselines, such as the word nearest to `c`.")
    ] = True,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    model: ModelName = None,
) -> Analogy:
    """Solve an analogy: `a` is to `b` as `c` is to what? A score is a cosine, except with `mul`."""
    run = run_light if k <= MAX_LIGHT_K else run_heavy
    return await run(
        request,
        model_for(request, model).analogy,
        a,
        b,
        c,
        k,
        method=method,
        controls=controls,
        max_rank=max_rank,
        min_count=min_count,
        among=among,
    )


@router.get("/v1/similarity")
async def similarity(
    request: Request,
    a: Annotated[Word, Query(examples=["good"])],
    b: Annotated[Word, Query(examples=["great"])],
    by: Annotated[Word | None, Query(description="A metadata column to score groups of.")] = None,
    period: Annotated[Period | None, Query(description="Years to a group of dates.")] = None,
    cluster: Annotated[Word, Query(description="`document`, a column or `none`.")] = DOCUMENT,
    vectors: Annotated[Word | None, Query(description="A served model to embed uses by.")] = None,
    model: ModelName = None,
) -> GroupedSimilarity | Similarity:
    """The cosine of two words, and its interval if the model has replicates.

    With `by`, also their cosine in each group of documents, and a test of the difference.
    """
    ask, run = model_for(request, model).similarity, run_light if by is None else run_heavy
    lender = model_for(request, vectors) if vectors else None
    return await run(request, ask, a, b, by=by, period=period, cluster=cluster, vectors=lender)


class SimilaritiesRequest(Body):
    """The pairs of words to score."""

    model_config = with_examples({"pairs": [["good", "great"], ["good", "film"]]})

    pairs: Annotated[list[Pair], Field(min_length=1, max_length=MAX_WORDS)]


@router.post("/v1/similarity")
async def similarity_of_each(request: Request, body: SimilaritiesRequest) -> Similarities:
    """The cosine of each pair, in order. It is null where a word is unknown."""
    return await run_heavy(request, model_for(request, body.model).similarity_of_each, body.pairs)


class SetSimilarityRequest(Body):
    """Two sets of words, two texts, or one of each."""

    model_config = with_examples(
        {"a": ["good", "film"], "b": ["great", "movie"]},
        {"a": "a wonderful film", "b": "the movie was great"},
    )

    a: Words | Text
    """A list of words, or a text."""
    b: Words | Text
    """Another."""
    weighting: Weighting = "sif"


@router.post("/v1/set-similarity")
async def set_similarity(request: Request, body: SetSimilarityRequest) -> SetSimilarity:
    """The cosine of two means: a list's plain mean, or a text's embedding."""
    ask = model_for(request, body.model).set_similarity
    return await run_heavy(request, ask, **body.arguments())


class WordsRequest(Body):
    """Some words."""

    model_config = with_examples({"words": ["good", "great", "wonderful", "film"]})

    words: Words


@router.post("/v1/odd-one-out")
async def odd_one_out(request: Request, body: WordsRequest) -> OddOneOut:
    """The word that is furthest from the mean of three or more."""
    return await run_heavy(request, model_for(request, body.model).odd_one_out, body.words)


@router.post("/v1/vectors")
async def vectors(request: Request, body: WordsRequest) -> WordVectors:
    """The words' vectors, at their raw lengths. Unknown words are listed in `missing`."""
    model = model_for(request, body.model)
    numbers = len(body.words) * model.space.dim
    check_limit("words", numbers, MAX_NUMBERS, "numbers in all (words times dimensions)")
    return await run_heavy(request, word_vectors, model, body.words)


@router.get("/v1/words")
async def words(
    request: Request,
    prefix: Annotated[str, Query(max_length=MAX_WORD_LENGTH, examples=["wonder"])] = "",
    k: K = 10,
    model: ModelName = None,
) -> RankedWords:
    """The commonest words of the vocabulary, or the commonest that begin with `prefix`."""
    run = run_light if k <= MAX_LIGHT_K else run_heavy
    return await run(request, commonest, model_for(request, model), k, prefix=prefix)


@router.get("/v1/contexts")
async def contexts(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = 10,
    model: ModelName = None,
) -> Contexts:
    """The likeliest words around `word`, each with P(context given word).

    The model must have been trained with `--algorithm softmax`.
    """
    run = run_light if k <= MAX_LIGHT_K else run_heavy
    return await run(request, model_for(request, model).contexts, word, k)


@router.get("/v1/explain")
async def explain(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = 10,
    model: ModelName = None,
) -> Explanation:
    """The context words that weigh most in the vector of `word`.

    The model must have been trained with `--algorithm hal`, whose dimensions are such words.
    """
    return await run_light(request, model_for(request, model).explain, word, k)
