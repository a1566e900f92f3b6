"""Which separator a delimited file uses, and which of its first lines is the header."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nearword.files.columns import has_columns

SEPARATORS = ",\t;|"
# A table of one column has no separator, so a comma in it is text.
NO_SEPARATOR = "\x1f"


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
    candidates = [header for mark in SEPARATORS for header in _candidates(lines, mark)]
    matching = [header for header in candidates if has_columns(header.columns, needs)]
    best = max(matching or candidates, key=_likelihood, default=None)
    if best is None or len(best.columns) > 1:
        return best
    return Header(best.columns, NO_SEPARATOR, best.lines, best.fit)


def _likelihood(header: Header) -> tuple[bool, int, int]:
    # A spreadsheet pads a title to the table's width with empty cells.
    mostly_named = header.named > 1 and 2 * header.named >= len(header.columns)
    return mostly_named and header.fit > 0.5, -header.lines, header.named


def _candidates(lines: Sequence[str], separator: str) -> Iterator[Header]:
    """Rows that only a title or notes can precede: a row of data is never taken for a header."""
    reader = csv.reader(lines, delimiter=separator)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    below = Counter(len(cells) for cells, _ in rows if any(cells))
    fullest, after_gap = 0, False
    for cells, line in rows:
        filled = sum(map(bool, cells))
        if filled:
            below[len(cells)] -= 1
            if filled > fullest or fullest == 1 or after_gap:
                # Some programs end each row, but not the header, with a separator.
                alike = below[len(cells)] + below[len(cells) + 1]
                fit = alike / below.total() if below.total() else float(not fullest)
                yield Header(cells, separator, line, fit)
        fullest, after_gap = max(fullest, filled), not filled and fullest <= 2
