"""Numbers as people write them. What `1,523` means is decided by its whole column."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nearword.runtime.errors import InvalidFile

POINT, COMMA = ".", ","
# With a decimal point. Groups of two digits are India's.
NUMBER = re.compile(
    r"[-+]?((\d+|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?",
    re.ASCII,
)
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
WHOLE = re.compile(r"[-+]?\d+", re.ASCII)
BRACKETED = re.compile(r"\A\(([^()]+)\)\Z")
UNIT = re.compile(r"\A[$€£¥₹]\s?|(?<=\A[-+])[$€£¥₹]|\s?[$€£¥₹%]\Z")
# How R, pandas, Stata, spreadsheets and databases write a missing value.
MISSING_VALUE = re.compile(r"nan?|n/a|null|none|[-+]?inf|#[a-z/0]+[!?]?|[-.?]|", re.IGNORECASE)
TYPESET = {"\u2212": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"}
TYPESET |= {chr(ord(mark) + 0xFEE0): mark for mark in "0123456789+-"}  # Full width.
AS_POINT = {
    POINT: str.maketrans(TYPESET | {"\uff0e": "."}),
    COMMA: str.maketrans(TYPESET | {",": ".", ".": ","}),
}
NO_GROUPS = str.maketrans("", "", ", '")
# Programs separate cells with semicolons where the comma is the decimal mark.
MARK_BY_SEPARATOR = {",": POINT, ";": COMMA}
MIN_GROUPED = 10


class Numbers(NamedTuple):
    """A column's numbers, with None for other cells. `doubt` says if their unit was a guess."""

    values: list[float | None]
    doubt: str | None = None


def read_numbers(
    cells: Sequence[str], column: str, separator: str | None = None, guess: str = POINT
) -> Numbers:
    """Read a column, whose numbers may have thousands separators, decimal commas and one unit.

    Where every number is like 1,523, the decimal mark changes only their scale, and `guess` is
    taken. Where an unknown mark would change their order, the column is refused.
    """
    cells = bare_numbers(cells)
    if mark := decimal_mark(cells, separator):
        return Numbers([number(cell, mark) for cell in cells])
    cell = next(cell for cell in cells if AMBIGUOUS.fullmatch(cell) and COMMA in cell)
    readings = f"{cell.replace(',', '')} or {cell.replace(',', '.')}"
    fault = f"{column} holds {cell}, and nothing shows whether that is {readings}."
    remedy = "Write its numbers without commas."
    if any(number(other) and COMMA not in other for other in cells):
        raise InvalidFile(f"{fault} {remedy}")
    taken = f"It was read as {number(cell, guess):g}, which affects only the unit."
    return Numbers([number(cell, guess) for cell in cells], f"{fault} {taken} {remedy}")


def bare_numbers(cells: Sequence[str]) -> list[str]:
    """A column without its unit, if it has just one, and with an accountant's (5) as -5."""
    cells = [BRACKETED.sub(r"-\1", cell) for cell in cells]
    units = {unit.strip() for cell in cells for unit in UNIT.findall(cell)}
    return [UNIT.sub("", cell) for cell in cells] if len(units) == 1 else cells


def decimal_mark(cells: Iterable[str], separator: str | None = None) -> str | None:
    """A column's decimal mark, or None if it matters and is unknown. `separator` is its file's."""
    distinct = set(cells)
    open_cells = set(filter(AMBIGUOUS.fullmatch, distinct))
    marked = (cell for cell in distinct - open_cells if POINT in cell or COMMA in cell)
    shown = {mark for cell in marked for mark in AS_POINT if _parse(cell, mark) is not None}
    if len(shown) == 1:
        return shown.pop()
    # Decimals would not all have three digits while other numbers, just below 1,000, have none.
    whole = set(filter(WHOLE.fullmatch, distinct))
    hundreds = sum(len(cell.lstrip("+-")) >= 3 for cell in whole)
    commas = sum(COMMA in cell for cell in open_cells)
    if not commas:
        return COMMA if open_cells and not shown and hundreds > 1 else POINT
    if not shown and (hundreds or (whole and commas >= MIN_GROUPED)):
        return POINT
    return MARK_BY_SEPARATOR.get(separator or "")


def number(cell: str, mark: str = POINT) -> float | None:
    """The number in a cell, or None. `mark` is the decimal mark where the cell allows either."""
    value = _parse(cell, mark)
    return _parse(cell, COMMA if mark == POINT else POINT) if value is None else value


def _parse(cell: str, mark: str) -> float | None:
    text = cell.translate(AS_POINT[mark])
    value = float(text.translate(NO_GROUPS)) if NUMBER.fullmatch(text) else math.inf
    return value if math.isfinite(value) else None
