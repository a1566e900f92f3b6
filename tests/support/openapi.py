"""Reading an OpenAPI schema: its operations, their fields, limits and examples."""

from dataclasses import dataclass

LIMITS = ("maxLength", "maxItems", "maxProperties", "maximum", "exclusiveMaximum")


@dataclass(frozen=True)
class Operation:
    """`spec` has every reference replaced by what it refers to."""

    method: str
    path: str
    spec: dict

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def query(self):
        """The parameters as one object's schema, like a body's."""
        parameters = self.spec.get("parameters", [])
        return {
            "type": "object",
            "properties": {each["name"]: each["schema"] for each in parameters},
            "required": [each["name"] for each in parameters if each.get("required")],
        }

    @property
    def body(self):
        content = self.spec.get("requestBody", {}).get("content", {})
        return content.get("application/json", {}).get("schema")

    def examples(self):
        """What /docs fills in, as arguments of `httpx.Client.request`."""
        parameters = self.spec.get("parameters", [])
        query = {each["name"]: each["example"] for each in parameters if "example" in each}
        bodies = self.body.get("examples", []) if self.body else [None]
        return [{"params": query, "json": body} for body in bodies]

    def fields(self):
        """The name and schema of every value that a request can hold, at any depth."""
        for schema in filter(None, [self.query, self.body]):
            for name, field in schema["properties"].items():
                yield from ((name, inner) for inner in _within(field))


def operations(schema):
    return [
        Operation(method.upper(), path, _inlined(spec, schema["components"]["schemas"]))
        for path, methods in schema["paths"].items()
        for method, spec in methods.items()
    ]


def alternatives(schema):
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def _within(schema):
    for option in alternatives(schema):
        yield option
        inner = [*option.get("properties", {}).values(), *option.get("prefixItems", [])]
        if names := option.get("propertyNames"):
            inner.append({"type": "string"} | names)
        for each in [*inner, option.get("items"), option.get("additionalProperties")]:
            if isinstance(each, dict):
                yield from _within(each)


def _inlined(value, named):
    if isinstance(value, list):
        return [_inlined(item, named) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: _inlined(item, named) for key, item in value.items() if key != "$ref"}
    target = _inlined(named[value["$ref"].rpartition("/")[2]], named) if "$ref" in value else {}
    return target | own
