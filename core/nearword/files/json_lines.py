"""Streaming a table from JSON Lines or a JSON array. A nested field is column `outer.inner`.

Records are decoded one by one: pyarrow refuses a field whose type differs between records,
which is usual in a dump, and rewrites strings that look like dates.
"""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from nearword.files.columns import cell_text, column_key, find_column, has_columns
from nearword.files.source import Decoding, Source
from nearword.runtime.errors import InvalidFile

# The columns are those of the first records, and of more while a needed one has not appeared.
FIRST_RECORDS = 100
MAX_RECORDS = 100_000

# Numbers stay as they are written, and a raw tab in a string is let through.
_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).decode
_key = lru_cache(maxsize=4096)(column_key)


class JsonTable:
    """A `Table` over JSON records, whose keys are its columns."""

    def __init__(self, source: Source, needs: Sequence[str], decoding: Decoding) -> None:
        self._name = source.name
        self._open = partial(source.open_text, **decoding)
        seen: dict[str, None] = {}
        for count, record in enumerate(islice(self._records(), MAX_RECORDS), 1):
            seen.update(dict.fromkeys(record))
            if count % FIRST_RECORDS == 0 and has_columns([*seen], needs):
                break
        if not seen:
            raise InvalidFile(f"{source.name} is empty. It should hold one JSON object a line.")
        self.columns = [*seen]

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        names = [self.columns[find_column(self._name, self.columns, name)] for name in columns]
        return (
            tuple([cell_text(_field(record, name), self._name, name) for name in names])
            for record in self._records()
        )

    def _records(self) -> Iterator[dict[str, Any]]:
        with self._open() as text:
            first = True
            for number, line in enumerate(text, 1):
                if line.isspace():
                    continue
                if first and line.lstrip().startswith("["):
                    yield from self._parse(line + text.read(), number, array=True)
                else:
                    yield from self._parse(line.strip().lstrip("\ufeff"), number, array=False)
                first = False

    def _parse(self, text: str, line: int, *, array: bool) -> list[dict[str, Any]]:
        try:
            records = _decode(text) if array else [_decode(text)]
            if all(isinstance(record, dict) for record in records):
                return [_flatten(record) for record in records if record]
            cause = "a record is not an object"
        except json.JSONDecodeError as error:
            line, cause = line + error.lineno - 1, f"invalid JSON ({error.msg})"
        except RecursionError:
            cause = "a record is nested too deeply"
        raise InvalidFile(f"{self._name}, line {line:,}: {cause}. Give one JSON object a line.")


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    for outer in [name for name, value in record.items() if isinstance(value, dict)]:
        for inner, value in _flatten(record.pop(outer)).items():
            record[f"{outer}.{inner}"] = value
    return record


def _field(record: dict[str, Any], name: str) -> Any:
    """A record's value for a column, whose name this record may spell differently."""
    if name in record:
        return record[name]
    return next((value for other, value in record.items() if _key(other) == _key(name)), None)
