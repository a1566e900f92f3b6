"""Which separator a delimited file uses, and which of its first lines is the header."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nearword.files.columns import has_columns

SEPARATORS = ",\t;|"
# A table of one column has no separator, so a comma in it is text.
NO_SEPARATOR = "\x1f"
MOST_TITLE_ROWS = 3

# The cells, and the line on which they end.
Row = tuple[list[str], int]


@dataclass(frozen=True)
class Header:
    """`lines` counts the header's own and all above it. `fit` is the share of rows as wide."""

    columns: list[str]
    separator: str
    lines: int
    fit: float

    @property
    def named(self) -> int:
        return sum(map(bool, self.columns))

    @property
    def width(self) -> int:
        """Up to the last column that has a name."""
        return max(at for at, column in enumerate(self.columns, 1) if column)


def find_header(lines: Sequence[str], needs: Sequence[str]) -> Header | None:
    """The likeliest header among those with the columns needed, or else among all."""
    candidates = [
        header
        for separator in SEPARATORS
        for rows in (_rows(lines, separator), _rows_by_line(lines, separator))
        for header in _candidates(list(rows), separator)
    ]
    matching = [header for header in candidates if has_columns(header.columns, needs)]
    best = max(matching or candidates, key=_likelihood, default=None)
    if best is None or len(best.columns) > 1:
        return best
    return Header(best.columns, NO_SEPARATOR, best.lines, best.fit)


def _likelihood(header: Header) -> tuple[bool, int, int]:
    # A spreadsheet pads a title to the table's width with empty cells.
    mostly_named = header.named > 1 and 2 * header.named >= len(header.columns)
    return mostly_named and header.fit > 0.5, -header.lines, header.named


def _rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (([cell.strip() for cell in row], reader.line_num) for row in reader)


def _rows_by_line(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """As they would be if a stray quote could not reach past its line."""
    for number, line in enumerate(lines, 1):
        yield next(_rows([line], separator))[0], number


def _candidates(rows: list[Row], separator: str) -> Iterator[Header]:
    """Rows that only a title or notes can precede: a row of data is never taken for a header."""
    below = Counter(len(cells) for cells, _ in rows if any(cells))
    fullest, after_gap = 0, False
    for at, (cells, line) in enumerate(rows):
        filled = sum(map(bool, cells))
        if filled:
            below[len(cells)] -= 1
            if filled > fullest or fullest == 1 or after_gap or _heads_numbers(rows, at):
                # Some programs end each row, but not the header, with a separator.
                alike = below[len(cells)] + below[len(cells) + 1]
                fit = alike / below.total() if below.total() else float(not fullest)
                yield Header(cells, separator, line, fit)
        fullest, after_gap = max(fullest, filled), not filled and fullest <= 2


def _heads_numbers(rows: list[Row], at: int) -> bool:
    """Words above a column of numbers are a header, even under a title that is as wide."""
    if at > MOST_TITLE_ROWS or not all(cell[:1].isalpha() for cell in rows[at][0]):
        return False
    body = [cells for cells, _ in rows[at + 1 :] if len(cells) == len(rows[at][0]) and any(cells)]
    return any(all(cell[:1].isdigit() for cell in column) for column in zip(*body, strict=True))
