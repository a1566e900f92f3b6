"""CSV, TSV, JSON Lines, Parquet and Excel, streamed as rows of strings."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from nearword.files.columns import find_column
from nearword.files.delimited import DelimitedTable
from nearword.files.header import SEPARATORS
from nearword.files.json_lines import JsonTable
from nearword.files.parquet import ParquetTable
from nearword.files.source import Source, find_codec
from nearword.files.workbooks import WORKBOOK_SUFFIXES, as_delimited

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", *WORKBOOK_SUFFIXES)
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*( [\w.-]+){0,2}")
LEAST_ROWS = 3


class Table(Protocol):
    columns: list[str]

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The named cells of each row that is not empty, stripped; a missing value is `""`."""


def is_table(source: Source) -> bool:
    """Whether its name or its first bytes say so."""
    named = source.suffix in DELIMITED_SUFFIXES + JSON_SUFFIXES + PARQUET_SUFFIXES
    return named or _is_parquet(head := source.head()) or _is_json(head)


def looks_delimited(source: Source, *, encoding: str = "utf-8") -> bool:
    """Whether it starts with a row of names, and its next rows have as many cells."""
    lines = source.head().decode(find_codec(encoding), "replace").splitlines()
    for separator in SEPARATORS:
        # The last row may have been cut short.
        rows = [row for row in csv.reader(lines, delimiter=separator) if row][:-1]
        if len(rows) < LEAST_ROWS or {len(row) for row in rows} != {max(2, len(rows[0]))}:
            continue
        if all(map(COLUMN_NAME.fullmatch, filter(None, rows[0]))):
            return True
    return False


def open_table(
    source: Source, *, needs: Sequence[str] = (), encoding: str = "utf-8", errors: str | None = None
) -> Table:
    """Read the header. `needs` are columns that it must have, which also help to find it."""
    head = source.head()
    table: Table
    if source.suffix in PARQUET_SUFFIXES or _is_parquet(head):
        table = ParquetTable(source)
    elif source.suffix in JSON_SUFFIXES or _is_json(head):
        table = JsonTable(source, needs, encoding, errors)
    else:
        table = DelimitedTable(as_delimited(source, needs), needs, encoding, errors)
    for name in needs:
        find_column(source.name, table.columns, name)
    return table


def _is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def _is_json(head: bytes) -> bool:
    return bool(JSON_START.match(head.removeprefix(codecs.BOM_UTF8)))
