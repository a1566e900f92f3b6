"""A metadata column's dates, the periods that they fall in, and the order of its values."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date

from nearword.runtime.errors import InvalidFile

# A time of day, whose fraction of a second or zone could pass for a year.
TIME = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?(GMT|UTC)?([+-]\d{4})?")
COMPACT_DATE = re.compile(r"\A(\d{4})[01]\d[0-3]\d(?!\d)")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
# Tried in turn: a compact date, a bare year, and four digits anywhere.
YEARS = (COMPACT_DATE, re.compile(r"\A\d{1,4}\Z"), YEAR)
# A year that is not part of a longer number, a compact date, or a date such as 3.5.1853.
DATE = re.compile(r"(?<![\d.])[12]\d{3}([01]\d[0-3]\d)?(?!\d|\.\d+\Z)|\d\.\d\d?\.[12]\d{3}")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
MONTH_NAME = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
FULL_YEAR = r"(?P<year>\d{4})(?!\d)"
# Dots are used only where the day comes first.
CLEAR_DATES = [
    re.compile(rf"{FULL_YEAR}[-/.](?P<month>\d\d?)[-/.]{DAY}(?!\d)"),
    re.compile(rf"{DAY}\. ?(?P<month>\d\d?)\. ?{FULL_YEAR}"),
    re.compile(rf"([a-z]+,? )?{DAY}[ -]{MONTH_NAME},?[ -]{FULL_YEAR}", re.IGNORECASE | re.ASCII),
    re.compile(rf"([a-z]+,? )?{MONTH_NAME} {DAY},? {FULL_YEAR}", re.IGNORECASE | re.ASCII),
]
DAY_FIRST = re.compile(rf"{DAY}[-/](?P<month>\d\d?)[-/]{FULL_YEAR}")
MONTH_FIRST = re.compile(rf"(?P<month>\d\d?)[-/]{DAY}[-/]{FULL_YEAR}")


def read_dates(values: Sequence[str], column: str, *, least: int = 1) -> list[date | None] | None:
    """A column's dates, with None for other values, or None if it has under `least` different ones.

    Whether 5/3/1993 has its day or its month first is decided by the whole column.
    """
    clear = [_date(value, CLEAR_DATES) for value in values]
    readings = [
        [known or _date(value, [order]) for known, value in zip(clear, values, strict=True)]
        for order in (DAY_FIRST, MONTH_FIRST)
    ]
    if all(len(set(dates) - {None}) < least for dates in readings):
        return None
    fitting = [
        dates
        for dates, others in (readings, readings[::-1])
        if all(own or not other for own, other in zip(dates, others, strict=True))
    ]
    if len(fitting) == 1 or readings[0] == readings[1]:
        return fitting[0]
    example = next(
        value for value, one, other in zip(values, *readings, strict=True) if one != other
    )
    fault = "none shows whether the day or the month" if fitting else "now the day, now the month"
    raise InvalidFile(
        f"{column} holds dates such as {example[:80]!r}, and {fault} comes first. Write them as "
        "1853-05-03, or use only their years, with `period=1`."
    )


def _date(value: str, patterns: Iterable[re.Pattern[str]]) -> date | None:
    for found in filter(None, (pattern.match(value) for pattern in patterns)):
        month = found["month"].lower()
        with suppress(ValueError):
            number = MONTHS.index(month) + 1 if month in MONTHS else int(month)
            return date(int(found["year"]), number, int(found["day"]))
    return None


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
    written = TIME.sub(" ", value).strip()
    found = next(filter(None, (pattern.findall(written) for pattern in YEARS)), [])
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
