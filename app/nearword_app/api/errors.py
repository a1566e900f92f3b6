"""Error responses: the map from error codes to HTTP statuses, and their one JSON shape."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from fastapi import Request, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from nearword import InvalidRequest, NearwordError, TooLarge
from nearword.runtime.errors import as_flag, spelled

MAX_PARAM_LENGTH = 100


class Unauthorized(NearwordError):
    code = "unauthorized"


class HostNotAllowed(NearwordError):
    code = "host_not_allowed"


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
    "host_not_allowed": 403,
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
JSON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


def error_response(error: NearwordError, fields: Collection[str] = ()) -> Response:
    """The JSON response for an error, at a route that has those `fields`."""
    status = STATUSES.get(error.code, 500)
    described = {
        "code": error.code,
        "message": spelled(error, partial(spelled_for_http, fields)),
        "type": ERROR_TYPES.get(status, "invalid_request_error"),
        "param": error.param,
    }
    content = json.dumps({"error": error.details | described})
    return Response(content, status, HEADERS.get(status), "application/json")


def spelled_for_http(fields: Collection[str], name: str, value: str | None) -> str | None:
    """A parameter with its value, as JSON if it is one of `fields`, or else as the operator's flag.

    A name with no value stays as it is, since it may be a field of the answer.
    """
    if value is None:
        return None
    if name in fields:
        return f"`{name}={JSON_CONSTANTS.get(value, value)}`"
    return f"`{as_flag(name, value)}`"


async def no_route_response(request: Request, error: HTTPException) -> Response:
    """Starlette's 404 and 405, in the shape of every other error."""
    if error.status_code != 405:
        return error_response(NotFound("There is no such route. /docs lists the routes."))
    # Starlette would name only the methods of the path's first route.
    routes = [r for r in request.app.routes if r.matches(request.scope)[0] != Match.NONE]
    allowed = ", ".join(sorted({method for route in routes for method in route.methods}))
    response = error_response(MethodNotAllowed(f"This route takes {allowed}."))
    response.headers["Allow"] = allowed
    return response


def refusal_of(error: ValidationError) -> NearwordError:
    """The 413 or 422 error for what pydantic found wrong with a request."""
    problems = error.errors(include_url=False)
    return next(filter(None, map(_as_too_large, problems)), None) or _as_invalid(problems)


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
    problem = max(problems, key=_relevance)
    least = problem.get("ctx", {}).get("min_length")
    advice = {
        "too_short": "It is empty. Give one or more" if least == 1 else f"Give at least {least}",
        "string_too_short": "It is empty",
        "missing": "It is required",
        "extra_forbidden": "There is no such field. /docs lists the fields",
        "model_type": "It must be a JSON object",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, ").rstrip("."))
    return InvalidRequest(f"{_field_path(problem)}: {advice}.", _param(problem))


def _relevance(problem: Mapping[str, Any]) -> tuple[bool, int, bool]:
    """A misspelt field explains a missing one. Of a union's branches, the closest fit counts."""
    depth = sum(isinstance(step, int) for step in problem["loc"])
    return problem["type"] == "extra_forbidden", depth, not problem["type"].endswith("_type")


def _param(problem: Mapping[str, Any]) -> str:
    return str(problem["loc"][0])[:MAX_PARAM_LENGTH] if problem["loc"] else "body"


def _field_path(problem: Mapping[str, Any]) -> str:
    """Where the problem is, such as `words[3]`, without the steps that name a union's branch."""
    steps = [
        f"[{step}]" if isinstance(step, int) else f".{step}"
        for step in problem["loc"][1:]
        if isinstance(step, int) or step.isidentifier()
    ]
    return (_param(problem) + "".join(steps))[:MAX_PARAM_LENGTH]
