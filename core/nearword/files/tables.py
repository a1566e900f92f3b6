"""Opening a table: CSV, TSV, JSON Lines, Parquet or a workbook.

`open_table` streams a table of any size. `read_small` reads a small file that people type or save.
Both split text by `rows.Dialect`, and follow the rules of `header`.
"""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from nearword.files.columns import Table, find_column, has_columns, list_columns
from nearword.files.delimited import DelimitedTable
from nearword.files.finding import StrPath, find_source
from nearword.files.header import SmallTable, headings_among
from nearword.files.parquet import ParquetTable
from nearword.files.records import json_table, nested_table
from nearword.files.rows import BLANKS, COMMENT, Dialect, Row, find_separator, is_regular_table
from nearword.files.source import Decoding, Source, find_codec, table_lines
from nearword.files.workbooks import WORKBOOK_SUFFIXES, WorkbookTable, as_delimited
from nearword.runtime.errors import InvalidFile, TooLarge

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", *WORKBOOK_SUFFIXES)
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# The comma in `tiger cat 7,35` separates no cells.
SPACED_RATING = re.compile(r"([^\s,;|]+ +){2}-?\d+,\d+\s*$")
MAX_CHARACTERS = 100_000_000
MIN_ROWS = 3


def is_table(source: Source) -> bool:
    """Whether a file's extension or first bytes show it to be a table."""
    named = (
        bool(source.table) or source.suffix in DELIMITED_SUFFIXES + JSON_SUFFIXES + PARQUET_SUFFIXES
    )
    return named or _is_parquet(head := source.head()) or _is_json(head)


def is_typed_table(source: Source) -> bool:
    """Whether a file is JSON or Parquet, whose cells may hold lists."""
    head = source.head()
    return source.suffix in JSON_SUFFIXES + PARQUET_SUFFIXES or _is_parquet(head) or _is_json(head)


def looks_delimited(source: Source, *, encoding: str = "utf-8") -> bool:
    """Whether a text file starts with a row of names, and its next rows have as many cells."""
    text = source.head().decode(find_codec(encoding), "replace")
    lines = [line + "\n" for line in text.splitlines()][:-1]  # The last may have been cut short.
    separator = find_separator(lines)
    return separator is not None and is_regular_table(lines, separator, least_rows=MIN_ROWS)


def open_table(
    source: Source,
    *,
    needs: Sequence[str] = (),
    header: bool | None = True,
    sheet: str | None = None,
    **decoding: Unpack[Decoding],
) -> Table:
    """Open a table and read its header. `needs` are required columns, which help to find it.

    Without a `header`, a CSV's columns are numbered from 1. If that is None and `needs` are all
    numbers, the rows decide; the first of `needs` must then be the column of text. A workbook
    gives every sheet that has the columns, or the one named `sheet`.
    """
    head = source.head()
    table: Table
    if source.table:
        table = source.table
    elif source.suffix in PARQUET_SUFFIXES or _is_parquet(head):
        table = stored = ParquetTable(source)
        if needs and any(needs[0].startswith(f"{name}.") for name in stored.columns):
            table = nested_table(source, stored.records, needs)
    elif source.suffix in JSON_SUFFIXES or _is_json(head):
        table = json_table(source, needs, decoding)
    elif source.suffix in WORKBOOK_SUFFIXES:
        table = WorkbookTable(source, needs, header, sheet)
    else:
        table = DelimitedTable(source, needs, decoding, header)
    for name in needs:
        find_column(source.name, table.columns, name)
    return table


def find_selection(path: StrPath) -> tuple[Source, list[str]]:
    """Split `FILE#a,b` into the file and the names of the columns or keys chosen from it."""
    file, mark, names = os.fspath(path).rpartition("#")
    if not mark or Path(path).exists():
        return find_source(path), []
    return find_source(file), [name.strip() for name in names.split(",")]


def read_text(source: Source, encoding: str) -> str:
    """All of a small file's text. A workbook's sheet becomes tab-separated text."""
    with as_delimited(source).open_text(encoding=encoding) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"{source.name} has over {MAX_CHARACTERS:,} characters. Is it a list?")
    return text


def read_small(source: Source, names: Sequence[str], encoding: str) -> SmallTable:
    """Every row of a small table in any format. In text, spaces may separate the cells."""
    if source.suffix in JSON_SUFFIXES + PARQUET_SUFFIXES:
        table = open_table(source, encoding=encoding)
        records = enumerate([table.columns, *table.rows(table.columns)])
        rows = [Row(line, list(cells)) for line, cells in records]
        return SmallTable(source.name, rows, names, headed=True)
    return split_text(read_text(source, encoding), source.name, names, spaces=True)


def split_text(text: str, file: str, names: Sequence[str] = (), *, spaces: bool) -> SmallTable:
    """Every row of a small file. Blank lines and comments become empty rows.

    With `spaces`, blanks separate the cells where nothing else does.
    """
    lines = ["\n" if COMMENT.match(line) else line + "\n" for line in text.split("\n")]
    sample = [line for line in lines if not (spaces and SPACED_RATING.match(line))]
    separator = find_separator(sample, headings_among(names)) or (BLANKS if spaces else "\t")
    if separator == BLANKS:
        lines = [" ".join(line.split()) + "\n" for line in lines]
    rows = [row.stripped() for row in Dialect(separator).rows(lines, 1, file)]
    return SmallTable(file, rows, names, separator=separator)


def _is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def _is_json(head: bytes) -> bool:
    return bool(JSON_START.match(head.removeprefix(codecs.BOM_UTF8)))


def read_texts(path: str, *, column: str | None = None, encoding: str = "utf-8") -> list[str]:
    """Read a table's `column` (by default `text`), or else each line that is not blank."""
    source = find_source(path)
    if column is None and not is_table(source):
        with source.open_text(encoding=encoding) as lines:
            texts = [line.strip() for line in table_lines(lines, source.name) if not line.isspace()]
    else:
        table = open_table(source, needs=[column] if column else [], header=None, encoding=encoding)
        if column is None and not has_columns(table.columns, ["text"]):
            raise InvalidFile(
                f"{source.name} is a table. Name its column of text with `text_column`: "
                f"{list_columns(table.columns)}.",
                "text_column",
            )
        texts = [text for (text,) in table.rows([column or "text"])]
    if not texts:
        raise InvalidFile(f"{source.name} holds no texts. Check the file.", "texts")
    return texts


def read_text_pairs(
    path: str, *, column: str | None, pair_column: str, encoding: str = "utf-8"
) -> tuple[list[str], list[str]]:
    """Read pairs of texts from a table, as a list of the first and a list of the second."""
    source, columns = find_source(path), [column or "text", pair_column]
    rows = list(open_table(source, needs=columns, header=None, encoding=encoding).rows(columns))
    if not rows:
        raise InvalidFile(f"{source.name} holds no texts. Check the file.", "texts")
    return [first for first, _ in rows], [second for _, second in rows]
