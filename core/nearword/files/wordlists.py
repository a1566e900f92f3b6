"""Reading lists of words and of word pairs, from text, CSV, TSV or JSON.

Where a file holds several columns or lists, `FILE#NAME` or `FILE#A,B` says which to read.
"""

import json
import logging
import re
from collections.abc import Sequence
from typing import Any

from nearword.files.columns import cell_text, find_column, list_columns
from nearword.files.finding import StrPath
from nearword.files.header import WORD_HEADING, SmallTable, headings_among, is_heading
from nearword.files.rows import Row, column_kinds
from nearword.files.source import Source
from nearword.files.tables import DELIMITED_SUFFIXES, find_selection, read_text, split_text
from nearword.runtime.errors import InvalidFile

GUARDED_FORMULA = re.compile(r"\A'(?=[-=+@])")
JOINED_PAIR = re.compile(r"([^:/\s]+)[:/]([^:/\s]+)")
JSON_START = re.compile(r'\s*(\[\s*["\[{]|\{\s*")')

log = logging.getLogger("nearword")


def read_words(path: StrPath, *, encoding: str = "utf-8") -> list[str]:
    """Read a list of words, in the file's order and without repeats."""
    source, names = find_selection(path)
    table = read_list(source, names, 1, encoding)
    if len(table.rows) == 1 and not table.names and not column_kinds(table.rows)[1]:
        return list(dict.fromkeys(filter(None, table.rows[0].cells)))
    return list(dict.fromkeys(word for (word,) in _entries(table, table.names, 1)))


def read_pairs(
    path: StrPath, *, columns: Sequence[str] = (), encoding: str = "utf-8"
) -> list[tuple[str, str]]:
    """Read a list of word pairs, in the file's order and without repeats.

    `columns` names the two to read from a wider table.
    """
    source, names = find_selection(path)
    table = read_list(source, columns or names, 2, encoding)
    return table_pairs(table, table.names)


def read_named_lists(path: StrPath, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Read several lists: a JSON object of lists, or a table with a list under each heading."""
    source, _ = find_selection(path)
    text = read_text(source, encoding)
    if isinstance(content := _parse_json(source, text), dict):
        columns = {key: _first_cells(_json_rows(source.name, content[key])) for key in content}
    else:
        table = split_text(text, source.name, spaces=False)
        rows = table.below_title(table.rows).rows
        if content is not None or len(rows) < 2:
            raise InvalidFile(
                f"{source.name} holds no named lists. Give a JSON object of lists, or a table "
                "with one list under each heading."
            )
        columns = {key: [row.cell(at) for row in rows[1:]] for at, key in enumerate(rows[0].cells)}
    return {key: [*dict.fromkeys(filter(None, words))] for key, words in columns.items() if key}


def read_list(source: Source, names: Sequence[str], width: int, encoding: str) -> SmallTable:
    """The rows of a list whose entries have `width` words, before its columns are chosen."""
    text = read_text(source, encoding)
    if (content := _parse_json(source, text)) is not None:
        rows, names = _select_json(source.name, content, names, width)
        keyed = bool(rows) and rows[0].line == 0
        return SmallTable(source.name, rows, names, keyed or bool(headings_among(names)), "entry")
    table = split_text(text, source.name, names, spaces=width > 1)
    return table.below_title([_normalized(row, source, width) for row in table.rows])


def table_pairs(table: SmallTable, columns: Sequence[str]) -> list[tuple[str, str]]:
    """The distinct pairs in two `columns`, or else in the only two that hold words."""
    return list(dict.fromkeys((a, b) for a, b in _entries(table, columns, 2)))


def _normalized(row: Row, source: Source, width: int) -> Row:
    """Undo the apostrophe before `=sum` in a CSV, and split `she:he` as the command does."""
    cells = row.cells
    if source.suffix == ".csv":
        cells = [GUARDED_FORMULA.sub("", cell) for cell in cells]
    if width == 2 and len(row.trimmed().cells) == 1 and (pair := JOINED_PAIR.fullmatch(cells[0])):
        cells = list(pair.groups())
    return Row(row.line, cells)


def _entries(table: SmallTable, names: Sequence[str], width: int) -> list[list[str]]:
    """The words of each row, from the columns named or else from those that hold words."""
    file = table.file
    if names and len(names) != width:
        raise InvalidFile(f"{file}: name {width} of its columns, not {len(names)}.")
    if not table.rows:
        raise _no_entries(file, width)
    places = table.places(names) if names else _word_columns(file, table.rows, width)
    rows, first, headed = table.body(places), table.rows[0], table.has_header(places)
    words, numbers = column_kinds(table.rows)
    if not (headed or numbers) and file.lower().endswith(DELIMITED_SUFFIXES):
        log.info(
            f"{file}: read the first row as data. If it is a header, write "
            f"'{file}#{','.join(map(first.cell, places))}'."
        )
    widest = max(max(places + words + numbers) + 1, len(first.cells) if headed else 0)
    for row in () if names else rows:
        if len(row.cells) > widest or 0 < sum(bool(row.cell(at)) for at in places) < width:
            raise InvalidFile(
                f"{file}, {table.unit} {row.line:,}: expected one {_noun(width)}, but found "
                f"{list_columns(row.cells)}. Mend or remove it."
            )
    entries = [entry for row in rows if all(entry := [row.cell(at) for at in places])]
    if not entries:
        raise _no_entries(file, width)
    return entries


def _no_entries(file: str, width: int) -> InvalidFile:
    return InvalidFile(f"{file} holds no {_noun(width)}s. Write one on each line.")


def _word_columns(name: str, rows: list[Row], width: int) -> list[int]:
    """The places of the `width` columns that hold the words."""
    words, numbers = column_kinds(rows)
    headed = [at for at, cell in enumerate(rows[0].cells) if is_heading(cell, WORD_HEADING)]
    for places in (words, headed, sorted(words + numbers)):
        if len(places) == width:
            return places
    if len(words) < width:
        raise _no_entries(name, width)
    example = ",".join(rows[0].cell(at) or str(at + 1) for at in words[:width])
    raise InvalidFile(
        f"{name} has several columns of words, and begins: {list_columns(rows[0].cells)}. "
        f"Say which to read, by heading or by number, as in '{name}#{example}', "
        f"or write one {_noun(width)} on each line."
    )


def _noun(width: int) -> str:
    return "word" if width == 1 else "word pair"


def _parse_json(source: Source, text: str) -> Any:
    """The file's JSON value, or None if it is not JSON."""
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
    """The chosen list of a JSON value as rows, and the names left to choose its columns."""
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
    pairs = [[key, other] for key in keys for other in _as_list(content[key])]
    return _json_rows(name, pairs), names


def _json_rows(name: str, items: Any) -> list[Row]:
    """A JSON list as rows. The keys of records become a header, on line 0."""
    if not isinstance(items, list):
        raise InvalidFile(f'{name} should hold a JSON list, such as ["nurse", "pilot"].')
    header = []
    if items and all(isinstance(item, dict) for item in items):
        keys = list(dict.fromkeys(key for item in items for key in item))
        header, items = [Row(0, keys)], [[item.get(key) for key in keys] for item in items]
    rows = [
        Row(at, [cell_text(cell, name, f"entry {at}") for cell in cells]).trimmed()
        for at, cells in enumerate(map(_as_list, items), 1)
    ]
    return header + [row for row in rows if row.cells]


def _first_cells(rows: list[Row]) -> list[str]:
    return [row.cell(0) for row in rows if row.line]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
