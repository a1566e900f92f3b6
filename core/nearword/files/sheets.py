"""The filled cells of a workbook's visible sheets, from Excel's format or OpenDocument's.

Only filled cells are held, so a note in a far corner costs no more than any other cell.
"""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from nearword.files.archives import ARCHIVE_ALLOWANCE, check_expansion
from nearword.files.columns import cell_text
from nearword.files.source import Source
from nearword.runtime.errors import InvalidFile, NearwordError, TooLarge

BREAKS = re.compile(r"(?:[\t\r\n]|_x000D_)+")
# Counting the empty cells to the left of a filled one.
MAX_CELLS = 100_000_000
MAX_ROWS, MAX_COLUMNS = 1 << 24, 1 << 14
OFFICE, STYLE, TABLE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
TYPED_VALUES = [f"{OFFICE}{name}" for name in ("value", "date-value", "boolean-value")]

# Cells by their column, and rows by their number, both from 0.
Cells = dict[int, str]
Sheet = dict[int, Cells]


def read_sheets(source: Source) -> dict[str, Sheet]:
    """The visible sheets that hold anything, by title."""
    sheets: dict[str, Sheet] = {}
    is_excel, size = source.suffix != ".ods", 0
    # openpyxl warns of styles and extensions that it does not know, which hold no values.
    with source.open() as stream, warnings.catch_warnings(action="ignore"):
        try:
            archive = zipfile.ZipFile(stream)
            check_expansion(source, sum(i.file_size for i in archive.infolist()), ARCHIVE_ALLOWANCE)
            rows = _excel_rows(stream) if is_excel else _ods_rows(archive.open("content.xml"))
            for title, number, width, cells in rows:
                check_cells(source, size := size + width, number)
                if cells:
                    sheets.setdefault(title, {})[number] = cells
        except NearwordError:
            raise
        except Exception as error:  # openpyxl lets zip's, XML's and its own errors through.
            kind = "an Excel workbook" if is_excel else "an OpenDocument spreadsheet"
            raise InvalidFile(
                f"{source.name} cannot be read as {kind} ({error}). Save it again, "
                "without a password, or as CSV."
            ) from error
    return sheets


def check_cells(source: Source, cells: int, rows: int = 0) -> None:
    if cells > MAX_CELLS or rows > MAX_ROWS:
        raise TooLarge(
            f"{source.name} spreads over more than {MAX_CELLS:,} cells or {MAX_ROWS:,} rows. "
            "Delete those outside its table, or save the table as CSV."
        )


def _excel_rows(stream: IO[bytes]) -> Iterator[tuple[str, int, int, Cells]]:
    """Each row's sheet, number, width and filled cells."""
    from openpyxl import load_workbook

    for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Some programs record the wrong size, which would cut the sheet.
        for number, values in enumerate(sheet.iter_rows(values_only=True)):
            texts = [(at, _excel_text(v)) for at, v in enumerate(values) if v is not None]
            yield sheet.title, number, len(values), {at: text for at, text in texts if text}


def _excel_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():  # Excel stores a date as midnight.
        value = value.date()
    return BREAKS.sub(" ", cell_text(value, "", ""))


def _ods_rows(content: IO[bytes]) -> Iterator[tuple[str, int, int, Cells]]:
    """As `_excel_rows`. The format writes equal rows, and equal cells, once with their number."""
    hidden_styles, title, shown, number = set(), "", True, 0
    for event, element in iterparse(content, ("start", "end")):
        if event == "start":
            if element.tag == f"{TABLE}table":
                title, number = element.get(f"{TABLE}name", ""), 0
                shown = element.get(f"{TABLE}style-name") not in hidden_styles
        elif element.tag == f"{STYLE}style":
            if any(child.get(f"{TABLE}display") == "false" for child in element):
                hidden_styles.add(element.get(f"{STYLE}name"))
        elif element.tag == f"{TABLE}table-row":
            cells, repeats = (
                _ods_cells(element),
                int(element.get(f"{TABLE}number-rows-repeated", 1)),
            )
            if cells and shown:
                # A repeated text costs its whole length each time that it is written out.
                width = max(max(cells) + 1, sum(map(len, cells.values())) * (repeats > 1))
                yield from ((title, at, width, cells) for at in range(number, number + repeats))
            number += repeats
            element.clear()


def _ods_cells(row: Element) -> Cells:
    cells: Cells = {}
    at = 0
    for cell in row:
        repeats = int(cell.get(f"{TABLE}number-columns-repeated", 1))
        typed = next(filter(None, map(cell.get, TYPED_VALUES)), "").removesuffix("T00:00:00")
        # A comment's paragraphs are not the cell's own children.
        text = typed or " ".join(map(_ods_text, cell.iterfind(f"{TEXT}p")))
        if text := BREAKS.sub(" ", text).strip():
            if at + repeats > MAX_COLUMNS:
                raise ValueError(f"a row has over {MAX_COLUMNS:,} columns")
            cells |= dict.fromkeys(range(at, at + repeats), text)
        at += repeats
    return cells


def _ods_text(element: Element) -> str:
    if element.tag in (f"{TEXT}s", f"{TEXT}tab", f"{TEXT}line-break"):
        return " "
    return (element.text or "") + "".join(_ods_text(e) + (e.tail or "") for e in element)
