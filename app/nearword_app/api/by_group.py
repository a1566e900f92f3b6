"""The fields that requests share when they compare groups of documents."""

from typing import Annotated, Any

from fastapi import Request
from pydantic import Field

from nearword.questions.groups.design import DOCUMENT
from nearword_app.api.context import model_for
from nearword_app.api.fields import Body, Word

MAX_PERIOD = 1_000

Period = Annotated[int, Field(ge=1, le=MAX_PERIOD)]


class GroupsBody(Body):
    """The base of the bodies that can compare groups of one model's documents."""

    cluster: Word = DOCUMENT
    """What counts as independent: `document`, a metadata column, or `none` for each use."""
    period: Period | None = None
    """Group a column of dates into periods of this many years."""
    vectors: Word | None = None
    """A served model whose word vectors embed the groups' uses. Default: `model` itself."""

    def with_vectors(self, request: Request, without: str = "model") -> dict[str, Any]:
        """`arguments`, with `vectors` as the served model that it names, and never as a path."""
        vectors = model_for(request, self.vectors) if self.vectors else None
        return self.arguments(without) | {"vectors": vectors}


class ScoresBody(GroupsBody):
    """The base of the bodies whose score can be asked for by group."""

    by: Word | None = None
    """A metadata column. The answer gains a score for each of its groups, and tests of them."""
