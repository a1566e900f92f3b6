"""The field types, limits and base class that requests share."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from nearword.runtime.errors import check_limit

LONGEST_WORD = 1_000
MOST_WORDS = 10_000
LONGEST_TEXT = 100_000
MOST_TEXTS = 2_048
LARGEST_K = 100_000
# Up to this `k`, a search is a matter of milliseconds.
LARGEST_LIGHT_K = 1_000

Word = Annotated[str, Field(min_length=1, max_length=LONGEST_WORD)]
Words = Annotated[list[Word], Field(min_length=1, max_length=MOST_WORDS)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=MOST_TEXTS)]
K = Annotated[int, Field(ge=1, le=LARGEST_K, description="How many words to return.")]
ModelName = Annotated[
    str | None,
    Field(max_length=LONGEST_WORD, description="A served model's name. Default: the first."),
]


class Body(BaseModel):
    """The base of every request body.

    A misspelt field is an error, since ignoring it would answer another question.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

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
