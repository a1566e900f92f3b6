"""Lists of words and of pairs, from text, CSV, TSV or JSON.

Where a file holds several columns or lists, `FILE#NAME` or `FILE#A,B` says which to read.
"""

import json
import logging
import re
from collections.abc import Sequence
from typing import Any

from nearword.files.cells import cell_text
from nearword.files.columns import column_key, find_column, list_columns
from nearword.files.finding import StrPath
from nearword.files.header import MOST_TITLE_ROWS
from nearword.files.rows import (
    Row,
    chosen_columns,
    column_kinds,
    find_selection,
    number,
    read_text,
    split_rows,
    tidy_row,
    without_title,
)
from nearword.files.source import Source
from nearword.files.tables import DELIMITED_SUFFIXES
from nearword.runtime.errors import InvalidFile

WORD_HEADING = re.compile(r"((key)?word|term|token|lemma|wordlist)s?[12ab]?")
PAIR_HEADING = re.compile(
    r"source|target|src|tgt|translation|[ab]|w[12]|en|es|de|fr|it|pt|nl|ru|zh|ja|english|spanish"
    r"|german|french|italian|portuguese|dutch|russian|chinese|japanese|" + WORD_HEADING.pattern
)
GUARDED_FORMULA = re.compile(r"\A'(?=[-=+@])")
JOINED_PAIR = re.compile(r"([^:/\s]+)[:/]([^:/\s]+)")
JSON_START = re.compile(r'\s*(\[\s*["\[{]|\{\s*")')

log = logging.getLogger("nearword")


def read_words(path: StrPath, *, encoding: str = "utf-8") -> list[str]:
    """In the file's order, each word once."""
    source, names = find_selection(path)
    return list(dict.fromkeys(word for (word,) in _read(source, names, 1, encoding)))


def read_pairs(
    path: StrPath, *, columns: Sequence[str] = (), encoding: str = "utf-8"
) -> list[tuple[str, str]]:
    """In the file's order, each pair once. `columns` names the two to read from a wider table."""
    source, names = find_selection(path)
    return list(dict.fromkeys((a, b) for a, b in _read(source, columns or names, 2, encoding)))


