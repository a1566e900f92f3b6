"""The values of a metadata column as groups: dates as periods, and their order."""

import re
from collections.abc import Iterable

from nearword.runtime.errors import InvalidFile

# A time of day, whose fraction of a second or zone could pass for a year.
TIME = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?(GMT|UTC)?([+-]\d{4})?")
COMPACT_DATE = re.compile(r"\A(\d{4})[01]\d[0-3]\d(?!\d)")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
# Tried in turn: a compact date, a bare year, and four digits anywhere.
YEARS = (COMPACT_DATE, re.compile(r"\A\d{1,4}\Z"), YEAR)
# A year that is not part of a longer number, a compact date, or a date such as 3.5.1853.
DATE = re.compile(r"(?<![\d.])[12]\d{3}([01]\d[0-3]\d)?(?!\d|\.\d+\Z)|\d\.\d\d?\.[12]\d{3}")


def holds_years(values: Iterable[str]) -> bool:
    """Whether most of the values that have digits are years or dates."""
    dated = [bool(DATE.search(value)) for value in values if any(map(str.isdigit, value))]
    return 2 * sum(dated) > len(dated)


def period_of(value: str, years: int, column: str) -> str:
    """The period that a date falls in: `1850-1859` for `3 May 1853` and 10 years.

    It is empty for a value such as `undated`.
    """
    if not any(map(str.isdigit, value)):
        return ""
    date = TIME.sub(" ", value).strip()
    found = next(filter(None, (pattern.findall(date) for pattern in YEARS)), [])
    starts = {int(year) // years * years for year in found}
    if len(starts) != 1:
        fault = "falls in several periods" if starts else "has no year of four digits"
        raise InvalidFile(
            f"{column} holds {value[:80]!r}, which {fault}. Write it as 1853 or 1853-05-03, or "
            "leave it empty.",
            "period",
        )
    start = starts.pop()
    return str(start) if years == 1 else f"{start}-{start + years - 1}"


def natural_order(value: str) -> list[str]:
    """A sort key that orders numbers by size, so that week 9 comes before week 10."""
    parts = re.split(r"([0-9]+)", value.casefold())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return parts
