"""Tables of records, from JSON Lines, a JSON array or memory. A nested field is `outer.inner`."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from nearword.files.columns import cell_text, column_key, find_column, has_columns
from nearword.files.source import Decoding, Source
from nearword.runtime.errors import InvalidFile

Record = dict[str, Any]

# The columns are those of the first records, and of more while a needed one has not appeared.
FIRST_RECORDS = 100
MAX_RECORDS = 100_000

# Numbers stay as they are written, and a raw tab in a string is let through.
_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).decode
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
    records = partial(_json_records, source, decoding)
    if not (columns := record_keys(records(), needs)):
        raise InvalidFile(f"{source.name} is empty. It should hold one JSON object a line.")
    return RecordTable(source.name, columns, records)


def record_keys(records: Iterable[Record], needs: Sequence[str]) -> list[str]:
    """The columns of some flat records. A null in place of nested fields is no column."""
    seen: dict[str, bool] = {}
    for count, record in enumerate(islice(records, MAX_RECORDS), 1):
        seen |= {key: seen.get(key) or value is not None for key, value in record.items()}
        if count % FIRST_RECORDS == 0 and has_columns([*seen], needs):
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
        filled = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
        for count, (number, line) in enumerate(filled):
            array = not count and line.lstrip().startswith("[")
            content = line + text.read() if array else line.strip().lstrip("\ufeff")
            yield from _parse(content, source.name, number, array=array)


def _parse(text: str, file: str, line: int, *, array: bool) -> list[Record]:
    try:
        records = _decode(text) if array else [_decode(text)]
        if all(isinstance(record, dict) for record in records):
            return [flatten(record) for record in records if record]
        cause = "a record is not an object"
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"invalid JSON ({error.msg})"
    except RecursionError:
        cause = "a record is nested too deeply"
    raise InvalidFile(f"{file}, line {line:,}: {cause}. Give one JSON object a line.")
