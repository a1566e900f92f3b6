"""Where a table starts below its title, and whether its first row is a header.

Every reader of tables and lists follows these rules. A row that a guess leaves out is reported.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from nearword.files.columns import column_key, find_column, has_columns, list_columns
from nearword.files.numbers import MISSING_VALUE, number
from nearword.files.rows import (
    COLUMN_NAME,
    COMMENT,
    MAX_TITLE_ROWS,
    SAMPLED_LINES,
    Row,
    column_kinds,
)
from nearword.runtime.errors import abridged

# The usual headings, as `column_key` writes them.
WORD_HEADING = re.compile(r"((key)?word|term|token|lemma|wordlist)s?[1-4a-d]?")
PAIR_HEADING = re.compile(
    r"source|target|src|tgt|translation|[ab]|(w|item)[12ab]|en|es|de|fr|it|pt|nl|ru|zh|ja|english"
    r"|spanish|german|french|italian|portuguese|dutch|russian|chinese|japanese|"
    + WORD_HEADING.pattern
)
ANALOGY_HEADING = re.compile(r"[a-d]|expected|answer|target|w[1-4]|" + WORD_HEADING.pattern)
RATING_HEADING = re.compile(r"simlex999|(human)?\(?mean\)?|score|sim(ilarity)?|rating|relatedness")
HEADINGS_BY_WORDS = {1: WORD_HEADING, 2: PAIR_HEADING, 4: ANALOGY_HEADING}
COLUMN_NUMBER = re.compile("[1-9][0-9]?")

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class SmallTable:
    """A table held in memory, which may have no header. `separator` is that of its file.

    `names` are the columns that the user chose. `headed` says that the first row is known to be a
    header, and `expects_header` that it is likely to be. `unit` is what a row's number counts: in
    a JSON list it is entries, and no header is guessed.
    """

    file: str
    rows: list[Row]
    names: Sequence[str] = ()
    headed: bool = False
    unit: str = "line"
    expects_header: bool = False
    separator: str | None = None

    def below_title(self, rows: Sequence[Row]) -> "SmallTable":
        """The table among these rows, trimmed and none empty. The rows above it are reported."""
        headings = headings_among(self.names)
        start = 0 if self.headed else find_start(rows[:SAMPLED_LINES], headings)
        report_title(self.file, rows[:start])
        filled = [row.trimmed() for row in rows[start:] if row.filled]
        return replace(self, rows=filled, headed=self.headed or bool(headings))

    def places(self, names: Sequence[str]) -> list[int]:
        """The places of columns that are given by heading, or all by number from 1."""
        if headings_among(names):
            return [find_column(self.file, self.rows[0].cells, name) for name in names]
        return [int(name) - 1 for name in names]

    def has_header(self, words: Sequence[int]) -> bool:
        """Whether the first row is a header, given the places of the columns of words.

        It is if it has text above the columns of numbers. In a table without numbers, it is if
        its words are all usual headings, or if it names languages by their codes.
        """
        if self.headed or self.unit != "line":
            return self.headed
        if self.expects_header:
            return True
        first = self.rows[0]
        numeric = [at for at in column_kinds(self.rows)[1] if at not in words and first.cell(at)]
        if numeric:
            return _labels_numbers(first, numeric)
        usual = HEADINGS_BY_WORDS[len(words)]
        cells = [first.cell(at) for at in words]
        # In a wider table of languages, one usual heading or two-letter codes are enough.
        wider = len(words) == 2 < len(first.cells)
        codes = all(len(cell) == 2 and cell.isalpha() for cell in cells)
        languages = wider and (codes or any(is_heading(c, usual) for c in first.cells))
        return len(self.rows) > 1 and (all(is_heading(cell, usual) for cell in cells) or languages)

    def body(self, words: Sequence[int]) -> list[Row]:
        """The rows of data. A first row that is only guessed to be a header is reported."""
        if not self.has_header(words):
            return self.rows
        first, numbers = self.rows[0], set(column_kinds(self.rows)[1]) - set(words)
        if not self.headed:
            # Usual headings above numbers leave no doubt. Any other header could be an entry.
            message = f"{self.file}: took {_quoted(first)} for a header."
            if numbers and _has_usual_heading(first):
                log.info(message)
            else:
                log.warning(f"{message} If it is an entry, put a header above it.")
        # Joined files repeat the header. Among words alone, a repeat is likelier to be an entry.
        return [row for row in self.rows[1:] if not numbers or row.cells != first.cells]


def find_start(rows: Sequence[Row], names: Sequence[str] = ()) -> int:
    """The place of a table's first row, below any title, notes and empty rows.

    It is the first row that has the columns `names` and is as wide as the rows below it.
    """
    filled = [row.filled for row in rows if row.filled]
    if not filled:
        return 0
    usual, possible = median_low(filled), set(_possible_starts(rows))
    widths_below = Counter(len(row.cells) for row in rows if row.filled)
    likelihood: dict[int, tuple[bool, bool, int]] = {}
    for above, at in enumerate(at for at, row in enumerate(rows) if row.filled):
        row, width, below = rows[at], len(rows[at].cells), len(filled) - above - 1
        widths_below[width] -= 1
        if at in possible or (row.filled == usual == 1 and above <= MAX_TITLE_ROWS):
            several = row.filled > 1 and above <= max(MAX_TITLE_ROWS, below)
            # Some programs end each row, but not the header, with a separator.
            fits = 2 * (widths_below[width] + widths_below[width + 1]) > below
            # A spreadsheet pads a title to the table's width with empty cells.
            full = 2 * row.filled >= usual
            likelihood[at] = several and fits and full, several and usual > 1, -at
    matching = [at for at in likelihood if names and has_columns(rows[at].cells, names)]
    start = max(matching or likelihood, key=likelihood.__getitem__)
    return start if matching else _below_wide_title(rows, start)


def numbered_header(file: str, rows: Sequence[Row], column: str) -> bool:
    """Whether the first row is a header, when the column of text was chosen by a number.

    The number may be a heading, or a place in a table with or without a header. It is a heading
    only above text, or in a row that is plainly a header. What could be otherwise is reported.
    """
    first, *below = [row for row in rows if row.filled]
    numeric = column_kinds([first, *below])[1]
    labels = [at for at in numeric if first.cell(at) and first.cell(at) != column]
    counted = [cell for cell in first.cells if cell]  # pandas heads columns 0, 1, 2.
    plain = _labels_numbers(first, labels) or counted == [str(n) for n in range(len(counted))]
    place = int(column) - 1
    if column in first.cells and (plain or first.cells.index(column) not in numeric):
        if not plain or (first.cells.index(column) != place and 0 <= place < len(first.cells)):
            log.warning(
                f"{file}: took {_quoted(first)} for a header, and read the column headed {column}. "
                "If the table has no header, add one, or train with `no_header=True`."
            )
        return True
    above_prose = below and all(" " in row.cell(place) for row in below if row.cell(place))
    named = all(COLUMN_NAME.fullmatch(cell) and " " not in cell for cell in counted)
    heading = first.cell(place).isdecimal() or COLUMN_NAME.fullmatch(first.cell(place))
    if heading and (plain or (above_prose and named)):
        log.warning(
            f"{file}: took {_quoted(first)} for a header. If it is data, put a header above it, "
            "or train with `no_header=True`."
        )
        return True
    return False


def report_title(file: str, rows: Sequence[Row]) -> None:
    """Warn that these rows above a table were left out."""
    if title := [row for row in rows if row.filled and not COMMENT.match(row.cells[0])]:
        log.warning(f"{file}: took {abridged(list(map(_quoted, title)), 3)} for a title.")


def headings_among(names: Sequence[str]) -> Sequence[str]:
    """The names of chosen columns, unless they are all column numbers."""
    return () if all(map(COLUMN_NUMBER.fullmatch, names)) else names


def is_heading(cell: str, usual: re.Pattern[str]) -> bool:
    return bool(usual.fullmatch(column_key(cell)))


def _possible_starts(rows: Sequence[Row]) -> Iterator[int]:
    """The rows that only a title or notes can precede, so that data is not taken for a header."""
    fullest, after_gap = 0, False
    for at, row in enumerate(rows):
        filled = row.filled
        if filled and (filled > fullest or fullest == 1 or after_gap or _heads_numbers(rows, at)):
            yield at
        fullest, after_gap = max(fullest, filled), not filled and fullest <= 2


def _heads_numbers(rows: Sequence[Row], at: int) -> bool:
    """Whether a row near the top has only text, above a column of numbers."""
    if at > MAX_TITLE_ROWS or any(cell[:1].isdigit() for cell in rows[at].cells):
        return False
    return _labels_numbers(rows[at], column_kinds([row for row in rows[at:] if row.filled])[1])


def _labels_numbers(row: Row, numeric: Sequence[int]) -> bool:
    """Whether a row has headings in these columns, rather than numbers or missing values."""
    cells = [row.cell(at) for at in numeric]
    texts = [cell for cell in cells if number(cell) is None]
    labelled = not all(map(MISSING_VALUE.fullmatch, texts))
    # Columns of raters or years may be headed by numbers.
    return labelled and (len(texts) == len(cells) or _has_usual_heading(row))


def _below_wide_title(rows: Sequence[Row], start: int) -> int:
    """Move past a title that is as wide as the table, where a header below it shows what it is."""
    if _has_usual_heading(rows[start]):
        return start
    places = [at for at in range(start, len(rows)) if rows[at].filled]
    for count, at in enumerate(places[1 : MAX_TITLE_ROWS + 1], 1):
        row, above = rows[at], [rows[place] for place in places[:count]]
        usual, fuller = _has_usual_heading(row), all(row.filled > other.filled for other in above)
        numeric = column_kinds([rows[below] for below in places[count:]])[1]
        textual = all(number(other.cell(column)) is None for other in above for column in numeric)
        set_apart = " " in rows[start].cell(0) and not rows[at - 1].filled
        heads_analogies = sum(is_heading(cell, ANALOGY_HEADING) for cell in row.cells) == 4
        if (usual or fuller) and textual and _labels_numbers(row, numeric):
            return at
        if (usual and set_apart) or (heads_analogies and above[0].filled != 4):
            return at
    return start


def _has_usual_heading(row: Row) -> bool:
    return any(is_heading(c, WORD_HEADING) or is_heading(c, RATING_HEADING) for c in row.cells)


def _quoted(row: Row) -> str:
    return f"line {row.line:,} ({list_columns(row.cells)})"
