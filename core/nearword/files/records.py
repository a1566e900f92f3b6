"""Tables of records, from JSON Lines, a JSON array or memory. A nested field is `outer.inner`.

Where the text is in a list of objects, as on the pages that an API returns, each object is a row.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice
from typing import IO, Any

from nearword.files.archives import BLOCK, check_expansion
from nearword.files.columns import cell_text, column_key, find_column, has_columns
from nearword.files.source import MAX_ROW_LENGTH, Decoding, Source, row_too_long
from nearword.runtime.errors import InvalidFile

Record = dict[str, Any]

# The columns are those of the first records, and of more while a needed one has not appeared.
FIRST_RECORDS = 100
MAX_RECORDS = 100_000

# Numbers stay as they are written, and a raw tab in a string is let through.
_decoder = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
VALUE_START = re.compile(r"[^\s\ufeff]")
_key = lru_cache(maxsize=4096)(column_key)


@dataclass
class RecordTable:
    """A `Table` over flat records, which each call of `records` gives from the start."""

    name: str
    columns: list[str]
    records: Callable[[], Iterable[Record]]

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        names = [self.columns[find_column(self.name, self.columns, name)] for name in columns]
        for record in self.records():
            yield tuple([cell_text(field(record, name), self.name, name) for name in names])


def json_table(source: Source, needs: Sequence[str], decoding: Decoding) -> RecordTable:
    return nested_table(source, lambda: _json_records(source, decoding), needs)


def nested_table(
    source: Source, pages: Callable[[], Iterable[Record]], needs: Sequence[str]
) -> RecordTable:
    """A table of flat records, or of the objects in their lists if those hold `needs[0]`."""

    def records() -> Iterator[Record]:
        return _page_rows(pages(), needs[0] if needs else "")

    if not (columns := record_keys(records(), needs)):
        raise InvalidFile(f"{source.name} is empty. It should hold one JSON object a line.")
    if not (needs and has_columns(columns, needs[:1])):  # So that a message can list them.
        columns = _with_listed_fields(columns, islice(records(), FIRST_RECORDS))
    return RecordTable(source.name, columns, records)


def _page_rows(records: Iterable[Record], column: str) -> Iterator[Record]:
    """The records, each repeated for every object of a list that holds `column`."""
    if "." not in column:
        yield from records
        return
    for record in records:
        above = (key for key in record if _key(column).startswith(f"{_key(key)}."))
        if (key := next((key for key in above if _is_objects(record[key])), None)) is None:
            yield record
        else:
            page = {name: value for name, value in record.items() if name != key}
            yield from _page_rows((page | flatten({key: item}) for item in record[key]), column)


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _with_listed_fields(columns: list[str], records: Iterable[Record]) -> list[str]:
    lists = [
        (key, value) for record in records for key, value in record.items() if _is_objects(value)
    ]
    fields = (name for key, items in lists for item in items[:1] for name in flatten({key: item}))
    return [*dict.fromkeys([*columns, *fields])]


def record_keys(records: Iterable[Record], needs: Sequence[str]) -> list[str]:
    """The columns of some flat records. A null in place of nested fields is no column."""
    seen: dict[str, bool] = {}
    for number, record in enumerate(islice(records, MAX_RECORDS), 1):
        seen |= {key: seen.get(key) or value is not None for key, value in record.items()}
        if number % FIRST_RECORDS == 0 and has_columns([*seen], needs):
            break
    return [key for key in seen if seen[key] or not any(k.startswith(f"{key}.") for k in seen)]


def flatten(record: Mapping[Any, Any]) -> Record:
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[str(key)] = value
    return flat


def field(record: Record, name: str) -> Any:
    """A record's value for a column, whose name this record may spell differently."""
    if name in record:
        return record[name]
    return next((value for other, value in record.items() if _key(other) == _key(name)), None)


def _json_records(source: Source, decoding: Decoding) -> Iterator[Record]:
    with source.open_text(**decoding) as text:
        for number in count(1):
            if not (line := text.readline(MAX_ROW_LENGTH + 1)):
                return
            # An array, or an object that is laid out on many lines, is read whole.
            if (bare := line.strip().lstrip("\ufeff")).startswith("[") or bare.endswith(("{", "[")):
                yield from _parse(line + _rest(text, source), source.name, number)
            elif len(line) > MAX_ROW_LENGTH:
                raise row_too_long(source.name, number)
            else:
                yield from _parse(bare, source.name, number)


def _rest(text: IO[str], source: Source) -> str:
    blocks = []
    while block := text.read(BLOCK):
        blocks.append(block)
        check_expansion(source, len(blocks) * BLOCK, MAX_ROW_LENGTH)
    return "".join(blocks)


def _values(text: str) -> Iterator[Any]:
    """The JSON values that follow one another in a text, and an array's items in its place."""
    end = 0
    while found := VALUE_START.search(text, end):
        value, end = _decoder.raw_decode(text, found.start())
        yield from value if isinstance(value, list) else [value]


def _parse(text: str, file: str, line: int) -> list[Record]:
    try:
        records = list(_values(text))
        if all(isinstance(record, dict) for record in records):
            return [flatten(record) for record in records if record]
        cause = "a record is not an object"
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"invalid JSON ({error.msg})"
    except RecursionError:
        cause = "a record is nested too deeply"
    raise InvalidFile(f"{file}, line {line:,}: {cause}. Give one JSON object a line.")
