"""Years and dates as people write them, grouped into decades or other periods."""

import re

from nearword.runtime.errors import InvalidFile

# A time of day, whose fraction of a second or zone could pass for a year.
TIME = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?(GMT|UTC)?([+-]\d{4})?")
# Tried in turn: a compact date, a bare year, and four digits anywhere.
YEARS = (
    re.compile(r"\A(\d{4})[01]\d[0-3]\d(?!\d)"),
    re.compile(r"\A\d{1,4}\Z"),
    re.compile(r"(?<!\d)\d{4}(?!\d)"),
)


def period_of(value: str, years: int, column: str) -> str:
    """`1850-1859` for `3 May 1853` and 10 years. It is empty for a value such as `undated`."""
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
