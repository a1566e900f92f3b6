"""The options that the questions about groups of documents share."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import Column, Metavar, Served
from nearword.store.snapshot import Snapshot

DOCUMENT, NO_CLUSTER = "document", "none"
DEFAULT_WINDOW = 6

Transform = Literal["none"] | np.ndarray | str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """How documents are grouped, and which vectors stand for their words."""

    cluster: Annotated[
        Column | None,
        "What counts as independent: document, a column such as speaker, or none for each use.",
        Metavar("UNIT"),
    ] = DOCUMENT
    period: Annotated[
        int | None,
        "Group a column of dates into periods of this many years.",
        Ge(1),
        Served(1_000),
        Metavar("YEARS"),
    ] = None
    vectors: Annotated[
        LoadedModel | str | os.PathLike[str] | None,
        "Another, larger model, whose word vectors embed the uses.",
    ] = None

    def source(self, model: LoadedModel) -> LoadedModel:
        """The model whose word vectors are used."""
        if self.vectors is None or isinstance(self.vectors, LoadedModel):
            return model if self.vectors is None else self.vectors
        return LoadedModel(Snapshot.open(Path(self.vectors)))


@dataclass(frozen=True, kw_only=True)
class RegressionOptions(StudyOptions):
    """The options of a regression, of one word or of all."""

    window: Annotated[int, "Tokens of context on each side of a use.", Ge(1), Le(100)] = (
        DEFAULT_WINDOW
    )
    transform: Annotated[
        Transform | None,
        "A matrix that maps contexts to vectors, its .npy file, or none. "
        "Default: learnt from the kept text.",
        Metavar("FILE|none"),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Grouping(StudyOptions):
    """The options of a score that can be given for each group."""

    by: Annotated[
        Column | None, "A metadata column. Also score each of its groups, and test them."
    ] = None

    def __post_init__(self) -> None:
        if self.by is None and (self.period, self.cluster, self.vectors) != (None, DOCUMENT, None):
            raise InvalidRequest(
                "`period`, `cluster` and `vectors` are for comparing groups. "
                "Name their column with `by`.",
                "by",
            )
