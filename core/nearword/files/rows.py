"""Splitting delimited text into rows: which separator it uses, and what its columns hold."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nearword.files.columns import has_columns
from nearword.runtime.errors import InvalidFile

# In order of preference: a comma inside a cell is far likelier than a tab.
SEPARATORS = "\t;,|"
SAMPLED_LINES = 1000
MAX_TITLE_ROWS = 3
# `#tag` is a word; `# note` is not. Excel may write `sep=;`, and a pasted list has its fences.
COMMENT = re.compile(r'"?#+[ \t]|sep=.$|```\w*\s*$')
QUOTED_CELL = re.compile(r'(?<![^\t;,| \n])"(?:[^"\t]|"")*+"(?![^\t;,| \n])')
COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*( [\w.-]+){0,2}")
# The comma in `tiger cat 7,35` separates no cells.
SPACED_RATING = re.compile(r"([^\s,;|]+ +){2}-?\d+,\d+\s*$")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MISSING_VALUE = re.compile(r"nan?|n/a|null|none|[-+]?inf|#[a-z/0]+[!?]?|[-.?]|", re.IGNORECASE)


class Row(NamedTuple):
    """A row's stripped cells, and the line on which it starts. Line 0 holds a record's keys."""

    line: int
    cells: list[str]

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def trimmed(self) -> "Row":
        """The row without the empty cells at its end."""
        width = max((at for at, cell in enumerate(self.cells, 1) if cell), default=0)
        return Row(self.line, self.cells[:width])


def find_separator(lines: Sequence[str], names: Sequence[str] = ()) -> str | None:
    """The separator of a file that starts with these lines, or None if it has a single column.

    The evidence, strongest first: a line that splits into the column `names` expected; a row of
    names above rows that are all as wide; and how many rows each separator splits.
    """
    lines = [line for line in lines[:SAMPLED_LINES] if line.strip() and line[:2] != ": "]
    named = [separator for separator in SEPARATORS if _splits_into(lines, separator, names)]
    candidates = named or list(SEPARATORS)
    if regular := [separator for separator in candidates if is_regular_table(lines, separator)]:
        return regular[0]
    # The one name may stand alone: as the header of a single column, or as a title.
    single = names and any(has_columns([line], names) for line in lines[: MAX_TITLE_ROWS + 1])
    if single and not named:
        return None
    unquoted = QUOTED_CELL.sub("x", "".join(lines)).rstrip("\n").split("\n")
    split = {separator: sum(separator in row for row in unquoted) for separator in candidates}
    majority = 0 if named and not single else len(unquoted) // 2 + 1
    # The commonest, unless it leads by no more than a title or a few notes would give it.
    least = max(majority, max(split.values()) - MAX_TITLE_ROWS)
    return next((separator for separator in candidates if split[separator] >= least), None)


def is_regular_table(lines: Sequence[str], separator: str, *, least_rows: int = 1) -> bool:
    """Whether the first row could name several columns, and every other row is as wide."""
    rows = [cells for cells in csv.reader(lines, delimiter=separator) if cells]
    if rows and rows[-1][-1].endswith("\n"):  # The sample ends inside a quoted cell.
        rows.pop()
    if len(rows) < least_rows or {len(cells) for cells in rows} != {max(2, len(rows[0]))}:
        return False
    return all(map(COLUMN_NAME.fullmatch, filter(None, rows[0])))


def parse_leniently(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """The rows of a sample of lines, empty ones included. Bad quoting raises no error."""
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        yield _stripped(done + 1, cells)
        done = reader.line_num


def split_rows(text: str, file: str, *, spaces: bool, names: Sequence[str] = ()) -> list[Row]:
    """Every row of a small file. Blank lines and comments become empty rows.

    With `spaces`, blanks separate the cells where nothing else does.
    """
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines = ["\n" if COMMENT.match(line) else line + "\n" for line in text.split("\n")]
    sample = [line for line in lines if not (spaces and SPACED_RATING.match(line))]
    separator = find_separator(sample, names)
    if separator is None and spaces:
        return [Row(at, line.split()) for at, line in enumerate(lines, 1)]
    if separator is None or separator == "\t":
        return [_stripped(at, _split_at_tabs(line)) for at, line in enumerate(lines, 1)]
    return list(_parse_strictly(lines, separator, file))


def number(cell: str) -> float | None:
    """The number in a cell, written with a decimal point or comma, or else None."""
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


def _splits_into(lines: Sequence[str], separator: str, names: Sequence[str]) -> bool:
    """Whether the separator splits any line into several cells that include `names`."""
    rows = (next(parse_leniently([line], separator)).cells for line in lines)
    return bool(names) and any(len(cells) > 1 and has_columns(cells, names) for cells in rows)


def _stripped(line: int, cells: Sequence[str]) -> Row:
    return Row(line, [cell.strip() for cell in cells])


def _split_at_tabs(line: str) -> list[str]:
    """Split one line. Many such files have no quoting, so a stray quote is a character."""
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        return line.split("\t")


def _parse_strictly(lines: Sequence[str], separator: str, file: str) -> Iterator[Row]:
    ended = (line.rstrip() + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for cells in reader:
            yield _stripped(done + 1, cells)
            done = reader.line_num
    except csv.Error:
        raise InvalidFile(
            f"{file}, line {done + 1:,}: a quote opens a cell but does not end it. Close the quote."
        ) from None
