"""Data that a caller holds in Python, written once to a temporary file and then read as any file.

So a DataFrame follows the same rules as a CSV, a generator is read only once, and neither is copied
in memory. No table library is imported: each is known by the methods that it has.
"""

import glob
import json
import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nearword.files.columns import cell_text, find_column, has_columns, list_columns
from nearword.files.finding import StrPath
from nearword.files.source import HEAD
from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword.text.tokenizer import token_line

# Paths; a pandas, Polars, Arrow or Hugging Face table, or its chunks; a Series; token lists; dicts.
Data = Any

TEXT = "text"
TABLE = "The table"
# A URL, or a name that ends in an extension.
PATH_LIKE = re.compile(r"\A[\w:]+://[^\n]*\Z|\A[^\n]{0,1000}\w\.[A-Za-z]\w{0,7}\Z")
MAX_PATH_LENGTH = 4096
BATCH_ROWS = 1024
# A message about the temporary file should say what it is.
FILE_STEM = "your-data-from-memory"


@dataclass(frozen=True)
class DataFiles:
    """The files that hold a caller's data.

    For data from memory, `text_column` is the column to read, or None for a file with a document on
    each line; `holds_tokens` says that the text is already split into tokens.
    """

    paths: list[str]
    from_memory: bool = False
    text_column: str | None = None
    holds_tokens: bool = False


@contextmanager
def as_files(
    data: Data,
    param: str,
    *,
    texts: Iterable[Any] | None = None,
    text_column: str | None = None,
    columns: Sequence[str] | None = None,
) -> Iterator[DataFiles]:
    """The paths that `data` names, or else a temporary file that holds it or `texts`.

    `param` is the argument's name, for messages. Of a table only the text and `columns` are
    written, or every column if that is None.
    """
    if (data is None) == (texts is None):
        raise InvalidRequest(f"Give {param} (paths, a table or token lists) or texts=.", param)
    if isinstance(data, str | os.PathLike):
        data = [data]
    source = param if texts is None else "texts"
    rows = _rows(data if texts is None else texts, source)
    if not (head := list(islice(rows, 1))):
        raise InvalidRequest(f"{source} is empty. If it is a generator, it may be used up.", source)
    first, rows = head[0], chain(head, rows)
    if texts is None and isinstance(first, str | os.PathLike) and not _is_column(data):
        yield DataFiles([_path(path, param) for path in rows])
        return
    with TemporaryDirectory(prefix="nearword-") as folder:
        if isinstance(first, Mapping):
            yield _write_table(Path(folder), first, rows, text_column, columns)
        elif named := [*filter(None, [text_column]), *(columns or ())]:
            raise InvalidRequest(
                f"{source} has no column {named[0]!r}. Give a table, such as a DataFrame.", source
            )
        else:
            yield _write_documents(Path(folder), rows, source)


def _rows(data: Data, param: str) -> Iterator[Any]:
    """The rows of a table or of its chunks as dicts, or the items of anything else."""
    if (rows := _table_rows(data, param)) is not None:
        return rows
    if isinstance(data, Mapping) and not all(map(_exists, data)):
        raise InvalidRequest(
            f"{param} is a dict of {list_columns(list(map(str, data)))}. Choose one of its values, "
            "or make it a DataFrame.",
            param,
        )
    if not _is_list(data):
        raise InvalidRequest(
            f"{param} is {reprlib.repr(data)}; give paths, a table or lists of tokens.", param
        )
    return _items(data, param)


def _table_rows(data: Data, param: str) -> Iterator[Any] | None:
    """The rows as dicts, or None if `data` is no table."""
    kind = type(data)  # A DataFrame itself has an attribute for each column.
    if hasattr(kind, "collect"):  # Polars' LazyFrame
        return _rows(data.collect(), param)
    if hasattr(kind, "iter_rows"):  # Polars
        return data.iter_rows(named=True)
    if hasattr(kind, "to_batches"):  # Arrow's Table and Dataset
        return _items(data.to_batches(), param)
    if hasattr(kind, "to_pylist") and hasattr(kind, "num_rows"):  # Arrow's RecordBatch
        starts = range(0, data.num_rows, BATCH_ROWS)
        return chain.from_iterable(data.slice(at, BATCH_ROWS).to_pylist() for at in starts)
    if hasattr(kind, "itertuples"):  # pandas
        named = [name for name in data.index.names if name is not None and name not in data]
        frame = data.reset_index(named) if named else data
        if frame.columns.has_duplicates:
            raise InvalidFile(f"{TABLE} has columns of the same name. Rename all but one.", param)
        names = [_dotted(name) if isinstance(name, tuple) else name for name in frame.columns]
        return (dict(zip(names, row, strict=True)) for row in frame.itertuples(False, None))
    return None


def _items(values: Iterable[Any], param: str) -> Iterator[Any]:
    """The values, with Arrow's scalars as Python's, and named tuples and chunks' rows as dicts."""
    for value in values:
        if isinstance(value, str | list | dict):
            yield value
        elif (rows := _table_rows(value, param)) is not None:
            yield from rows
        else:
            convert = getattr(value, "as_py", None) or getattr(value, "_asdict", None)
            yield convert() if convert else value


def _dotted(path: Iterable[Any]) -> str:
    """The name of a nested field, or of a column under several headings: `outer.inner`."""
    return ".".join(filter(None, map(str, path)))


def _is_column(data: Data) -> bool:
    """Whether `data` is a table's column of texts. A list of strings, by contrast, is paths."""
    kind = type(data)
    is_series = hasattr(kind, "to_numpy") and not hasattr(kind, "columns")
    # The second is Hugging Face's `dataset["text"]`.
    return (is_series or kind.__name__ == "Column") and not all(map(_exists, data))


