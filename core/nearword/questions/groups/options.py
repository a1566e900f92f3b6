"""The options that the questions about groups of documents share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from nearword.parts.loaded import LoadedModel
from nearword.questions.contextual.encoder import RemoteEncoder, TransformerName
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import Column, Metavar, Served
from nearword.store.snapshot import Snapshot

AUTO, DOCUMENT, NO_CLUSTER = "auto", "document", "none"
DEFAULT_WINDOW = 6

Transform = Literal["none"] | np.ndarray | str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """Which documents are read, and which vectors stand for their words."""

    where: Annotated[
        str | Sequence[Annotated[str, Metavar("CONDITION")]] | None,
        "Use only the documents that match, as in party=R, party!=Whig, year>=1945 or "
        "year=1945..1990.",
        Served(100),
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
class StudyOptions(SourceOptions):
    """How documents are grouped."""

    cluster: Annotated[
        Column | None,
        "What counts as independent: document, a column such as speaker, none for each use, or "
        "auto to find it from the metadata.",
        Metavar("UNIT"),
    ] = AUTO
    period: Annotated[
        int | None,
        "Group a column of dates into periods of this many years.",
        Ge(1),
        Served(1_000),
        Metavar("YEARS"),
    ] = None
    breaks: Annotated[
        str | Sequence[Annotated[Annotated[int, Served(10**12)] | str, Metavar("YEARS")]] | None,
        "Group a column of dates into periods that start in these years, as in 1865,1945.",
        Served(100),
    ] = None
    reference: Annotated[
        str | Sequence[Annotated[str, Metavar("GROUP")]] | None,
        "The group that the others are compared with, as R or party=R. Default: the first.",
        Served(100),
    ] = None

    def __post_init__(self) -> None:
        if self.period and self.breaks:
            raise InvalidRequest("Give `period` or `breaks`, not both.", "breaks")


@dataclass(frozen=True, kw_only=True)
class UseOptions(SourceOptions):
    """How each use of a word becomes a vector."""

    window: Annotated[int, "Tokens of context on each side of a use.", Ge(1), Le(100)] = (
        DEFAULT_WINDOW
    )
    transform: Annotated[
        Transform | None,
        "A matrix that maps contexts to vectors, its .npy file, or none. "
        "Default: learnt from the kept text.",
        Metavar("FILE|none"),
    ] = None
    transformer: Annotated[
        TransformerName | RemoteEncoder | None,
        "An encoder that reads each use, in place of its neighbours' mean: a Hugging Face name "
        "or folder.",
    ] = None


@dataclass(frozen=True, kw_only=True)
class RegressionOptions(UseOptions, StudyOptions):
    """The options of a regression, of one word or of all."""


@dataclass(frozen=True, kw_only=True)
class Grouping(StudyOptions):
    """The options of a score that can be given for each group."""

    by: Annotated[
        Column | None, "A metadata column. Also score each of its groups, and test them."
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [f.name for f in fields(self) if getattr(self, f.name) not in (f.default, [])]
        if self.by is None and given:
            raise InvalidRequest(
                f"`{given[0]}` is for comparing groups. Name their column with `by`.", "by"
            )


def as_list(given: str | Sequence[int | str] | None) -> list[str]:
    """An option that takes one value or several, as a list."""
    return [given] if isinstance(given, str) else list(map(str, given or ()))
