"""What every route shares in the OpenAPI schema: errors, keys, `model` and the version header."""

from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from nearword_app.api.errors import STATUSES
from nearword_app.api.fields import ModelName
from nearword_app.api.middleware.auth import OPEN_PATHS

Json = dict[str, Any]
SCHEMAS = "#/components/schemas/"
# What any route may answer. A 405 is no operation's answer, and a 500 is a bug.
ERROR_STATUSES = (401, 404, 409, 413, 422, 503)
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

    code: str
    message: str
    type: str
    param: str | None


class ErrorResponse(BaseModel):
    """The body of every error response."""

    error: Error


def complete_schema(schema: Json, *, with_keys: bool) -> Json:
    """Add to FastAPI's schema what the middleware and the error handlers do."""
    components = schema["components"]
    errors = ErrorResponse.model_json_schema(ref_template=SCHEMAS + "{model}")
    components["schemas"] |= errors.pop("$defs") | {"ErrorResponse": errors}
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    _pairs_as_lists(components["schemas"])
    # /docs opens on this tag. It is each route's second, since clients are named by the first.
    schema["tags"] = [{"name": MAIN_TAG}]
    for method, path in MAIN_QUERIES:
        operation = schema["paths"][path][method]
        operation["tags"] = [*operation["tags"], MAIN_TAG]
    if with_keys:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path in schema["paths"].keys() - OPEN_PATHS:
        for method, operation in schema["paths"][path].items():
            _complete_operation(operation, method)
            if with_keys:
                operation["security"] = [{"key": []}]
    return schema


def _complete_operation(operation: Json, method: str) -> None:
    parameters = operation.setdefault("parameters", [])
    if method == "post" and all(parameter["name"] != "model" for parameter in parameters):
        parameters.append(
            {"name": "model", "in": "query", "schema": TypeAdapter(ModelName).json_schema()}
        )
    for parameter in parameters:
        # Swagger UI fills its form from `example` alone.
        if examples := parameter["schema"].get("examples"):
            parameter["example"] = examples[0]
    if any(parameter["name"] == "model" for parameter in parameters):
        operation["responses"]["200"]["headers"] = {"Nearword-Model-Version": VERSION_HEADER}
    for status in ERROR_STATUSES:
        operation["responses"][str(status)] = {
            "description": ", ".join(f"`{code}`" for code in STATUSES if STATUSES[code] == status),
            "content": {"application/json": {"schema": {"$ref": SCHEMAS + "ErrorResponse"}}},
        }


def _pairs_as_lists(value: Any) -> None:
    """Rewrite each tuple of one type as a list of that length, which far more tools can read."""
    if isinstance(value, dict):
        members = value.get("prefixItems", [])
        if members and members.count(members[0]) == len(members):
            value["items"] = value.pop("prefixItems")[0]
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            _pairs_as_lists(inner)
