"""What goes to stdout: a result as aligned text, as CSV, or as the JSON that its route returns."""

import csv
import json
import logging
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from nearword import InvalidRequest
from nearword.files.finding import some
from nearword_app.cli.terminal import printable

Cell = str | int | float | bool | None
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
UNKNOWN_WORDS = {
    "missing": "Not in the vocabulary",
    "composed": "Not in the vocabulary, so composed from spelling",
}


def show(
    result: Any,
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    as_json: bool,
    as_csv: bool,
    remarks: Iterable[str] = (),
) -> None:
    """`remarks` follow the text table. They are left out of CSV, which holds the table alone."""
    if as_json and as_csv:
        raise InvalidRequest("Give --json or --csv, not both.")
    if as_json:
        print(json.dumps(asdict(result), indent=2, ensure_ascii=False))
    elif as_csv:
        writer = csv.writer(sys.stdout)
        writer.writerows([map(_spreadsheet_cell, row) for row in [header, *rows]])
    else:
        print_table(header, rows)
        for remark in remarks:
            print(printable(remark))
    for field, warning in UNKNOWN_WORDS.items():
        if words := getattr(result, field, None):
            logging.getLogger("nearword").warning("%s: %s", warning, some(words, 20))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Numbers line up on the right. A column with nothing in it is left out."""
    from rich.cells import cell_len

    columns = []
    for title, *cells in zip(header, *rows, strict=True):
        if cells and all(cell is None for cell in cells):
            continue
        texts = [printable(title), *map(_text, cells)]
        width = max(map(cell_len, texts))
        numeric = all(not isinstance(cell, str | bool) for cell in cells)
        gaps = [(text, " " * (width - cell_len(text))) for text in texts]
        columns.append([gap + text if numeric else text + gap for text, gap in gaps])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def _text(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return "yes" if cell else "no"
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:.4f}"
    return printable(cell)


def _spreadsheet_cell(cell: Cell) -> Cell:
    """A leading apostrophe keeps a word such as `=sum` from running as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
