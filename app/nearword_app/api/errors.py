"""The one map from errors to statuses, and the one shape that every error has."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from nearword import InvalidRequest, NearwordError, TooLarge, UnknownWord
from nearword_app.api.exchange import exchange_of

LONGEST_PARAM = 100


class Unauthorized(NearwordError):
    code = "unauthorized"


class NotFound(NearwordError):
    code = "not_found"


class MethodNotAllowed(NearwordError):
    code = "method_not_allowed"


class Overloaded(NearwordError):
    code = "overloaded"


class InternalError(NearwordError):
    code = "internal_error"


STATUSES = {
    "unauthorized": 401,
    "not_found": 404,
    "unknown_model": 404,
    "unknown_word": 404,
    "method_not_allowed": 405,
    "missing_extra": 409,
    "missing_part": 409,
    "too_large": 413,
    "invalid_file": 422,
    "invalid_request": 422,
    "damaged_model": 500,
    "internal_error": 500,
    "model_failed": 503,
    "overloaded": 503,
}
# OpenAI's names, which its clients read.
TYPES = {401: "authentication_error", 500: "server_error", 503: "server_error"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def error_response(error: NearwordError, headers: Mapping[str, str] | None = None) -> Response:
    status = STATUSES.get(error.code, 500)
    fields = {
        "code": error.code,
        "message": error.message,
        "type": TYPES.get(status, "invalid_request_error"),
        "param": error.param,
    }
    content = json.dumps({"error": error.details | fields})
    return Response(content, status, headers or HEADERS.get(status), "application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(NearwordError)
    async def from_library(request: Request, error: NearwordError) -> Response:
        exchange_of(request.scope).had_unknown_word |= isinstance(error, UnknownWord)
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def from_validation(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()
        too_large = next(filter(None, map(_past_limit, faults)), None)
        return error_response(too_large or _invalid(faults))

    @app.exception_handler(HTTPException)
    async def from_framework(request: Request, error: HTTPException) -> Response:
        if error.status_code == 404:
            return error_response(NotFound("There is no such route. /docs lists the routes."))
        if error.status_code == 405:
            allowed = (
                _methods(app, request.scope["route"].path) if "route" in request.scope else "GET"
            )
            return error_response(
                MethodNotAllowed(f"This route takes {allowed}."), {"Allow": allowed}
            )
        return error_response(
            InvalidRequest("The body cannot be read. Send JSON in UTF-8.", "body")
        )


def _methods(app: FastAPI, path: str) -> str:
    """The framework would name only those of the first route on this path."""
    routes = [route for route in app.routes if isinstance(route, Route) and route.path == path]
    return ", ".join(sorted({method for route in routes for method in route.methods or ()}))


def _past_limit(fault: Mapping[str, Any]) -> TooLarge | None:
    """A length or a count past its limit. A probability above 1 is merely invalid."""
    context, param = fault.get("ctx", {}), _param(fault)
    if fault["type"] in ("too_long", "string_too_long"):
        limit, value = context["max_length"], len(fault["input"])
        excess = f"has {value:,} {'items' if fault['type'] == 'too_long' else 'characters'}"
    elif fault["type"] == "less_than_equal" and type(context["le"]) is int and context["le"] > 1:
        limit, value = context["le"], _whole(fault["input"])
        excess = f"is {value:,}"
    else:
        return None
    message = f"{param} {excess}; the limit is {limit:,}. Ask for less at a time."
    return TooLarge(message, param, limit=limit, value=value)


def _whole(number: Any) -> int:
    """A query's number is still text here, and may have more digits than JSON clients can hold."""
    try:
        return min(int(float(number)), 2**53)
    except (OverflowError, ValueError):
        return 2**53


def _invalid(faults: Sequence[Mapping[str, Any]]) -> InvalidRequest:
    """Says what is wrong and where, but never repeats the value."""
    # A misspelt field is also a missing one, and the misspelling is the cause.
    fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
    if fault["type"] == "json_invalid":
        cause, position = fault["ctx"]["error"], fault["loc"][-1]
        return InvalidRequest(f"The body is not JSON: {cause} (character {position}).", "body")
    least = fault.get("ctx", {}).get("min_length")
    advice = {
        "too_short": "It is empty. Give one or more" if least == 1 else f"Give at least {least}",
        "missing": "It is required",
        "extra_forbidden": "There is no such field. /docs lists the fields",
        "model_attributes_type": "It must be a JSON object",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, ").rstrip("."))
    return InvalidRequest(f"{_place(fault)}: {advice}.", _param(fault))


def _param(fault: Mapping[str, Any]) -> str:
    return str(fault["loc"][:2][-1])[:LONGEST_PARAM]


def _place(fault: Mapping[str, Any]) -> str:
    """Such as `words[3]`. Steps that name a branch of a union are left out."""
    steps = [
        f"[{step}]" if isinstance(step, int) else f".{step}"
        for step in fault["loc"][2:]
        if isinstance(step, int) or step.isidentifier()
    ]
    return (_param(fault) + "".join(steps))[:LONGEST_PARAM]
