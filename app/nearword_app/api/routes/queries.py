"""Routes about single words: the vocabulary, analogies, similarity and contexts."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nearword.queries.analogy import Analogy
from nearword.queries.contexts import Contexts, Explanation
from nearword.queries.info import RankedWords, commonest
from nearword.queries.similarity import Similarity
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy, run_light
from nearword_app.api.fields import LARGEST_LIGHT_K, LONGEST_WORD, K, ModelName, Word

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
    ] = False,
    model: ModelName = None,
) -> Analogy:
    """Solve an analogy: `a` is to `b` as `c` is to what? A score is a cosine, except with `mul`."""
    ask = model_for(request, model).analogy
    return await run_heavy(request, ask, a, b, c, k, method=method, controls=controls)


@router.get("/v1/similarity")
async def similarity(
    request: Request,
    a: Annotated[Word, Query(examples=["good"])],
    b: Annotated[Word, Query(examples=["great"])],
    model: ModelName = None,
) -> Similarity:
    """The cosine of two words, and its interval if the model has replicates."""
    return await run_light(request, model_for(request, model).similarity, a, b)


@router.get("/v1/words")
async def words(
    request: Request,
    prefix: Annotated[str, Query(max_length=LONGEST_WORD, examples=["wonder"])] = "",
    k: K = 10,
    model: ModelName = None,
) -> RankedWords:
    """The commonest words of the vocabulary, or the commonest that begin with `prefix`."""
    run = run_light if k <= LARGEST_LIGHT_K else run_heavy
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
    return await run_heavy(request, model_for(request, model).contexts, word, k)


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
