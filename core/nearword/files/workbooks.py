"""Excel workbooks. A sheet becomes tab-separated text, so that it is read as any other table is."""

import codecs
import csv
import io
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from functools import partial
from typing import Any

from nearword.files.columns import cell_text, has_columns
from nearword.files.source import Source
from nearword.runtime.errors import InvalidFile, abridged

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
HEAD_ROWS = 50
BREAKS = re.compile(r"(?:[\t\r\n]|_x000D_)+")

Sheet = list[list[str]]


def as_delimited(source: Source, needs: Sequence[str] = ()) -> Source:
    """Convert a workbook's first sheet with the columns needed to TSV. Others pass unchanged."""
    if source.suffix not in WORKBOOK_SUFFIXES:
        return source
    sheets = _filled_sheets(source)
    fitting = [
        title
        for title, rows in sheets.items()
        if any(has_columns(row, needs) for row in rows[:HEAD_ROWS])
    ]
    title, *others = fitting or [*sheets] or [""]
    if others:
        logging.getLogger("nearword").warning(
            f"{source.name}: read the sheet {title} and not {abridged(others)}. "
            "To read another, move it to the front or save it as a file of its own."
        )
    content = _tab_separated(sheets.get(title, []))
    return Source(source.name, partial(io.BytesIO, content), len(content), source.listed)


def _filled_sheets(source: Source) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    # openpyxl warns of styles and extensions that it does not know, which hold no values.
    with source.open() as stream, warnings.catch_warnings(action="ignore"):
        try:
            book = load_workbook(stream, read_only=True, data_only=True)
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = {sheet.title: list(_rows(sheet, source.name)) for sheet in shown}
        except Exception as error:  # openpyxl lets zip's, XML's and its own errors through.
            raise InvalidFile(
                f"{source.name} cannot be read as an Excel workbook ({error}). Save it again, "
                "without a password, or as CSV."
            ) from error
    return {title: rows for title, rows in sheets.items() if any(rows)}


def _rows(sheet: Any, name: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record the wrong size, which would cut the sheet.
    for values in sheet.iter_rows(values_only=True):
        cells = [BREAKS.sub(" ", cell_text(_date_if_midnight(value), name, "")) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _date_if_midnight(value: object) -> object:
    """A date in place of the midnight that Excel stores for it."""
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _tab_separated(rows: Sheet) -> bytes:
    text, width = io.StringIO(), max(map(len, rows), default=0)
    csv.writer(text, "excel-tab").writerows(row + [""] * (width - len(row)) for row in rows)
    # With the mark it is UTF-8, whatever `encoding` says of the run's other files.
    return codecs.BOM_UTF8 + text.getvalue().encode(errors="replace")
