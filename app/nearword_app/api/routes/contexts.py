from typing import Annotated

from fastapi import APIRouter, Query, Request

from nearword.queries import contexts as query
from nearword.queries.explain import Explanation
from nearword_app.api.calls import heavy, light, served
from nearword_app.api.fields import K, ModelName, Word

router = APIRouter(tags=["Words"])


@router.get("/v1/contexts")
async def contexts(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = 10,
    model: ModelName = None,
) -> query.Contexts:
    """The likeliest words around `word`, each with P(context given word).

    The model must have been trained with `--algorithm softmax`.
    """
    return await heavy(request, query.contexts, served(request, model), word, k)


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
    return await light(request, served(request, model).explain, word, k)
