"""Routes that search for nearest neighbours: of words, of a sum, and as synonyms."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import Field

from nearword.questions.words.neighbors import ManyNeighbors, Neighbors, quick_neighbors
from nearword.questions.words.search import SearchResult, nearest_to_each, unit_query
from nearword.questions.words.synonyms import Synonyms
from nearword.runtime.errors import check_limit
from nearword_app.api.answers import json_response
from nearword_app.api.bodies import BYTES_AT_ONCE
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
    check_characters,
    with_examples,
)

DEFAULT_K = 10
MAX_NEIGHBORS = 250_000
MAX_WORDS_WITH_STABILITY = 200
MAX_SYNONYMS_K = 100
MAX_SEARCH_CHARACTERS = 1_000_000
MAX_VECTOR_LENGTH = 100_000
FAST_PATH_KS = {str(number): number for number in range(1, 101)}
FAST_PATH_FIELDS = {"positive", "k", "model"}
AMONG_DESCRIPTION = "List only these words."

Exact = Annotated[bool, Field(description="Compare with every word instead of asking the index.")]
MaxRank = Annotated[
    int | None,
    Field(ge=1, le=10**12, description="Consider only this many of the commonest words."),
]
MinCount = Annotated[
    int | None, Field(ge=0, le=10**12, description="List only words seen at least this often.")
]
Stability = Annotated[
    bool, Field(description="Also give the share of replicates that agree on each neighbour.")
]

Among = Annotated[list[Word] | None, Query(max_length=MAX_WORDS, description=AMONG_DESCRIPTION)]
Vector = Annotated[list[float], Field(max_length=MAX_VECTOR_LENGTH)]
Items = Annotated[list[Text | Vector], Field(max_length=MAX_WORDS, default_factory=list)]
WordFilter = Annotated[list[Word], Field(max_length=MAX_WORDS)]

router = APIRouter(tags=["Words"])


class FilteredRequest(Body):
    """How many neighbours to list, and filters on them."""

    k: K = DEFAULT_K
    exact: Exact = False
    max_rank: MaxRank = None
    min_count: MinCount = None
    among: Annotated[Words | None, Field(description=AMONG_DESCRIPTION)] = None


class NeighborsRequest(FilteredRequest):
    """The words whose neighbours to list, and filters on those neighbours."""

    model_config = with_examples({"words": ["good", "film"], "k": 5})

    words: Words
    stability: Stability = False


class QuickRoute(APIRoute):
    """A route with a fast path, which answers on the event loop what the index finds at once.

    That is quicker than a thread, or than FastAPI's parsing. A request with options, and any
    mistake, goes on to the general handler.
    """

    async def quick_answer(self, request: Request) -> object | None:
        """The answer, or None if the request needs the general handler."""
        raise NotImplementedError

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general_handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if (found := await self.quick_answer(request)) is None:
                return await general_handler(request)
            return json_response(found)

        return handle


class NeighborsRoute(QuickRoute):
    async def quick_answer(self, request: Request) -> Neighbors | None:
        query = dict(request.query_params.items())
        word, name = query.pop("word", ""), query.pop("model", "")
        k = FAST_PATH_KS.get(query.pop("k", str(DEFAULT_K)))
        if query or k is None or not word or max(len(word), len(name)) > MAX_WORD_LENGTH:
            return None
        return quick_neighbors(model_for(request, name), word, k)


async def neighbors(
    request: Request,
    word: Annotated[Word, Query(examples=["good"])],
    k: K = DEFAULT_K,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    stability: Stability = False,
    model: ModelName = None,
) -> Neighbors:
    """The words closest to a word, by cosine. Repeat `among` for each of its words."""
    run = run_heavy if stability or k > MAX_LIGHT_K else run_light
    return await run(
        request,
        model_for(request, model).neighbors,
        word,
        k,
        exact=exact,
        max_rank=max_rank,
        min_count=min_count,
        among=among,
        stability=stability,
    )


router.add_api_route("/v1/neighbors", neighbors, route_class_override=NeighborsRoute)


@router.post("/v1/neighbors")
async def neighbors_of_each(request: Request, body: NeighborsRequest) -> ManyNeighbors:
    """The neighbours of each word. Unknown words are listed in `missing`."""
    model = model_for(request, body.model)
    asked = len(body.words) * min(body.k, len(body.among or model))
    check_limit("words", asked, MAX_NEIGHBORS, "neighbours in all (words times k)")
    if body.stability:
        check_limit("words", len(body.words), MAX_WORDS_WITH_STABILITY, "items with stability")
    return await run_heavy(request, model.neighbors_of_each, **body.arguments())


class SearchRequest(FilteredRequest):
    """What to add up and search for, and filters on the neighbours."""

    model_config = with_examples(
        {"positive": ["king", "woman"], "negative": ["man"]}, {"positive": ["a wonderful film"]}
    )

    positive: Items
    """The words, texts and vectors to add."""
    negative: Items
    """Those to subtract."""


class SearchRoute(QuickRoute):
    async def quick_answer(self, request: Request) -> SearchResult | None:
        if len(await request.body()) > BYTES_AT_ONCE:
            return None
        try:
            body = SearchRequest.model_validate(await request.json())
        except ValueError:
            return None
        if not body.model_fields_set <= FAST_PATH_FIELDS or len(body.positive) != 1:
            return None
        model = model_for(request, body.model)
        if isinstance(vector := body.positive[0], str) or not model.index.is_quick(body.k):
            return None
        query = unit_query(model.space, vector, "positive")
        return await request.app.state.batcher.run(nearest_to_each, query, model, body.k)


async def search(request: Request, body: SearchRequest) -> SearchResult:
    """The words nearest to a sum of words, texts and vectors, each scaled to length 1."""
    texts = (item for item in body.positive + body.negative if isinstance(item, str))
    check_characters("positive", texts, MAX_SEARCH_CHARACTERS)
    return await run_heavy(request, model_for(request, body.model).search, **body.arguments())


router.add_api_route("/v1/search", search, methods=["POST"], route_class_override=SearchRoute)


class SynonymsRequest(Body):
    """The words to find synonyms for, and filters on the candidates."""

    model_config = with_examples({"words": ["film", "awful"], "threshold": 0.6, "deny": ["great"]})

    words: Words | None = None
    """The words to find synonyms for. Default: all that pass the filters, up to 10,000."""
    k: Annotated[int, Field(ge=1, le=MAX_SYNONYMS_K)] = 5
    """The most synonyms for a word."""
    threshold: Annotated[float, Field(ge=-1, le=1)] = 0.7
    """The minimum cosine of a synonym."""
    mutual: bool = False
    """Keep a pair only if each is among the other's `k` nearest."""
    allow: WordFilter | None = None
    """Offer only these words as synonyms."""
    deny: WordFilter | None = None
    """Leave these words out, on either side."""
    max_rank: MaxRank = None
    min_count: MinCount = None


@router.post("/v1/synonyms")
async def synonyms(request: Request, body: SynonymsRequest) -> Synonyms:
    """Candidate synonyms for a search engine. Antonyms are neighbours too: review the result."""
    model = model_for(request, body.model)
    candidates = min(len(body.allow or model), body.max_rank or len(model))
    searches = (len(body.words) if body.words else candidates) * (body.k if body.mutual else 1)
    check_limit("words", searches, MAX_WORDS, "words to search (times k, with mutual)")
    return await run_heavy(request, model.synonyms, **body.arguments())
