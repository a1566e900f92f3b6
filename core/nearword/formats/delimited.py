"""Reading vectors from delimited text, as R, pandas and the Embedding Projector write it.

Unlike other tables these may have no header or one that is a cell short, spaces may separate their
cells, and a word keeps the spaces around it.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high

import numpy as np

from nearword.files import Source
from nearword.files.columns import FORMULA_STARTS
from nearword.files.header import WORD_HEADING, is_heading, report_title
from nearword.files.numbers import COMMA, POINT, decimal_mark, number, read_numbers
from nearword.files.rows import BLANKS, COMMENT, SEPARATORS, Dialect, Row
from nearword.formats.collecting import BATCH_BYTES, VectorBatch
from nearword.formats.table_columns import LIST_MARKS, VectorColumns, choose_columns, count_values
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile

# In order of preference. `cat 0,1` is likelier to have a decimal comma than to be two cells.
DIALECTS = [Dialect(separator, words=True) for separator in ("\t", ";", BLANKS, *SEPARATORS[2:])]
SAMPLED_ROWS = 50
BARE_INTEGERS = re.compile(r"[\de-]+( -?\d+)+")
QUOTED_START = re.compile(r'\s*".*"[ \t]')
# The header of nearword's own CSV, in which an apostrophe keeps a word from being a formula.
OWN_HEADER = ("word", "dim.1")


@dataclass(frozen=True)
class DelimitedVectors:
    """The layout of a delimited table of vectors, whose rows start on `line`."""

    dialect: Dialect
    line: int
    header: list[str] | None
    columns: VectorColumns
    padded: bool
    decimal_mark: str

    def read(self, source: Source, encoding: str, most: int) -> Iterator[VectorBatch]:
        """Read at most `most` rows. If the table has no words, the batches have none."""
        with source.open_text(encoding=encoding) as text:
            rows = _filled_rows(self.dialect, islice(text, self.line - 1, None), self.line)
            body = islice(filter(self._is_vector, rows), most)
            size, dim = 1, None
            while batch := list(islice(body, size)):
                vectors = self._vectors(batch, source.name, dim)
                dim = vectors.shape[1]
                size = max(1, BATCH_BYTES // (64 * dim))
                yield VectorBatch(self._words(batch), vectors, [row.line for row in batch])

    def _is_vector(self, row: Row) -> bool:
        """Whether a row is neither a comment nor the header again, as joined files repeat it."""
        note = len(row.cells) != self.dialect.width and COMMENT.match(row.cells[0])
        return not note and row.cells != self.header

    def _words(self, rows: list[Row]) -> list[str]:
        if self.columns.word is None:
            return []
        words = [row.cells[self.columns.word] for row in rows]
        if self.header and tuple(self.header[:2]) == OWN_HEADER:
            return [word.removeprefix("'") if looks_like_formula(word) else word for word in words]
        return [word.strip() for word in words] if self.padded else words

    def _vectors(self, rows: list[Row], name: str, dim: int | None) -> Floats:
        try:
            return self._parse(rows, dim)
        except ValueError:
            for row in rows:
                try:
                    self._parse([row], dim)
                except ValueError:
                    raise InvalidFile(
                        f"{name}, line {row.line:,}: {self._fault(row)}. Mend or remove the line."
                    ) from None
            raise

    def _parse(self, rows: list[Row], dim: int | None) -> Floats:
        if any(len(row.cells) != self.dialect.width for row in rows):
            raise ValueError
        texts = [" ".join(self._values(row)) for row in rows]
        if not all(map(str.strip, texts)):
            raise ValueError
        vectors = np.loadtxt(
            list(map(self._with_points, rows, texts)), "f4", comments=None, ndmin=2
        )
        expected = dim if self.columns.in_one_cell else len(self.columns.values)
        if expected not in (None, vectors.shape[1]):
            raise ValueError
        return vectors

    def _with_points(self, row: Row, text: str) -> str:
        """A row's values, which are joined in `text`, as numpy reads them."""
        if (COMMA if self.decimal_mark == POINT else POINT) not in text and text.isascii():
            return text.replace(",", ".")
        return " ".join(str(number(cell.strip(), self.decimal_mark)) for cell in self._values(row))

    def _values(self, row: Row) -> list[str]:
        if self.columns.in_one_cell:
            return row.cells[self.columns.values[0]].translate(LIST_MARKS).split()
        return [row.cells[at] for at in self.columns.values]

    def _fault(self, row: Row) -> str:
        if len(row.cells) != self.dialect.width:
            return (
                f"it has {len(row.cells)} cells where the other rows have {self.dialect.width}. "
                f"The file is truncated, or a word with {self.dialect.separator!r} lacks quotes"
            )
        for value in self._values(row):
            if number(value.strip()) is None:
                return f"{value[:40]!r} is not a number" if value.strip() else "a value is missing"
        return "its vector is not as long as the first"


