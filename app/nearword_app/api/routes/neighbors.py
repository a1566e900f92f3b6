from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import ConfigDict, Field, TypeAdapter

from nearword.queries.neighbors import ManyNeighbors, Neighbors, stored_neighbors
from nearword.runtime.errors import check_limit
from nearword_app.api.calls import heavy, light, served
from nearword_app.api.fields import (
    LARGEST_LIGHT_K,
    LONGEST_WORD,
    MOST_WORDS,
    Body,
    K,
    ModelName,
    Word,
    Words,
)

DEFAULT_K = 10
MOST_NEIGHBORS = 250_000
MOST_WORDS_WITH_STABILITY = 200
SMALL_NUMBERS = {str(number): number for number in range(1, 101)}

router = APIRouter(tags=["Words"])

Exact = Annotated[bool, Field(description="Compare with every word instead of asking the index.")]
MaxRank = Annotated[
    int | None, Field(ge=1, le=10**12, description="List only this many of the commonest words.")
]
MinCount = Annotated[
    int | None, Field(ge=0, le=10**12, description="List only words seen at least this often.")
]
Stability = Annotated[
    bool, Field(description="Also give the share of replicates that agree on each neighbour.")
]
AMONG = "List only these words."


class NeighborsRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"words": ["good", "film"], "k": 5}]})

    words: Words
    k: K = DEFAULT_K
    exact: Exact = False
    max_rank: MaxRank = None
    min_count: MinCount = None
    among: Annotated[Words | None, Field(description=AMONG)] = None
    stability: Stability = False


class PrecomputedFirst(APIRoute):
    """Reading stored neighbours is quicker than a thread, or than FastAPI's parsing of the query.

    So the plainest requests are answered on the spot. Every other, and every mistake, goes on.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        in_general = super().get_route_handler()
        to_json = TypeAdapter(Neighbors).serializer.to_json

        async def handle(request: Request) -> Response:
            if (found := _precomputed(request)) is None:
                return await in_general(request)
            return Response(to_json(found), media_type="application/json")

        return handle


def _precomputed(request: Request) -> Neighbors | None:
    query = dict(request.query_params.items())
    word, name = query.pop("word", ""), query.pop("model", "")
    k = SMALL_NUMBERS.get(query.pop("k", str(DEFAULT_K)))
    if query or k is None or not word or max(len(word), len(name)) > LONGEST_WORD:
        return None
    return stored_neighbors(served(request, name), word, k)


async def neighbors(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = DEFAULT_K,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Annotated[list[Word] | None, Query(max_length=MOST_WORDS, description=AMONG)] = None,
    stability: Stability = False,
    model: ModelName = None,
) -> Neighbors:
    """The words closest to a word, by cosine. Repeat `among` for each of its words."""
    lane = heavy if stability or k > LARGEST_LIGHT_K else light
    return await lane(
        request,
        served(request, model).neighbors,
        word,
        k,
        exact=exact,
        max_rank=max_rank,
        min_count=min_count,
        among=among,
        stability=stability,
    )


router.add_api_route("/v1/neighbors", neighbors, route_class_override=PrecomputedFirst)


@router.post("/v1/neighbors")
async def neighbors_of_each(request: Request, body: NeighborsRequest) -> ManyNeighbors:
    """The neighbours of each word. Unknown words are listed in `missing`."""
    model = served(request, body.model)
    asked = len(body.words) * min(body.k, len(body.among or model))
    check_limit("words", asked, MOST_NEIGHBORS, "neighbours in all (words times k)")
    if body.stability:
        check_limit("words", len(body.words), MOST_WORDS_WITH_STABILITY, "items with stability")
    return await heavy(request, model.neighbors_of_each, **body.model_dump(exclude={"model"}))
