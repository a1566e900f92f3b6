"""What commands print: a result as aligned text, as CSV, or as the JSON that its route returns."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Literal

from nearword.files.columns import FORMULA_STARTS
from nearword.questions.passages import Passage
from nearword.runtime.errors import abridged, respelled
from nearword.runtime.tabular import Columns, as_text, columns_of
from nearword.stats.intervals import Interval
from nearword_app.cli.terminal import log, printable, spelling

UNKNOWN_WORD_WARNINGS = {
    "missing": "Not in the vocabulary",
    "composed": "Not in the vocabulary, so composed from spelling",
}

# Controls that a terminal obeys, and halves of surrogate pairs, which UTF-8 cannot hold.
LEFT_RAW_BY_JSON = re.compile("[\x7f-\x9f\ud800-\udfff]")


Format = Literal["text", "json", "csv"]
Cell = str | int | float | bool | None


def show(
    result: Any, format: Format, remarks: Iterable[str] = (), table: Columns | None = None
) -> None:
    """Print an answer, and warn of its unknown words and of whatever else it warns of.

    `remarks` follow the text table. They are left out of CSV, which holds the table alone.
    """
    if format == "json":
        print_json(result)
    else:
        columns = _headed(columns_of(result) if table is None else table)
        rows = zip(*columns.values(), strict=True)
        if format == "csv":
            print_csv([list(columns), *rows])
        else:
            print_table(list(columns), rows)
            print_lines(respelled(remark, spelling) for remark in remarks)
    for field, warning in UNKNOWN_WORD_WARNINGS.items():
        if words := getattr(result, field, None):
            log.warning("%s: %s", warning, abridged(words, 20))
    for warning in getattr(result, "warnings", ()):
        log.warning("%s", warning)


def _headed(columns: Columns) -> Columns:
    """Columns under short headings, with lists as text. Every interval's level is 95%."""
    return {
        name if (short := name.removeprefix("interval_")) in columns else short: [
            cell if isinstance(cell, Cell) else as_text(cell, None) for cell in cells
        ]
        for name, cells in columns.items()
        if not name.endswith("interval_level") and name not in UNKNOWN_WORD_WARNINGS
    }


def table_of(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Columns:
    """Rows as the columns that `show` takes."""
    return {name: cells for name, *cells in zip(header, *rows, strict=True)}


def print_json(result: Any) -> None:
    text = json.dumps(asdict(result), indent=2, ensure_ascii=False)
    print(LEFT_RAW_BY_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_csv(rows: Iterable[Sequence[Cell]]) -> None:
    """Print rows for a spreadsheet. Only on a terminal are control characters escaped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")  # Or Windows would make \r\r\n of csv's \r\n.
    cells = [list(map(_spreadsheet_cell, row)) for row in rows]
    if sys.stdout.isatty():
        cells = [[printable(c) if isinstance(c, str) else c for c in row] for row in cells]
    csv.writer(sys.stdout).writerows(cells)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print aligned columns, with numbers on the right. An empty column is left out."""
    from rich.cells import cell_len

    columns = []
    for title, *cells in zip(header, *rows, strict=True):
        if cells and all(cell is None for cell in cells):
            continue
        texts = [printable(title), *map(_text_cell, cells)]
        width = max(map(cell_len, texts))
        numeric = all(not isinstance(cell, str | bool) for cell in cells)
        gaps = [(text, " " * (width - cell_len(text))) for text in texts]
        columns.append([gap + text if numeric else text + gap for text, gap in gaps])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def format_estimate(value: float | None, interval: Interval | None = None) -> str:
    """A number for a sentence, with its confidence interval if it has one."""
    if value is None:
        return "undefined"
    if interval is None:
        return f"{value:.4f}"
    bounds = f"{interval.level:.0%} interval {interval.low:.4f} to {interval.high:.4f}"
    return f"{value:.4f} ({bounds})"


def format_citation(passage: Passage) -> str:
    """A passage as an indented line, followed by its document and metadata."""
    source = [f"{name}: {value}" for name, value in passage.metadata.items() if value]
    return f"  {bracket_matches(passage)}  ({'; '.join([f'document {passage.document}', *source])})"


def bracket_matches(passage: Passage) -> str:
    """A passage's text with each matched word in square brackets, and … where it was cut."""
    text = passage.text
    for match in reversed(passage.matches):
        text = f"{text[: match.start]}[{text[match.start : match.end]}]{text[match.end :]}"
    return "…" * passage.cut_before + text + "…" * passage.cut_after


def format_pairs(pairs: Iterable[Sequence[str]]) -> str:
    """Word pairs as `she:he, her:his`."""
    return ", ".join(map(":".join, pairs))


def _text_cell(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return "yes" if cell else "no"
        case int():
            return f"{cell:,}"
        case float():
            return as_text(cell)
    return printable(cell)


def _spreadsheet_cell(cell: Cell) -> Cell:
    """A cell that a spreadsheet keeps as text: `=sum` gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
