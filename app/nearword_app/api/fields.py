"""The kinds of field that requests share, with their limits."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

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
    """A misspelt field is an error, since ignoring it would answer another question."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    model: ModelName = None
