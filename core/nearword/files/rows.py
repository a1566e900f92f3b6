"""Small lists that people type or save, which unlike tables may have no header."""

import csv
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nearword.files.columns import find_column, has_columns
from nearword.files.finding import StrPath, find_source
from nearword.files.header import MOST_TITLE_ROWS
from nearword.files.source import Source
from nearword.files.workbooks import as_delimited
from nearword.runtime.errors import InvalidFile, TooLarge

MOST_CHARACTERS = 100_000_000
SEPARATORS = "\t;,|"
SAMPLED_LINES = 1000
# `#tag` is a word; `# note` is not. Excel may write `sep=;`, and a pasted list has its fences.
REMARK = re.compile(r'"?#+[ \t]|sep=.$|```\w*\s*$')
QUOTED = re.compile(r'(?<![^\t;,| ])"[^"\t]*"(?![^\t;,| ])')
# The comma in `tiger cat 7,35` parts no cells.
SPACED_RATING = re.compile(r"([^\s,;|]+ +){2}-?\d+,\d+\s*$")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


class Row(NamedTuple):
    """`cells` are stripped, and end with the last one that is filled."""

    line: int
    cells: list[str]

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""


def find_selection(path: StrPath) -> tuple[Source, list[str]]:
    """`FILE#a,b` is the file, and the columns or keys `a` and `b` of it."""
    file, mark, names = os.fspath(path).rpartition("#")
    if not mark or Path(path).exists():
        return find_source(path), []
    return find_source(file), [name.strip() for name in names.split(",")]


def read_text(source: Source, encoding: str) -> str:
    with as_delimited(source).open_text(encoding=encoding) as stream:
        text = stream.read(MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise TooLarge(f"{source.name} has over {MOST_CHARACTERS:,} characters. Is it a list?")
    return text


def split_rows(text: str, name: str, *, spaces: bool) -> list[Row]:
    """Rows that hold something. With `spaces`, blanks part the cells where nothing else does."""
    lines = ["" if REMARK.match(line) else line for line in text.split("\n")]
    separator = _separator([line for line in lines if not (spaces and SPACED_RATING.match(line))])
    split: Iterator[tuple[int, list[str]]]
    if separator is None and spaces:
        split = ((at, line.split()) for at, line in enumerate(lines, 1))
    elif separator in (None, "\t"):
        split = ((at, _leniently(line)) for at, line in enumerate(lines, 1))
    else:
        split = _strictly(lines, str(separator), name)
    return [row for at, cells in split if (row := tidy_row(at, cells)).cells]


def tidy_row(line: int, cells: Sequence[str]) -> Row:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return Row(line, stripped)


def without_title(rows: list[Row]) -> list[Row]:
    """Drop the lone cells that stand above rows of several."""
    if sum(len(row.cells) > 1 for row in rows) * 2 <= len(rows):
        return rows
    return rows[next(at for at, row in enumerate(rows) if sum(map(bool, row.cells)) > 1) :]


def number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    value = float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else math.inf
    return value if math.isfinite(value) else None


def column_kinds(rows: Sequence[Row]) -> tuple[list[int], list[int]]:
    """The places of the columns that mostly hold words, and of those that mostly hold numbers."""
    sample = rows[1:SAMPLED_LINES] or rows
    filled = [(at, cell) for row in sample for at, cell in enumerate(row.cells) if cell]
    cells = Counter(at for at, _ in filled)
    numbers = Counter(at for at, cell in filled if number(cell) is not None)
    used = sorted(at for at, count in cells.items() if 2 * count >= len(sample))
    numeric = [at for at in used if 2 * numbers[at] > cells[at]]
    return [at for at in used if at not in numeric], numeric


def chosen_columns(name: str, rows: list[Row], names: Sequence[str]) -> tuple[list[int], list[Row]]:
    """The places of columns given by header or by number from 1, and the rows below any header."""
    if all(re.fullmatch("[1-9][0-9]?", wanted) for wanted in names):
        return [int(wanted) - 1 for wanted in names], rows
    # A title is as wide as a list of one column, so only the gap below it sets it apart.
    below_gap = [at for at in range(1, len(rows))[:MOST_TITLE_ROWS] if _follows_gap(rows, at)]
    top = next((at for at in [0, *below_gap] if has_columns(rows[at].cells, names)), 0)
    return [find_column(name, rows[top].cells, wanted) for wanted in names], rows[top + 1 :]


def _follows_gap(rows: Sequence[Row], at: int) -> bool:
    return rows[at].line > rows[at - 1].line + 1


def _separator(lines: Sequence[str]) -> str | None:
    sample = [line for line in lines[:SAMPLED_LINES] if line.strip() and line[:2] != ": "]
    bare = [QUOTED.sub("", line) for line in sample]
    found = {separator: sum(separator in line for line in bare) for separator in SEPARATORS}
    # The commonest, unless it leads by no more than a title or a few notes would give it.
    least = max(len(sample) // 2 + 1, max(found.values()) - MOST_TITLE_ROWS)
    return next((separator for separator in SEPARATORS if found[separator] >= least), None)


def _leniently(line: str) -> list[str]:
    """Tab-separated files are often written with no quoting, so that a quote is a character."""
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        return line.split("\t")


def _strictly(lines: Sequence[str], separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    ended = (line.rstrip() + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for cells in reader:
            yield done + 1, cells
            done = reader.line_num
    except csv.Error:
        raise InvalidFile(
            f"{name}, line {done + 1:,}: a quote opens a cell but does not end it. Close the quote."
        ) from None