def looks_like_formula(word: str) -> bool:
    """Whether nearword's CSV has an apostrophe before this word, so that it stays text."""
    return word.lstrip("'").startswith(FORMULA_STARTS)


def find_delimited(name: str, lines: list[str], *, has_word_list: bool) -> DelimitedVectors | None:
    """The layout of the table that starts with these lines. None for GloVe's text or prose."""
    dialect = max(DIALECTS, key=lambda dialect: _usual_values(dialect, lines))
    if not (usual := _usual_values(dialect, lines)):
        return None
    quoted = all(
        QUOTED_START.match(line) for line in lines[1:SAMPLED_ROWS] or lines if line.strip()
    )
    rows = list(islice(_filled_rows(replace(dialect, backslashes=quoted), lines), SAMPLED_ROWS))
    start = next((at for at, row in enumerate(rows) if 2 * _values_in(row) > usual), None)
    if start is None:
        return None
    start += _numbers_the_columns(rows[start : start + 2], name, dialect.separator)
    width = Counter(len(row.cells) for row in rows[start:]).most_common(1)[0][0]
    header = rows[start - 1].cells if start else None
    if header is not None and not _is_header(header, width):
        header = None
    body = [row.cells for row in rows[start:] if len(row.cells) == width and row.cells != header]
    if width > 2 * usual + 1 and (header is None or dialect.separator == BLANKS):
        return None  # Prose, or a table of texts, with a number here and there.
    if dialect.separator in (BLANKS, "\t") and not (header or quoted):
        worded = not all(count_values(cells[0]) for cells in body)
        # GloVe's reader knows that format's oddities, such as spaces in words and codes as words.
        if (worded and all(map(count_values, body[0][1:]))) or not (worded or has_word_list):
            return None
    report_title(name, rows[: start - (header is not None)])
    # R's write.table has no heading for the row names.
    short = header is not None and len(header) < width
    headings = header and [cell.strip() for cell in header]
    if headings and short:
        words_last = count_values(body[0][0]) and not count_values(body[0][-1])
        headings.insert(len(headings) if words_last else 0, "")
    columns = choose_columns(name, headings, body, has_word_list=has_word_list)
    padded = any(cells[at] != cells[at].strip() for cells in body for at in columns.values)
    values = [cells[at].strip() for cells in body for at in columns.values]
    if not (mark := decimal_mark(values, dialect.separator)):
        mark, doubt = COMMA, read_numbers(values, name, guess=COMMA).doubt
        logging.getLogger("nearword").warning(doubt)
    dialect = replace(dialect, width=width, backslashes=quoted or short)
    return DelimitedVectors(dialect, rows[start].line, header, columns, padded, mark)


def _filled_rows(dialect: Dialect, lines: Iterable[str], first: int = 1) -> Iterator[Row]:
    rows = (row.trimmed(dialect.width or 0) for row in dialect.rows(lines, first))
    return (row for row in rows if any(map(str.strip, row.cells)))


def _usual_values(dialect: Dialect, lines: list[str]) -> int:
    """How many cells of numbers most rows have, if they are split in this way."""
    return median_high([_values_in(row) for row in islice(_filled_rows(dialect, lines), 15)] or [0])


def _values_in(row: Row) -> int:
    """How many values a row holds. A list counts in full, unless it may be several cells."""
    if len(row.cells) == 1:
        return min(1, count_values(row.cells[0]))
    # Split at its decimal commas, `0,1 0,2` would hold the list `1 0`.
    return sum(count_values(cell) for cell in row.cells if not BARE_INTEGERS.fullmatch(cell))


def _is_header(cells: list[str], width: int) -> bool:
    """Whether the row above the first vector heads its columns, and is no title."""
    named = sum(bool(cell.strip()) for cell in cells)
    return width - len(cells) in (0, 1) and 2 * named >= width and not cells[0].startswith("# ")


def _numbers_the_columns(rows: list[Row], name: str, separator: str) -> bool:
    """Whether the first of two rows is a header such as pandas' `,0,1,2`, and not a vector."""
    if len(rows) < 2:
        return False
    cells = [cell.strip() for cell in rows[0].cells]
    numbers = [cell for cell in cells if count_values(cell)]
    counting = [str(count) for count in range(len(numbers) + 1)]
    if numbers not in (counting[:-1], counting[1:]):
        return False
    if separator != BLANKS and any(not cell or is_heading(cell, WORD_HEADING) for cell in cells):
        return True
    fractions = any(re.search(r"\d[.,]\d", cell) for cell in rows[1].cells)
    if guess := len(numbers) == len(cells) < len(rows[1].cells) or (len(numbers) > 2 and fractions):
        logging.getLogger("nearword").warning(f"{name}: took its first row for a header.")
    return guess
