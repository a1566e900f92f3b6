"""Routes for studies: comparisons, trends, translations, ratings, maps and corpus evidence."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter

import nearword
from nearword import InvalidRequest, Model
from nearword.questions.studies.compare import Comparison
from nearword.questions.studies.judgements import Judgements
from nearword.questions.studies.layout import Layout
from nearword.questions.studies.translatability import Translatability
from nearword.questions.studies.trend import GroupedTrend, Trend
from nearword.questions.words.evidence import Evidence
from nearword.runtime.errors import check_limit
from nearword.runtime.operation import parameters_of
from nearword.runtime.parameters import Served
from nearword_app.api.route import Call, route

MAX_GROUPS = 100

Other = Annotated[
    Model | None,
    "The second model. Default: the first served besides `model`, or else `model` itself.",
]
Models = Annotated[
    Sequence[Model] | None,
    "The models, in the order to show. Default: all that are served.",
    parameters_of(nearword.trend)["models"].shape.mark(Served),
]

router = APIRouter(tags=["Studies"])


@route(router, "POST /v1/compare", Model.compare, {"k": 5}, without=["b"])
async def compare(call: Call, other: Other = None) -> Comparison:
    call.arguments["b"] = other or _second_model(call)
    return await call.on("heavy")


@route(router, "POST /v1/trend", nearword.trend, {"words": ["good", "bad"], "to": "movie"})
async def trend(call: Call, models: Models = None) -> GroupedTrend | Trend:
    """A similarity or a projection in each of several served models, or `by` group in one.

    A score is null where a model lacks a word.
    """
    if models is None:
        one = call.model_name or call["by"]
        models = [call.model] if one else [call.served(name) for name in call.state.models.names]
    elif call.model_name:
        raise InvalidRequest("Both model and models were given. Give one of them.", "models")
    call.arguments["models"] = models
    return await call.on("heavy")


@route(
    router,
    "POST /v1/translatability",
    Model.translatability,
    {"pairs": [[w, w] for w in ("good", "bad", "movie", "film", "man", "woman")], "word": "good"},
    without=["b"],
)
async def translatability(call: Call, other: Other = None) -> Translatability:
    call.arguments["b"] = other or _second_model(call)
    return await call.on("heavy")


@route(
    router,
    "POST /v1/judgements",
    Model.judgements,
    {
        "ratings": [
            {"a": "movie", "b": "film", "rating": 9.5},
            {"a": "good", "b": "great", "rating": 8},
            {"a": "man", "b": "woman", "rating": 5},
            {"a": "bad", "b": "man", "rating": 1},
        ]
    },
)
async def judgements(call: Call) -> Judgements:
    check_limit("ratings", len({rating.group for rating in call["ratings"]}), MAX_GROUPS, "groups")
    return await call.on("heavy")


@route(
    router,
    "POST /v1/layout",
    Model.layout,
    {"words": ["good", "great", "bad", "movie", "film"], "pairs": [["man", "woman"]]},
)
async def layout(call: Call) -> Layout:
    return await call.on("heavy")


@route(router, "GET /v1/evidence", Model.evidence, {"a": "movie", "b": "film"})
async def evidence(call: Call) -> Evidence:
    return await call.on("heavy")


def _second_model(call: Call) -> Model:
    others = (name for name in call.state.models.names if name != call.model.name)
    return call.served(next(others, call.model.name))
