"""Splitting delimited text into rows: which separator it uses, and what its columns hold.

Corpora, lists, ratings and tables of vectors are all split by `Dialect.rows`.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from nearword.files.columns import has_columns
from nearword.files.numbers import number
from nearword.files.source import MAX_ROW_LENGTH, MAX_ROW_LINES, row_too_long
from nearword.runtime.errors import InvalidFile

# In order of preference: a comma inside a cell is far likelier than a tab.
SEPARATORS = "\t;,|"
BLANKS = " "
SAMPLED_LINES = 1000
MAX_TITLE_ROWS = 3
MAX_CELL_LENGTH = (1 << 31) - 1
# `#tag` is a word; `# note` is not. Excel may write `sep=;`, and a pasted list has its fences.
COMMENT = re.compile(r'"?#+[ \t]|sep=.$|```\w*\s*$')
QUOTED_CELL = re.compile(r'(?<![^\t;,| \n])"(?:[^"\t]|"")*+"(?![^\t;,| \n])')
QUOTED = re.compile(r'"[^"]*+"')
# R's write.table puts a backslash before a quote inside a word, but leaves a backslash alone.
ESCAPED_QUOTE = re.compile(r'\\"(?=.*")')
COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*( [\w.-]+){0,2}")


class Row(NamedTuple):
    """A row's cells, and the line on which it starts. Line 0 holds a record's keys."""

    line: int
    cells: list[str]

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def stripped(self) -> "Row":
        return Row(self.line, [cell.strip() for cell in self.cells])

    def trimmed(self, least: int = 0) -> "Row":
        """The row without the blank cells at its end, but with `least` cells if it had them."""
        width = len(self.cells)
        while width > least and not self.cells[width - 1].strip():
            width -= 1
        return Row(self.line, self.cells[:width])


@dataclass(frozen=True)
class Dialect:
    """How lines are split into cells. `width` is the usual number of them, once that is known.

    A table of `words` may hold a quote as a word, and with `backslashes` as `\\"`. In one that
    `quotes_all_text`, as R's do, a bare NA is an empty cell.
    """

    separator: str
    width: int | None = None
    words: bool = False
    backslashes: bool = False
    quotes_all_text: bool = False

    def rows(self, text: Iterable[str], first: int = 1, file: str | None = None) -> Iterator[Row]:
        """Every row of these lines, the `first` of which has that number, with cells unstripped.

        A quote that encloses no cell is a character, since many programs write no quoting at all.
        In a named `file`, it is an error if the table cannot be one of those.
        """
        csv.field_size_limit(MAX_CELL_LENGTH)
        lines, at, needed_quotes = iter(text), first, False
        rarely_quoted = self.words or self.separator in ("\t", BLANKS)
        while line := next(lines, ""):
            cells, spanned = self._split(line), 1
            if '"' in line:
                lines, ahead = tee(lines)
                record = self._unquote(line, _within_limit(ahead, file, at), rarely_quoted)
                del ahead  # Or it would keep every line that follows.
                if record:
                    needed_quotes |= len(record[0]) != len(cells) or record[1] > 1
                    cells, spanned = record
                elif file and not rarely_quoted and (needed_quotes or len(cells) != self.width):
                    raise InvalidFile(
                        f"{file}, line {at:,}: a quote opens a cell but does not end it. Close the "
                        'quote, and write a quote inside a cell as "".'
                    )
                if spanned > 1:
                    line += "".join(islice(lines, spanned - 1))
            if self.quotes_all_text and "NA" in cells:
                cells = self._without_missing(line, cells)
            yield Row(at, cells)
            at += spanned

    def sample(self, lines: Iterable[str], most: int = SAMPLED_LINES) -> list[Row]:
        """The first rows, stripped. Bad quoting raises no error."""
        return [row.stripped() for row in islice(self.rows(lines), most)]

    def _split(self, line: str) -> list[str]:
        if self.separator == BLANKS:
            return [cell for cell in line.rstrip("\n").replace("\t", " ").split(" ") if cell]
        return line.rstrip("\n").split(self.separator)

    def _without_missing(self, row: str, cells: list[str]) -> list[str]:
        written = self._split(QUOTED.sub("quoted", row))
        if len(written) != len(cells):
            return cells
        return ["" if bare == "NA" else cell for bare, cell in zip(written, cells, strict=True)]

    def _unquote(
        self, line: str, following: Iterable[str], wary: bool
    ) -> tuple[list[str], int] | None:
        """The cells of the row that starts on `line` and its number of lines, if it is sound."""
        if self.backslashes:
            line = ESCAPED_QUOTE.sub('""', line)
        if line.count('"') % 2 == 0:
            line = line.rstrip(" \n") + "\n"
        if wary:
            following = self._unless_whole_rows(line, following)
        padded = self.separator == BLANKS or f'{self.separator} "' in line
        reader = csv.reader(chain([line], following), _csv_dialect(self.separator, padded))
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return None

    def _unless_whole_rows(self, line: str, following: Iterable[str]) -> Iterator[str]:
        """The following lines, or none if each up to the next quote is a row as it stands.

        A stray quote would swallow those.
        """
        following, ahead = tee(following)
        widths = {len(self._split(line)), self.width} - {None}
        for other in islice(filter(str.strip, ahead), SAMPLED_LINES):
            widths.add(len(self._split(other)))
            if len(widths) > 1 or '"' in other:
                break
        if len(widths) > 1:
            yield from following


def _within_limit(lines: Iterable[str], file: str | None, first: int) -> Iterator[str]:
    """The lines that a quoted cell runs on to, all of which are held until it ends."""
    length = 0
    for count, line in enumerate(lines):
        length += len(line)
        if count > MAX_ROW_LINES or length > MAX_ROW_LENGTH:
            raise row_too_long(file or "The table", first)
        yield line


@cache
def _csv_dialect(separator: str, padded: bool) -> Any:
    return csv.reader((), delimiter=separator, skipinitialspace=padded, strict=True).dialect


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
    """Whether the separator splits any row into several cells that include `names`."""
    rows = Dialect(separator).rows(lines)
    return bool(names) and any(len(row.cells) > 1 and has_columns(row.cells, names) for row in rows)