def read_named_lists(path: StrPath, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """A JSON object of lists, or a table with a list under each heading."""
    source, _ = find_selection(path)
    text = read_text(source, encoding)
    if isinstance(content := _json(source, text), dict):
        columns = {key: _first_cells(_json_rows(source.name, content[key])) for key in content}
    else:
        rows = without_title(split_rows(text, source.name, spaces=False))
        if content is not None or len(rows) < 2:
            raise InvalidFile(
                f"{source.name} holds no named lists. Give a JSON object of lists, or a table "
                "with one list under each heading."
            )
        columns = {key: [row.cell(at) for row in rows[1:]] for at, key in enumerate(rows[0].cells)}
    return {key: [*dict.fromkeys(filter(None, words))] for key, words in columns.items() if key}


def _read(source: Source, names: Sequence[str], width: int, encoding: str) -> list[list[str]]:
    text = read_text(source, encoding)
    if (content := _json(source, text)) is None:
        rows = _from_heading(without_title(split_rows(text, source.name, spaces=width > 1)))
        rows = [_as_typed(row, source, width) for row in rows]
    else:
        rows, names = _select_json(source.name, content, names, width)
    if width == len(rows) == 1 and not names and not column_kinds(rows)[1]:
        return [[word] for word in rows[0].cells if word]
    entries = _entries(source, rows, names, width, typed=content is None) if rows else []
    if not entries:
        raise InvalidFile(f"{source.name} holds no {_noun(width)}s. Write one on each line.")
    return entries


def _as_typed(row: Row, source: Source, width: int) -> Row:
    """Undo what `--csv` does to `=sum`, and part `she:he` as the command line does."""
    cells = row.cells
    if source.suffix == ".csv":
        cells = [GUARDED_FORMULA.sub("", cell) for cell in cells]
    if width == 2 and len(cells) == 1 and (pair := JOINED_PAIR.fullmatch(cells[0])):
        cells = list(pair.groups())
    return Row(row.line, cells)


def _from_heading(rows: list[Row]) -> list[Row]:
    """Drop a title that is as wide as the list, where a heading below it shows what it is."""
    for at, row in enumerate(rows[1 : MOST_TITLE_ROWS + 1], 1):
        if any(_is_heading(cell, 1) for cell in row.cells):
            set_apart = " " in rows[0].cell(0) and row.line > rows[at - 1].line + 1
            numeric = column_kinds(rows[at:])[1]
            labels = [above.cell(place) for above in rows[: at + 1] for place in numeric]
            if set_apart or (labels and all(cell and number(cell) is None for cell in labels)):
                return rows[at:]
    return rows


def _entries(
    source: Source, rows: list[Row], names: Sequence[str], width: int, *, typed: bool
) -> list[list[str]]:
    if names:
        if len(names) != width:
            raise InvalidFile(f"{source.name}: name {width} of its columns, not {len(names)}.")
        places, below = chosen_columns(source.name, rows, names)
        by_number = len(below) == len(rows) and (typed or not rows[0].line)
        rows = rows[1:] if by_number and _has_header(source, rows, places) else below
    else:
        places = _word_columns(source.name, rows, width)
        widest = max([*places, *(at for kind in column_kinds(rows) for at in kind)]) + 1
        if (typed or not rows[0].line) and _has_header(source, rows, places):
            widest, rows = max(widest, len(rows[0].cells)), rows[1:]
        for row in rows:
            if len(row.cells) > widest or 0 < sum(bool(row.cell(at)) for at in places) < width:
                raise InvalidFile(
                    f"{source.name}, {'line' if typed else 'entry'} {row.line:,}: expected one "
                    f"{_noun(width)}, but found {list_columns(row.cells)}. Mend or remove it."
                )
    return [entry for row in rows if all(entry := [row.cell(at) for at in places])]


def _word_columns(name: str, rows: list[Row], width: int) -> list[int]:
    words, numbers = column_kinds(rows)
    headed = [at for at, cell in enumerate(rows[0].cells) if _is_heading(cell, 1)]
    for places in (words, headed, words + numbers):
        if len(places) == width:
            return places
    if len(words) < width:
        raise InvalidFile(f"{name} holds no {_noun(width)}s. Write one on each line.")
    example = ",".join(rows[0].cell(at) or str(at + 1) for at in words[:width])
    raise InvalidFile(
        f"{name} has several columns of words, and begins: {list_columns(rows[0].cells)}. "
        f"Say which to read, by heading or by number, as in '{name}#{example}', "
        f"or write one {_noun(width)} on each line."
    )


def _has_header(source: Source, rows: list[Row], places: list[int]) -> bool:
    first = rows[0]
    numeric = [at for at in column_kinds(rows)[1] if at not in places and first.cell(at)]
    if numeric or not first.line:
        return not first.line or all(number(first.cell(at)) is None for at in numeric)
    cells = [first.cell(at) for at in places]
    header = len(rows) > 1 and all(_is_heading(cell, len(places)) for cell in cells)
    if header:
        log.info("%s: took %s for a header.", source.name, list_columns(cells))
    elif source.suffix in DELIMITED_SUFFIXES:
        log.info(
            "%s: read the first row as data. If it is a header, write '%s#%s'.",
            *(source.name, source.name, ",".join(cells)),
        )
    return header


def _is_heading(cell: str, width: int) -> bool:
    return bool((WORD_HEADING if width == 1 else PAIR_HEADING).fullmatch(column_key(cell)))


def _noun(width: int) -> str:
    return "word" if width == 1 else "word pair"


def _json(source: Source, text: str) -> Any:
    """None for a file that is not JSON."""
    if source.suffix not in (".json", ".jsonl") and not JSON_START.match(text):
        return None
    try:
        if source.suffix == ".jsonl":
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidFile(f"{source.name} is not valid JSON ({error}). Mend it there.") from error


def _select_json(
    name: str, content: Any, names: Sequence[str], width: int
) -> tuple[list[Row], Sequence[str]]:
    """The rows, and the names that are left for choosing among their columns."""
    if not isinstance(content, dict):
        return _json_rows(name, content), names
    keys, values = list(content), list(content.values())
    if len(names) == 1:
        return _json_rows(name, values[find_column(name, keys, names[0])]), []
    if len(keys) == 1 and isinstance(values[0], list):
        return _json_rows(name, values[0]), names
    if width == 1 and any(isinstance(value, list | dict) for value in values):
        raise InvalidFile(
            f"{name} holds several lists: {list_columns(keys)}. "
            f"Say which to read, as in '{name}#{keys[0]}'."
        )
    # A dictionary: each key with its one or several translations, or with a number.
    pairs = [[key, other] for key in keys for other in _listed(content[key])]
    return _json_rows(name, pairs), names


def _json_rows(name: str, items: Any) -> list[Row]:
    """Records get a header, on line 0."""
    if not isinstance(items, list):
        raise InvalidFile(f'{name} should hold a JSON list, such as ["nurse", "pilot"].')
    header = []
    if items and all(isinstance(item, dict) for item in items):
        keys = list(dict.fromkeys(key for item in items for key in item))
        header, items = [Row(0, keys)], [[item.get(key) for key in keys] for item in items]
    rows = [
        tidy_row(at, [cell_text(cell, name, f"entry {at}") for cell in cells])
        for at, cells in enumerate(map(_listed, items), 1)
    ]
    return header + [row for row in rows if row.cells]


def _first_cells(rows: list[Row]) -> list[str]:
    return [row.cell(0) for row in rows if row.line]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
