"""A table's columns, found by the names that users type, and its cells as text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from nearword.runtime.errors import InvalidFile, abridged

MAX_LISTED = 40
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Table(Protocol):
    """A table with a header, in a file or in memory, whose rows are streamed as strings."""

    columns: list[str]

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The named cells of each row that is not empty, stripped; a missing value is `""`."""


def column_key(name: str) -> str:
    """A column name without case, spaces or punctuation: equal for `Review Text`, `review_text`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\-\"\ufeff]+", "", folded)


def has_columns(columns: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether `columns` includes every wanted name, however it is spelled."""
    return set(map(column_key, wanted)) <= set(map(column_key, columns))


def split_names(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The names, with any that is no column as a whole, such as `a,b`, split at its commas."""
    parts = ([name] if has_columns(columns, [name]) else name.split(",") for name in names)
    return list(dict.fromkeys(filter(None, (name.strip() for some in parts for name in some))))


def list_columns(columns: Sequence[str]) -> str:
    """The non-empty names, as a list short enough for a message."""
    return abridged([column for column in columns if column], MAX_LISTED)


def find_column(file: str, columns: Sequence[str], name: str) -> int:
    """The place of the one column that has this name. An exact match is preferred."""
    exact = [at for at, column in enumerate(columns) if column == name]
    key = column_key(name)
    found = exact or [at for at, column in enumerate(columns) if column_key(column) == key]
    if not found:
        raise InvalidFile(
            f"{file} has no column {name!r}. Its columns are: {list_columns(columns)}."
        )
    if len(found) > 1:
        raise InvalidFile(f"{file} has {len(found)} columns named {name!r}. Rename all but one.")
    return found[0]


class ListCell(str):
    """A cell that held a list, as its items joined by spaces. `items` keeps them apart."""

    items: list[str]

    def __new__(cls, items: list[str]) -> "ListCell":
        cell = super().__new__(cls, " ".join(items).strip())
        cell.items = items
        return cell


def cell_text(value: object, file: str, column: str) -> str:
    """A typed value from JSON, Parquet or Excel, written as a CSV would hold it."""
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else str(value).removesuffix(".0")
        case list():
            with suppress(TypeError):  # Unless every item is a string.
                return ListCell(value)
            items = (i if isinstance(i, str) else cell_text(i, file, column) for i in value)
            # A list of sentences, each a list of tokens, is a list of those tokens.
            return ListCell(
                [t for i in items for t in (i.items if isinstance(i, ListCell) else [i])]
            )
        case dict() | tuple() | bytes():
            raise InvalidFile(
                f"{file}: column {column!r} holds objects or bytes. Choose a column of text."
            )
    return str(value)
