"""Routes that search for nearest neighbours: of words, of a sum, and as synonyms."""

from fastapi import APIRouter

from nearword import Model
from nearword.questions.words.neighbors import ManyNeighbors, Neighbors, neighbors_of_rows
from nearword.questions.words.search import SearchResult, nearest_to_each, unit_query
from nearword.questions.words.synonyms import Synonyms
from nearword.runtime.errors import check_limit
from nearword.runtime.parameters import MAX_SERVED_WORDS
from nearword_app.api.route import Call, route

MAX_NEIGHBORS = 250_000
MAX_WORDS_WITH_STABILITY = 200
MAX_SEARCH_CHARACTERS = 1_000_000
# What the index finds at once is answered sooner on the event loop than in a thread.
QUICK_K = 100

router = APIRouter(tags=["Words"])


@route(router, "GET /v1/neighbors", Model.neighbors, {"word": "good"})
async def neighbors(call: Call) -> Neighbors:
    model, k = call["model"], call["k"]
    is_plain = call.given <= {"word", "k", "model"} and k <= QUICK_K
    if is_plain and (row := model.space.find(call["word"])) is not None:
        if model.index.is_precomputed(row, k):
            return neighbors_of_rows([row], model, k)[0]
        if model.index.is_quick(k):
            return await call.state.batcher.run(neighbors_of_rows, row, model, k)
    return await call.on("heavy" if call["stability"] else "light")


@route(router, "POST /v1/neighbors", Model.neighbors_of_each, {"words": ["good", "film"], "k": 5})
async def neighbors_of_each(call: Call) -> ManyNeighbors:
    asked = len(call["words"]) * min(call["k"], len(call["among"] or call.model))
    check_limit("words", asked, MAX_NEIGHBORS, "neighbours in all (words times k)")
    if call["stability"]:
        check_limit("words", len(call["words"]), MAX_WORDS_WITH_STABILITY, "items with stability")
    return await call.on("heavy")


@route(
    router,
    "POST /v1/search",
    Model.search,
    {"positive": ["king", "woman"], "negative": ["man"]},
    {"positive": ["a wonderful film"]},
    {"query": "king - man + woman"},
)
async def search(call: Call) -> SearchResult:
    model, positive, k = call["model"], call["positive"], call["k"]
    is_one_vector = len(positive) == 1 and isinstance(positive[0], list)
    if is_one_vector and call.given <= {"positive", "k", "model"} and model.index.is_quick(k):
        query = unit_query(model.space, positive[0], "positive")
        return await call.state.batcher.run(nearest_to_each, query, model, k)
    call.check_characters(MAX_SEARCH_CHARACTERS, "positive", "negative", "query")
    return await call.on("heavy")


@route(
    router,
    "POST /v1/synonyms",
    Model.synonyms,
    {"words": ["film", "awful"], "threshold": 0.6, "deny": ["great"]},
)
async def synonyms(call: Call) -> Synonyms:
    candidates = min(len(call["allow"] or call.model), call["max_rank"] or len(call.model))
    words = len(call["words"]) if call["words"] else candidates
    searches = words * (call["k"] if call["mutual"] else 1)
    check_limit("words", searches, MAX_SERVED_WORDS, "words to search (times k, with mutual)")
    return await call.on("heavy")
