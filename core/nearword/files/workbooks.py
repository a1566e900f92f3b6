"""Workbooks. A sheet becomes tab-separated text, so that it is read as any other table is."""

import codecs
import csv
import io
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from nearword.files.columns import column_key, has_columns
from nearword.files.delimited import DelimitedTable
from nearword.files.sheets import Sheet, check_cells, read_sheets
from nearword.files.source import Source
from nearword.runtime.errors import InvalidFile, abridged

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
HEAD_ROWS = 50
# Empty columns beyond this one are left out. Those before it keep the others' numbers.
NUMBERED_COLUMNS = 100

log = logging.getLogger("nearword")


class WorkbookTable:
    """A `Table` over every sheet that has the columns needed, or over the one named `sheet`."""

    def __init__(
        self, source: Source, needs: Sequence[str], header: bool | None, sheet: str | None
    ) -> None:
        found = read_sheets(source)
        if sheet is not None:
            if sheet not in found:
                raise InvalidFile(
                    f"{source.name} has no sheet {sheet!r}. It has {abridged([*found])}.", "sheet"
                )
            found = {sheet: found[sheet]}
        fitting = _with_columns(found, needs) if header is not False else []
        self.sheets = fitting or [*found][:1] or [""]
        self._tables = [
            DelimitedTable(_delimited(source, found.get(title, {})), needs, {}, header)
            for title in self.sheets
        ]
        first, *others = (table.columns for table in self._tables)
        self.columns = [name for name in first if all(has_columns(o, [name]) for o in others)]
        if others:
            log.info(f"{source.name}: read the sheets {abridged(self.sheets)}; `sheet` names one.")
        # A sheet with none of the columns holds something else. With some, it may hold rows.
        partly = _with_columns(found, needs[:1]) if fitting else found
        if left := [title for title in partly if title not in self.sheets]:
            _warn_of_others(source, self.sheets, left)

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        for table in self._tables:
            yield from table.rows(columns)


def as_delimited(source: Source) -> Source:
    """Convert a workbook's first sheet to TSV. Other files pass unchanged."""
    if source.suffix not in WORKBOOK_SUFFIXES:
        return source
    sheets = read_sheets(source)
    title, *others = [*sheets] or [""]
    if others:
        _warn_of_others(source, [title], others)
    return _delimited(source, sheets.get(title, {}))


def _warn_of_others(source: Source, read: list[str], others: list[str]) -> None:
    log.warning(
        f"{source.name}: read the sheet {abridged(read)} and not {abridged(others)}. "
        "To read another, move it to the front or save it as a file of its own."
    )


def _with_columns(sheets: dict[str, Sheet], needs: Sequence[str]) -> list[str]:
    """The titles of the sheets that have a header with these columns.

    A sheet that describes the columns names them too, so a row below the first is a header only if
    it is much like that of the longest sheet.
    """
    headers: dict[str, tuple[int, set[str]]] = {}
    for title, sheet in sheets.items():
        for place, cells in enumerate(islice(sheet.values(), HEAD_ROWS)):
            if needs and has_columns([*cells.values()], needs):
                headers.setdefault(title, (place, set(map(column_key, cells.values()))))
    if not headers:
        return []
    _, usual = headers[max(headers, key=lambda title: len(sheets[title]))]
    return [
        t
        for t, (place, names) in headers.items()
        if not place or 2 * len(names & usual) > len(names)
    ]


def _delimited(source: Source, sheet: Sheet) -> Source:
    used = {at for cells in sheet.values() for at in cells}
    last_numbered = max((at for at in used if at < NUMBERED_COLUMNS), default=-1)
    columns = sorted(used.union(range(last_numbered)))
    check_cells(source, len(sheet) * len(columns))
    text, written = io.StringIO(), 0
    writer = csv.writer(text, "excel-tab")
    for number, cells in sheet.items():
        text.write("\n" * (number - written))
        writer.writerow([cells.get(at, "") for at in columns])
        written = number + 1
    # With the mark it is UTF-8, whatever `encoding` says of the run's other files.
    content = codecs.BOM_UTF8 + text.getvalue().encode(errors="replace")
    return Source(source.name, partial(io.BytesIO, content), len(content), source.listed)
