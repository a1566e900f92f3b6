from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import ConfigDict, Field

from nearword.errors import check_limit
from nearword.queries.neighbors import ManyNeighbors, Neighbors
from nearword_app.api.calls import heavy, light, served
from nearword_app.api.fields import MOST_WORDS, Body, K, ModelName, Word, Words

MOST_NEIGHBORS = 250_000
LARGEST_LIGHT_K = 1_000

router = APIRouter(tags=["Words"])

Exact = Annotated[bool, Field(description="Compare with every word instead of asking the index.")]
MaxRank = Annotated[
    int | None, Field(ge=1, le=2**53, description="List only this many of the commonest words.")
]
MinCount = Annotated[
    int | None, Field(ge=0, le=2**53, description="List only words seen at least this often.")
]
AMONG = "List only these words."


class NeighborsRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"words": ["good", "film"], "k": 5}]})

    words: Words
    k: K = 10
    exact: Exact = False
    max_rank: MaxRank = None
    min_count: MinCount = None
    among: Annotated[Words | None, Field(description=AMONG)] = None


@router.get("/v1/neighbors")
async def neighbors(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = 10,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Annotated[list[Word] | None, Query(max_length=MOST_WORDS, description=AMONG)] = None,
    model: ModelName = None,
) -> Neighbors:
    """The words closest to a word, by cosine. Repeat `among` for each of its words."""
    lane = light if k <= LARGEST_LIGHT_K and not exact else heavy
    ask = served(request, model).neighbors
    return await lane(
        request, ask, word, k, exact=exact, max_rank=max_rank, min_count=min_count, among=among
    )


@router.post("/v1/neighbors")
async def neighbors_of_each(request: Request, body: NeighborsRequest) -> ManyNeighbors:
    """The neighbours of each word. Unknown words are listed in `missing`."""
    model = served(request, body.model)
    asked = len(body.words) * min(body.k, len(body.among or model))
    check_limit("words", asked, MOST_NEIGHBORS, "neighbours in all (words times k)")
    return await heavy(request, model.neighbors_of_each, **body.model_dump(exclude={"model"}))
