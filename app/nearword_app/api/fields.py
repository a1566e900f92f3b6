"""The field types, limits and base class that requests share."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, model_validator

from nearword.runtime.errors import check_limit

MAX_WORD_LENGTH = 1_000
MAX_WORDS = 10_000
MAX_TEXT_LENGTH = 100_000
MAX_TEXTS = 2_048
MAX_K = 100_000
# Up to this `k`, a search is a matter of milliseconds.
MAX_LIGHT_K = 1_000

Word = Annotated[str, Field(min_length=1, max_length=MAX_WORD_LENGTH)]
Words = Annotated[list[Word], Field(min_length=1, max_length=MAX_WORDS)]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS)]
K = Annotated[int, Field(ge=1, le=MAX_K, description="How many words to return.")]
ModelName = Annotated[
    str | None,
    Field(max_length=MAX_WORD_LENGTH, description="A served model's name. Default: the first."),
]


def _fail_fast(schema: Any) -> None:
    """Make every collection within one of pydantic's core schemas stop at its first bad item."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "dict"):
            schema["fail_fast"] = True
        schema = [inner for key, inner in schema.items() if key not in ("metadata", "default")]
    if isinstance(schema, list | tuple):
        for inner in schema:
            _fail_fast(inner)


class Fields(BaseModel):
    """The base of every JSON object in a request, at any depth.

    A misspelt field is an error, since ignoring it would answer another question. Validation stops
    at the first fault of each list and object: describing a body's half a million would take
    seconds, and only one is reported.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _keep_one_unknown_field(cls, value: Any) -> Any:
        known = cls.__pydantic_fields__
        if isinstance(value, dict) and len(value) > len(known):
            unknown = next(name for name in value if name not in known)
            return {name: value[name] for name in (*known, unknown) if name in value}
        return value

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _fail_fast(schema)
        return schema


class Body(Fields):
    """The base of every request body."""

    model: ModelName = None

    def arguments(self, without: str = "model") -> dict[str, Any]:
        """The fields as keyword arguments for the library, less those that choose models."""
        return self.model_dump(exclude={"model", without})


def with_examples(*examples: dict[str, Any]) -> ConfigDict:
    """A body's `model_config` with the examples that /docs offers."""
    return ConfigDict(json_schema_extra={"examples": list(examples)})


def check_characters(param: str, texts: Iterable[str], limit: int) -> None:
    """Refuse texts whose total length is past `limit`, which a schema cannot express."""
    check_limit(param, sum(map(len, texts)), limit, "characters in all")
