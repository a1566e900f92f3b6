"""The OpenAPI schema, with what routes share: errors, keys, `model` and the version header."""

from functools import partial
from typing import Any

from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel, ConfigDict, Field

from nearword import __version__
from nearword.runtime.errors import Speller, respelled
from nearword_app.api.descriptions import describe_fields
from nearword_app.api.errors import STATUSES, spelled_for_http
from nearword_app.api.middleware.auth import OPEN_PATHS
from nearword_app.api.route import Route
from nearword_app.api.routes import ROUTES

Json = dict[str, Any]
SCHEMAS = "#/components/schemas/"
# What any route may answer. A 405 is no operation's answer, and a 500 is a bug.
ERROR_STATUSES = (401, 403, 404, 409, 413, 422, 503)
MAIN_TAG = "Main queries"
MAIN_QUERIES = [
    ("get", "/v1/neighbors"),
    ("get", "/v1/analogy"),
    ("get", "/v1/similarity"),
    ("post", "/v1/bias/projection"),
    ("post", "/v1/sentiment"),
]
VERSION_HEADER = {
    "description": "The version of the model that answered.",
    "schema": {"type": "string"},
}


class Error(BaseModel):
    """What went wrong: a `code` to act on and a `message` to read.

    `param` is the field at fault. Some codes add `suggestions`, or `limit` and `value`.
    """

    model_config = ConfigDict(extra="allow")

    code: str = Field(json_schema_extra={"enum": list(STATUSES)})
    message: str
    type: str
    param: str | None


class ErrorResponse(BaseModel):
    """The body of every error response."""

    error: Error


def openapi_schema(*, with_keys: bool) -> Json:
    """FastAPI's schema of the routes, with what the middleware and `Route` add to them."""
    schema = get_openapi(
        title="nearword",
        summary="Ask questions of word vectors.",
        description="[Open the explorer](./) to ask them in a browser.",
        version=__version__,
        routes=ROUTES,
        # /docs opens on this tag. It is each route's second, since clients are named by the first.
        tags=[{"name": MAIN_TAG}],
    )
    components = schema["components"]
    errors = ErrorResponse.model_json_schema(ref_template=SCHEMAS + "{model}")
    components["schemas"] |= errors.pop("$defs") | {"ErrorResponse": errors}
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    describe_fields(components["schemas"])
    for method, path in MAIN_QUERIES:
        operation = schema["paths"][path][method]
        operation["tags"] = [*operation["tags"], MAIN_TAG]
    if with_keys:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    routes = {route.name: route for route in ROUTES if isinstance(route, Route)}
    for path in schema["paths"].keys() - OPEN_PATHS:
        for method, operation in schema["paths"][path].items():
            _complete_operation(operation, method, routes.get(operation["operationId"]))
            if with_keys:
                operation["security"] = [{"key": []}]
    fields = {name for route in routes.values() for name in route.query.names}
    _rewrite(schema, partial(spelled_for_http, fields))
    return schema


def _complete_operation(operation: Json, method: str, route: Route | None) -> None:
    parameters = operation.setdefault("parameters", [])
    if route and route.operation:
        operation["responses"]["200"]["headers"] = {"Nearword-Model-Version": VERSION_HEADER}
        if method == "post":
            model = route.fields.model_json_schema()["properties"]["model"]
            del model["default"]
            described = {"description": model["description"]}
            parameters.append({"name": "model", "in": "query", "schema": model} | described)
        for parameter in parameters:
            if route.examples and parameter["name"] in route.examples[0]:
                parameter["example"] = route.examples[0][parameter["name"]]
    for status in ERROR_STATUSES:
        operation["responses"][str(status)] = {
            "description": ", ".join(f"`{code}`" for code in STATUSES if STATUSES[code] == status),
            "content": {"application/json": {"schema": {"$ref": SCHEMAS + "ErrorResponse"}}},
        }


def _rewrite(value: Any, spell: Speller) -> None:
    """Respell each description, and make each tuple of one type a list, which more tools read."""
    if isinstance(value, dict):
        if isinstance(value.get("description"), str):
            value["description"] = respelled(value["description"], spell)
        members = value.get("prefixItems", [])
        if members and members.count(members[0]) == len(members):
            value["items"] = value.pop("prefixItems")[0]
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            _rewrite(inner, spell)
