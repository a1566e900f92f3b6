from typing import Annotated

from fastapi import APIRouter, Query, Request

from nearword.queries.info import RankedWords, commonest
from nearword_app.api.calls import heavy, light, served
from nearword_app.api.fields import LARGEST_LIGHT_K, LONGEST_WORD, K, ModelName

router = APIRouter(tags=["Words"])


@router.get("/v1/words")
async def words(
    request: Request,
    prefix: Annotated[str, Query(max_length=LONGEST_WORD, examples=["wonder"])] = "",
    k: K = 10,
    model: ModelName = None,
) -> RankedWords:
    """The commonest words of the vocabulary, or the commonest that begin with `prefix`."""
    lane = light if k <= LARGEST_LIGHT_K else heavy
    return await lane(request, commonest, served(request, model), k, prefix=prefix)
