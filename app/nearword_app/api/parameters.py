"""Refusing a parameter that is misspelt, misplaced or repeated.

FastAPI would ignore it, or keep its last value, and so answer another question. A name that
resembles none of ours, such as a cache buster, stays ignored.
"""

import re
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, get_args, get_origin

from fastapi import Request, Response
from fastapi.routing import APIRoute, request_response
from rapidfuzz import process
from rapidfuzz.distance import OSA
from starlette.routing import BaseRoute

from nearword import InvalidRequest
from nearword_app.api.bodies import PARSED_KEY, parse_json, refuse_repeats
from nearword_app.api.errors import MAX_PARAM_LENGTH

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
# Comparing every name that a URL has room for would hold up the event loop.
MAX_NAMES_COMPARED = 100
# One letter away from a short name is too often just another word, such as test for text.
MIN_TYPO_LENGTH, MIN_TYPO_ELSEWHERE_LENGTH, MIN_DOUBLE_TYPO_LENGTH = 3, 5, 8


@dataclass(frozen=True)
class RouteParameters:
    """The names that one route takes: in its query, there more than once, and in its body."""

    query: frozenset[str]
    repeatable: frozenset[str]
    body: frozenset[str]

    @classmethod
    def of(cls, route: APIRoute) -> "RouteParameters":
        query = {field.alias: field.field_info.annotation for field in route.dependant.query_params}
        bodies = [field.field_info.annotation for field in route.dependant.body_params]
        return cls(
            # Clients that serve several models send `model` with every request.
            frozenset({*query, "model"}),
            frozenset(name for name, kind in query.items() if _is_list(kind)),
            frozenset(name for body in bodies for name in getattr(body, "model_fields", ())),
        )


def check_parameters_of(routes: Iterable[BaseRoute]) -> None:
    """Make each route under /v1 check its parameters before it answers."""
    checked = [r for r in routes if isinstance(r, APIRoute) and r.path.startswith("/v1/")]
    parameters = [RouteParameters.of(route) for route in checked]
    # A body's x and y are what people call a cache buster too.
    ours = {name for own in parameters for name in own.body if len(name) > 1}
    ours.update(*(own.query for own in parameters))
    for route, own in zip(checked, parameters, strict=True):
        route.app = request_response(_checking(route.get_route_handler(), own, ours))


def _checking(handler: Handler, own: RouteParameters, ours: Collection[str]) -> Handler:
    near, far = ({_folded(n): n for n in sorted(names)} for names in (own.query | own.body, ours))
    single = own.query - own.repeatable

    async def handle(request: Request) -> Response:
        request = _ParsedRequest(request.scope, request.receive)
        pairs = request.query_params.multi_items()
        refuse_repeats(pair for pair in pairs if pair[0] in single)
        unknown = dict.fromkeys(name for name, _ in pairs if name not in own.query)
        for name in islice(unknown, MAX_NAMES_COMPARED):
            meant = _resembled(name, near, MIN_TYPO_LENGTH)
            if meant := meant or _resembled(name, far, MIN_TYPO_ELSEWHERE_LENGTH):
                raise _not_taken(name[:MAX_PARAM_LENGTH], meant, own)
        return await handler(request)

    return handle


class _ParsedRequest(Request):
    """A request whose JSON is read by `parse_json`, unless the middleware has done so."""

    async def body(self) -> bytes:
        """The middleware passes a body on in one piece, which Starlette would copy."""
        if not hasattr(self, "_body"):
            self._body = (await self.receive())["body"]
        return self._body

    async def json(self) -> Any:
        if PARSED_KEY in self.scope:
            return self.scope.pop(PARSED_KEY).result()
        return parse_json(await self.body())


def _resembled(name: str, known: Mapping[str, str], shortest: int) -> str | None:
    """The known name that differs from `name` only in its style, or by a slip of the finger."""
    folded = _folded(name)
    if folded in known or len(folded) < shortest:
        return known.get(folded)
    slips = 2 if len(folded) >= MIN_DOUBLE_TYPO_LENGTH else 1
    long_enough = [other for other in known if len(other) > MIN_TYPO_LENGTH]
    found = process.extractOne(folded, long_enough, scorer=OSA.distance, score_cutoff=slips)
    return known[found[0]] if found else None


def _folded(name: str) -> str:
    """One spelling for max_rank, maxRank and max-rank, and for among, among[] and among[0]."""
    return re.sub(r"\[\d*\]$|^amp;|(?<=.)[-_. ]", "", name.strip().lower())


def _not_taken(name: str, meant: str, own: RouteParameters) -> InvalidRequest:
    if meant in own.query:
        advice = f"There is no such parameter. Did you mean {meant}?"
    elif meant in own.body:
        advice = f"This route takes {meant} in its JSON body, not in the URL."
    else:
        advice = f"This route does not take it. It takes {', '.join(sorted(own.query | own.body))}."
    return InvalidRequest(f"{name}: {advice}", name)


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))
