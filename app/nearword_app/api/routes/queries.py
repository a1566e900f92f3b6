from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nearword.queries.analogy import Analogy
from nearword.queries.similarity import Similarity
from nearword_app.api.calls import heavy, light, served
from nearword_app.api.fields import K, ModelName, Word

router = APIRouter(tags=["Words"])


@router.get("/v1/analogy")
async def analogy(
    request: Request,
    a: Annotated[Word, Query(examples=["man"])],
    b: Annotated[Word, Query(examples=["king"])],
    c: Annotated[Word, Query(examples=["woman"])],
    k: K = 10,
    method: Annotated[Literal["add", "mul"], Field(description="3CosAdd or 3CosMul.")] = "add",
    controls: Annotated[bool, Field(description="Add what simpler questions give.")] = False,
    model: ModelName = None,
) -> Analogy:
    """`a` is to `b` as `c` is to what? A score is a cosine, except with `mul`."""
    ask = served(request, model).analogy
    return await heavy(request, ask, a, b, c, k, method=method, controls=controls)


@router.get("/v1/similarity")
async def similarity(
    request: Request,
    a: Annotated[Word, Query(examples=["good"])],
    b: Annotated[Word, Query(examples=["great"])],
    model: ModelName = None,
) -> Similarity:
    """The cosine of two words, and its interval if the model has replicates."""
    return await light(request, served(request, model).similarity, a, b)
