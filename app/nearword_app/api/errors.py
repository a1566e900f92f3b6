"""Error responses: the map from error codes to HTTP statuses, and their one JSON shape."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from nearword import InvalidRequest, NearwordError, TooLarge, UnknownWord
from nearword_app.api.context import context_of

MAX_PARAM_LENGTH = 100


class Unauthorized(NearwordError):
    code = "unauthorized"


class NotFound(NearwordError):
    code = "not_found"


class MethodNotAllowed(NearwordError):
    code = "method_not_allowed"


class Overloaded(NearwordError):
    code = "overloaded"


class RequestTimeout(NearwordError):
    code = "request_timeout"


class DeadlineExceeded(NearwordError):
    code = "deadline_exceeded"


class ShuttingDown(NearwordError):
    code = "shutting_down"


class InternalError(NearwordError):
    code = "internal_error"


STATUSES = {
    "unauthorized": 401,
    "not_found": 404,
    "unknown_model": 404,
    "unknown_word": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "missing_extra": 409,
    "missing_part": 409,
    "too_large": 413,
    "invalid_file": 422,
    "invalid_request": 422,
    "damaged_model": 500,
    "internal_error": 500,
    "deadline_exceeded": 503,
    "model_failed": 503,
    "overloaded": 503,
    "shutting_down": 503,
}
# OpenAI's names, which its clients read.
ERROR_TYPES = {401: "authentication_error", 500: "server_error", 503: "server_error"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def error_response(error: NearwordError, headers: Mapping[str, str] | None = None) -> Response:
    """The JSON response for an error, with the status that its code maps to."""
    status = STATUSES.get(error.code, 500)
    fields = {
        "code": error.code,
        "message": error.message,
        "type": ERROR_TYPES.get(status, "invalid_request_error"),
        "param": error.param,
    }
    content = json.dumps({"error": error.details | fields})
    return Response(content, status, headers or HEADERS.get(status), "application/json")


def handle_errors(app: FastAPI) -> None:
    """Give the library's, pydantic's and Starlette's errors the same response shape."""

    @app.exception_handler(NearwordError)
    async def from_library(request: Request, error: NearwordError) -> Response:
        context_of(request.scope).had_unknown_word |= isinstance(error, UnknownWord)
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def from_validation(request: Request, error: RequestValidationError) -> Response:
        problems = error.errors()
        too_large = next(filter(None, map(_as_too_large, problems)), None)
        return error_response(too_large or _as_invalid(problems))

    @app.exception_handler(HTTPException)
    async def from_framework(request: Request, error: HTTPException) -> Response:
        if error.status_code == 404:
            return error_response(NotFound("There is no such route. /docs lists the routes."))
        if error.status_code == 405:
            allowed = (
                _allowed_methods(app, request.scope["route"].path)
                if "route" in request.scope
                else "GET"
            )
            return error_response(
                MethodNotAllowed(f"This route takes {allowed}."), {"Allow": allowed}
            )
        if isinstance(error.__cause__, NearwordError):  # FastAPI wraps what a parser raises.
            return error_response(error.__cause__)
        return error_response(
            InvalidRequest("The body cannot be read. Send JSON in UTF-8.", "body")
        )


def _allowed_methods(app: FastAPI, path: str) -> str:
    """Every method of a path. Starlette would name only those of its first route."""
    routes = [route for route in app.routes if isinstance(route, Route) and route.path == path]
    return ", ".join(sorted({method for route in routes for method in route.methods or ()}))


def _as_too_large(problem: Mapping[str, Any]) -> TooLarge | None:
    """The 413 error for a length or count past its limit, or None for any other problem.

    A probability above 1 is merely invalid.
    """
    context, param = problem.get("ctx", {}), _param(problem)
    if problem["type"] in ("too_long", "string_too_long"):
        limit, value = context["max_length"], len(problem["input"])
        excess = f"has {value:,} {'items' if problem['type'] == 'too_long' else 'characters'}"
    elif problem["type"] == "less_than_equal" and type(context["le"]) is int and context["le"] > 1:
        limit, value = context["le"], _clamped_int(problem["input"])
        excess = f"is {value:,}"
    else:
        return None
    message = f"{param} {excess}; the limit is {limit:,}. Ask for less at a time."
    return TooLarge(message, param, limit=limit, value=value)


def _clamped_int(number: Any) -> int:
    """A number, which from a query is still text, capped at what JSON clients can hold."""
    try:
        return min(int(float(number)), 2**53)
    except (OverflowError, ValueError):
        return 2**53


def _as_invalid(problems: Sequence[Mapping[str, Any]]) -> InvalidRequest:
    """The 422 error, which says what is wrong and where but never repeats the value."""
    # A misspelt field is also a missing one, and the misspelling is the cause.
    problem = next(
        (problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0]
    )
    if problem["type"] == "json_invalid":
        cause, position = problem["ctx"]["error"], problem["loc"][-1]
        return InvalidRequest(f"The body is not JSON: {cause} (character {position}).", "body")
    least = problem.get("ctx", {}).get("min_length")
    advice = {
        "too_short": "It is empty. Give one or more" if least == 1 else f"Give at least {least}",
        "missing": "It is required",
        "extra_forbidden": "There is no such field. /docs lists the fields",
        "model_attributes_type": "It must be a JSON object",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, ").rstrip("."))
    return InvalidRequest(f"{_field_path(problem)}: {advice}.", _param(problem))


def _param(problem: Mapping[str, Any]) -> str:
    return str(problem["loc"][:2][-1])[:MAX_PARAM_LENGTH]


def _field_path(problem: Mapping[str, Any]) -> str:
    """Where the problem is, such as `words[3]`, without the steps that name a union's branch."""
    steps = [
        f"[{step}]" if isinstance(step, int) else f".{step}"
        for step in problem["loc"][2:]
        if isinstance(step, int) or step.isidentifier()
    ]
    return (_param(problem) + "".join(steps))[:MAX_PARAM_LENGTH]
