"""Routes about words: the vocabulary, vectors, analogies, similarity and contexts."""

from fastapi import APIRouter

from nearword import Model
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
from nearword_app.api.route import Call, route

MAX_NUMBERS = 3_000_000
SOME_WORDS = {"words": ["good", "great", "wonderful", "film"]}

router = APIRouter(tags=["Words"])


@route(router, "GET /v1/analogy", Model.analogy, {"a": "man", "b": "king", "c": "woman"})
async def analogy(call: Call) -> Analogy:
    return await call.on("light")


@route(router, "GET /v1/similarity", Model.similarity, {"a": "good", "b": "great"})
async def similarity(call: Call) -> GroupedSimilarity | Similarity:
    return await call.on("light" if call["by"] is None else "heavy")


@route(
    router,
    "POST /v1/similarity",
    Model.similarity_of_each,
    {"pairs": [["good", "great"], ["good", "film"]]},
)
async def similarity_of_each(call: Call) -> Similarities:
    return await call.on("heavy")


@route(
    router,
    "POST /v1/set-similarity",
    Model.set_similarity,
    {"a": ["good", "film"], "b": ["great", "movie"]},
    {"a": "a wonderful film", "b": "the movie was great"},
)
async def set_similarity(call: Call) -> SetSimilarity:
    return await call.on("heavy")


@route(router, "POST /v1/odd-one-out", Model.odd_one_out, SOME_WORDS)
async def odd_one_out(call: Call) -> OddOneOut:
    return await call.on("heavy")


@route(router, "POST /v1/vectors", word_vectors, SOME_WORDS)
async def vectors(call: Call) -> WordVectors:
    numbers = len(call["words"]) * call.model.space.dim
    check_limit("words", numbers, MAX_NUMBERS, "numbers in all (words times dimensions)")
    return await call.on("heavy")


@route(router, "GET /v1/words", commonest, {"prefix": "wonder"})
async def words(call: Call) -> RankedWords:
    return await call.on("light")


@route(router, "GET /v1/contexts", Model.contexts, {"word": "good"})
async def contexts(call: Call) -> Contexts:
    return await call.on("light")


@route(router, "GET /v1/explain", Model.explain, {"word": "good"})
async def explain(call: Call) -> Explanation:
    return await call.on("light")
