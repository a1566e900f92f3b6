from typing import Annotated

from fastapi import APIRouter, Query, Request

from nearword.queries import evidence as query
from nearword_app.api.calls import heavy, served
from nearword_app.api.fields import ModelName, Word

MOST_PASSAGES = 200
MOST_CONTEXTS = 50

router = APIRouter(tags=["Studies"])


@router.get("/v1/evidence")
async def evidence(
    request: Request,
    a: Annotated[Word, Query(examples=["movie"])],
    b: Annotated[Word | None, Query(examples=["film"])] = None,
    k: Annotated[int, Query(ge=1, le=MOST_PASSAGES, description="How many passages.")] = 10,
    contexts: Annotated[
        int, Query(ge=0, le=MOST_CONTEXTS, description="How many shared contexts.")
    ] = 10,
    model: ModelName = None,
) -> query.Evidence:
    """Why `a` and `b` are close: passages with both, and the contexts that they share when apart.

    Without `b`, a concordance of `a`. The model must have been trained with `--keep-text`.
    """
    return await heavy(
        request, query.evidence, served(request, model), a, b, k=k, contexts=contexts
    )