def _exists(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike)


def _path(path: StrPath, param: str) -> str:
    """Check that an item among paths is one, and not a text that was meant for `texts=`."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidRequest(f"{param} holds {reprlib.repr(path)} among paths.", param)
    name = os.fspath(path)
    if isinstance(path, str) and _reads_as_text(name):
        raise InvalidFile(
            f"{reprlib.repr(str(name))} does not exist. A string is taken as a path: check it, "
            "or if it is the text itself, give it as texts=[...] or in a table.",
            param,
        )
    return name


def _reads_as_text(name: str) -> bool:
    if len(name) > MAX_PATH_LENGTH:
        return True
    return len(name.split()) > 1 and not (
        PATH_LIKE.search(name) or _exists(name) or glob.glob(name)  # noqa: PTH207
    )


def _write_table(
    folder: Path,
    first: Mapping[Any, Any],
    rows: Iterable[Mapping[Any, Any]],
    text_column: str | None,
    columns: Sequence[str] | None,
) -> DataFiles:
    """Write the wanted columns as JSON Lines, which takes the mixed types that DataFrames hold."""
    keys = list(_fields(first))
    names = list(map(_dotted, keys))
    if text_column is None and len(names) > 1 and not has_columns(names, [TEXT]):
        raise InvalidFile(
            f"Choose the table's text with text_column=. Its columns are: {list_columns(names)}.",
            "text_column",
        )
    wanted = [text_column or (TEXT if len(names) > 1 else names[0])]
    wanted += names if columns is None else columns
    chosen = {names[at]: keys[at] for at in (find_column(TABLE, names, name) for name in wanted)}
    text = next(iter(chosen))
    kinds: set[type] = set()
    encode = json.JSONEncoder(default=_plain).encode
    with (path := folder / f"{FILE_STEM}.jsonl").open("w", encoding="ascii") as file:
        for row in rows:
            if not isinstance(row, Mapping) and not _is_missing(row):
                raise InvalidFile(f"{TABLE} has {reprlib.repr(row)} among its rows. Give dicts.")
            record = {name: _field(row, key) for name, key in chosen.items()}
            if isinstance(cell := record[text], str):
                kinds.update([str] if cell.strip() else [])
            elif _is_list(cell):
                record[text] = _tokens(cell, f"Column {text!r}")
                kinds.update([list] if record[text] else [])
            if len(kinds) > 1:
                raise InvalidFile(
                    f"Column {text!r} holds both texts and lists of tokens, as at "
                    f"{reprlib.repr(cell)}. Give every document in the same way."
                )
            file.write(encode(record) + "\n")
    return DataFiles([str(path)], True, text, holds_tokens=list in kinds)


def _fields(row: Mapping[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """The keys that lead to each of a row's values, through any nested dicts."""
    for key, value in row.items():
        inner = _fields(value) if isinstance(value, Mapping) and value else [()]
        yield from ((key, *rest) for rest in inner)


def _field(value: Any, keys: tuple[Any, ...]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """A value that JSON lacks, such as an array, a date or pandas' NA, as one that it has."""
    if isinstance(value, np.datetime64):  # Whose `tolist` may give a number of nanoseconds.
        return None if np.isnat(value) else str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if _is_list(value):
        return list(value)
    if isinstance(value, bytes):
        raise InvalidFile("The data holds bytes. Decode them to strings first.")
    return None if _is_missing(value) else str(value)


def _write_documents(folder: Path, documents: Iterator[Any], param: str) -> DataFiles:
    """Write texts as a table of one column, or token lists as a line each."""
    skipped = []
    for first in documents:
        if isinstance(first, str) or _is_list(first):
            break
        if not _is_missing(first):
            raise InvalidRequest(
                f"{param} holds {reprlib.repr(first)}; give texts or lists of tokens.", param
            )
        skipped.append(first)
    else:
        raise InvalidRequest(f"{param} holds only missing values. Check it.", param)
    if isinstance(first, str):
        rows = ({TEXT: text} for text in chain(skipped, [first], documents))
        return _write_table(folder, {TEXT: first}, rows, TEXT, ())
    with (path := folder / f"{FILE_STEM}.txt").open(
        "w", encoding="utf-8", errors="replace"
    ) as file:
        # A file's kind is judged by its head, and tokens may look like JSON, a table or noise.
        file.write("\n" * HEAD)
        for tokens in chain([first], documents):
            if _is_list(tokens):
                file.write(token_line(_tokens(tokens, param)) + "\n")
            elif not _is_missing(tokens):
                raise InvalidRequest(
                    f"{param} holds {reprlib.repr(tokens)} among lists of tokens. "
                    "Give every document as a list.",
                    param,
                )
    return DataFiles([str(path)], True, None, holds_tokens=True)


def _tokens(tokens: Iterable[Any], holder: str) -> list[str]:
    """A document's tokens as strings."""
    listed = tokens if isinstance(tokens, list) else _plain(tokens)
    if set(map(type, listed)) <= {str}:
        return listed
    return [_token(item, holder) for item in listed if not _is_missing(item)]


def _token(item: Any, holder: str) -> str:
    plain = item if isinstance(item, str | int | float) else _plain(item)
    if isinstance(plain, list):
        raise InvalidRequest(
            f"{holder} holds a {type(item).__name__} where a token should be. Give each sentence "
            "or basket as one flat list of strings or integers."
        )
    return plain if isinstance(plain, str) else cell_text(plain, holder, TEXT)
