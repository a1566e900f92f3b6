"""Adding metadata columns to a stored model, from a table that describes its documents."""

import json
import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from nearword.files.columns import Table, column_key, find_column, list_columns
from nearword.files.finding import find_source
from nearword.files.in_memory import as_paths
from nearword.files.tables import open_table
from nearword.model import Model, load
from nearword.parts.kept_text import PART, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, InvalidRequest, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, Directory, Encoding, Metavar
from nearword.store.writer import amended_model

log = logging.getLogger("nearword")

NO_ROW = -1
# pandas writes whole numbers so where their column has a gap.
NEEDLESS_FRACTION = re.compile(r"\A(-?\d+)\.0\Z")

Stored = dict[str, tuple[list[str], Ints]]


@operation
def add_columns(
    model: Annotated[Directory | LoadedModel, "A model that has kept its text."],
    table: Annotated[Any, "A file or a DataFrame that describes its documents.", Metavar("FILE")],
    *,
    key: Annotated[
        Column | None,
        "The column that both have. Default: the one that matches the most documents, or else "
        "a row for each document, in order.",
    ] = None,
    columns: Annotated[Columns | None, "The columns to add. Default: all the new ones."] = None,
    overwrite: Annotated[bool, "Replace the columns that the model already has."] = False,
    encoding: Encoding = "utf-8",
) -> Model:
    """Add metadata columns to a stored model, with no training, and give its new version."""
    directory = model.snapshot.directory if isinstance(model, LoadedModel) else Path(model)
    given = _read(table, encoding)
    with amended_model(directory, "add-columns") as draft:
        text = LoadedModel(draft.preview()).opened(StoredText)
        stored, documents = text.read_columns(), len(text.document_starts) - 1
        names = {column_key(name): name for name in stored}
        asked = [[*given][find_column("The table", [*given], name)] for name in columns or []]
        # A column that is being replaced says nothing of which row is whose.
        replaced = set(map(column_key, asked))
        kept = {name: own for name, own in stored.items() if column_key(name) not in replaced}
        key, rows = _join(kept, given, key, documents)
        added = asked or [
            n for n in given if n != key and (overwrite or column_key(n) not in names)
        ]
        if not added or (not overwrite and any(column_key(name) in names for name in added)):
            raise InvalidRequest(
                f"The model already has {list_columns(list(stored))}. Give a new column, or "
                "`overwrite=True`.",
                "columns",
            )
        added_as = [names.get(column_key(name), name) for name in added]
        stored |= {
            own: ([*given[name], ""], rows) for own, name in zip(added_as, added, strict=True)
        }
        cells = (map(values.__getitem__, codes.tolist()) for values, codes in stored.values())
        lines = [
            f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="replace")
            for row in zip(*cells, strict=True)
        ]
        old, offsets = draft.parts[PART], np.cumsum([0, *map(len, lines)])
        # A server hides the columns that nobody has named.
        new = [name for name in added_as if name not in names.values()]
        record, listed = ("named", added_as) if asked else ("unnamed", new)
        meta = old.meta | {"columns": list(stored), record: [*old.meta.get(record, []), *listed]}
        draft.put(PART, {"metadata": b"".join(lines), "metadata-offsets": offsets}, meta)
        draft.parts[PART] = replace(old, files=old.files | draft.parts[PART].files, meta=meta)
    matched = f"by {key}" if key else "in order"
    log.info(f"Added {list_columns(added_as)} to {documents:,} documents, {matched}.")
    return load(directory)


def _read(table: Any, encoding: str) -> dict[str, list[str]]:
    """A table's cells, by column."""

    def cells(opened: Table) -> dict[str, list[str]]:
        names = [name for name in opened.columns if name]
        rows = list(opened.rows(names))
        return {name: [_cleaned(row[at]) for row in rows] for at, name in enumerate(names)}

    if isinstance(table, str | os.PathLike):
        return cells(open_table(find_source(table), encoding=encoding))
    if not (names := [str(name) for name in getattr(table, "columns", [])]):
        raise InvalidRequest("Give `table` as a file or a DataFrame.", "table")
    with as_paths(table, "table", text_column=names[0], columns=names[1:]) as (address,):
        return cells(open_table(find_source(address)))


def _cleaned(cell: str) -> str:
    return NEEDLESS_FRACTION.sub(r"\1", unicodedata.normalize("NFC", cell))


def _join(
    stored: Stored, given: dict[str, list[str]], key: str | None, documents: int
) -> tuple[str | None, Ints]:
    """The table's key column, and each document's row in it or NO_ROW."""
    own = {column_key(name): column for name, column in stored.items()}
    shared = [name for name in given if column_key(name) in own]
    if key is not None:
        shared = [[*given][find_column("The table", [*given], key)]]
        find_column("The model", list(stored), key)
    records = list(zip(*given.values(), strict=True))
    joins = {name: _rows(*own[column_key(name)], given[name], records) for name in shared}
    if found := {name: rows for name, rows in joins.items() if rows is not None}:
        key = max(found, key=lambda name: np.count_nonzero(found[name] != NO_ROW))
        values, codes = own[column_key(key)]
        if len(lacking := codes[found[key] == NO_ROW]):
            absent = abridged([values[code] for code in np.unique(lacking)], 3)
            log.warning(f"{len(lacking):,} documents have no row, as their {key} is {absent}.")
        return key, found[key]
    if key is None and len(records) == documents:
        in_order = (_agree(*own[column_key(name)], given[name]) for name in shared)
        if all(in_order):
            return None, np.arange(documents)
    raise InvalidFile(
        f"The table's {len(records):,} rows cannot be matched with the model's {documents:,} "
        "documents. Give it one row for each value of one of the model's columns "
        f"({list_columns(list(stored)) or 'it has none'}), or one for each document, in order. "
        "Name any that it replaces in `columns`.",
        "key",
    )


def _rows(
    values: list[str], codes: Ints, keys: list[str], records: Sequence[tuple[str, ...]]
) -> Ints | None:
    """Each document's row by a key, or None if it matches none or its rows disagree."""
    rows: dict[str, int] = {}
    for row, key in enumerate(keys):
        if key and records[rows.setdefault(key.casefold(), row)] != records[row]:
            return None
    found = np.array([rows.get(value.casefold(), NO_ROW) for value in values])[codes]
    return found if (found != NO_ROW).any() else None


def _agree(values: list[str], codes: Ints, cells: list[str]) -> bool:
    pairs = zip(codes.tolist(), cells, strict=True)
    return all(values[code].casefold() == cell.casefold() for code, cell in pairs)
