"""Data that a caller holds in Python, as a `Table` of the columns that are needed.

No table library is imported: each is known by the methods that it has.
"""

import glob
import os
import pickle
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice, tee
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from nearword.files.columns import cell_text, find_column, has_columns, list_columns, split_names
from nearword.files.finding import TABLE_IN_MEMORY as TABLE
from nearword.files.finding import InMemory, StrPath
from nearword.files.records import Record, RecordTable, field, flatten, record_keys
from nearword.files.saved_lists import are_tokens
from nearword.runtime.errors import InvalidFile, InvalidRequest

# Paths; a pandas, Polars, Arrow or Hugging Face table, or its chunks; a Series; token lists; dicts.
Data = Any

TEXT = "text"
ADDRESS = "python://memory"
# A URL, or a name that ends in an extension.
PATH_LIKE = re.compile(r"\A[\w:]+://[^\n]*\Z|\A[^\n]{0,1000}\w\.[A-Za-z]\w{0,7}\Z")
MAX_PATH_LENGTH = 4096
BATCH_ROWS = 1024
SAMPLED_BATCHES = 5


@contextmanager
def as_paths(
    data: Data,
    param: str,
    *,
    texts: Iterable[Any] | None = None,
    text_column: str | None = None,
    columns: Sequence[str] = (),
) -> Iterator[list[str]]:
    """The paths that `data` names, or else one `InMemory` for it or `texts`, valid in the block.

    `param` is the argument's name, for messages. A table must have the text and `columns`.
    """
    if (data is None) == (texts is None):
        raise InvalidRequest(f"Give {param} (paths, a table or token lists) or texts=.", param)
    data = [data] if isinstance(data, str | os.PathLike) else data
    data, param = (data, param) if texts is None else (texts, "texts")
    rows, first = _first_value(_rows(data, param), param)
    if texts is None and isinstance(first, str | os.PathLike) and not _is_column(data):
        yield [_path(path, param) for path in rows]
        return
    tabular = isinstance(first, Mapping)
    if not tabular and (named := [*filter(None, [text_column]), *columns]):
        raise InvalidRequest(
            f"{param} has no column {named[0]!r}. Give a table, such as a DataFrame.", param
        )
    flat, names = _choose_columns(_flat_records(rows, tabular), text_column, columns)
    flat, batched = _are_batches(flat, names) if tabular and not _is_frame(data) else (flat, False)

    def chosen(records: Iterator[Record] | None = None) -> Iterator[Record]:
        records = records or _flat_records(_rows(data, param), tabular)
        return _plain_records(_unbatched(records, names) if batched else records, names, data)

    with ExitStack() as stack:
        table = RecordTable(TABLE, names, chosen)
        held = isinstance(data, Sequence) or hasattr(type(data), "shape")
        if not held or isinstance(first, Iterator):  # Which may be read only once.
            spool = stack.enter_context(TemporaryFile())
            table = RecordTable(TABLE, names, partial(_replay, spool, _spool(chosen(flat), spool)))
        address = InMemory(ADDRESS)
        address.table, address.text_column = table, names[0]
        text = next(filter(None, (record[names[0]] for record in table.records())), None)
        address.holds_tokens = isinstance(text, list)
        yield [address]


def _first_value(rows: Iterator[Any], param: str) -> tuple[Iterator[Any], Any]:
    """All the rows, and the first that is not missing."""
    head = []
    for row in rows:
        head.append(row)
        if isinstance(row, str | os.PathLike) or _is_list(row):
            return chain(head, rows), row
        if not _is_missing(row):
            raise InvalidRequest(
                f"{param} holds {reprlib.repr(row)}; give texts or lists of tokens.", param
            )
    if head:
        raise InvalidRequest(f"{param} holds only missing values. Check it.", param)
    raise InvalidRequest(f"{param} is empty. If it is a generator, it may be used up.", param)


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
    """The name of a column under several headings: `outer.inner`."""
    return ".".join(filter(None, map(str, path)))


def _is_frame(data: Data) -> bool:
    return hasattr(type(data), "columns")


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


def _flat_records(rows: Iterator[Any], tabular: bool) -> Iterator[Record]:
    """A table's rows, or else documents as a table of one column."""
    for row in rows:
        if not tabular:
            yield {TEXT: list(row) if isinstance(row, Iterator) else row}
        elif isinstance(row, Mapping):
            yield flatten(row)
        elif _is_missing(row):
            yield {}
        else:
            raise InvalidFile(f"{TABLE} has {reprlib.repr(row)} among its rows. Give dicts.")


def _choose_columns(
    records: Iterator[Record], text_column: str | None, columns: Sequence[str]
) -> tuple[Iterator[Record], list[str]]:
    """All the records, and the names of their text and of the other `columns`."""
    records, ahead = tee(records)
    needs = [name for name in [text_column, *columns] if name and "," not in name]
    names = record_keys(ahead, needs)
    if text_column is None and len(names) != 1 and not has_columns(names, [TEXT]):
        raise InvalidFile(
            f"Choose the table's text with `text_column`. Its columns are: {list_columns(names)}.",
            "text_column",
        )
    wanted = [text_column or (TEXT if len(names) > 1 else names[0]), *split_names(columns, names)]
    return records, [*dict.fromkeys(names[find_column(TABLE, names, name)] for name in wanted)]


def _are_batches(records: Iterator[Record], names: list[str]) -> tuple[Iterator[Record], bool]:
    """All the records, and whether each is a batch of rows, as Hugging Face's `iter` gives them.

    A batch has lists of one length in all its columns. So may a document of tokens, but batches
    hold whole texts, or are all of one size.
    """
    head = list(islice(records, SAMPLED_BATCHES))
    records = chain(head, records)
    sizes = [set(map(_length, record.values())) for record in head]
    if any(len(size) != 1 or None in size for size in sizes):
        return records, False
    texts = [_plain(text) for record in head for text in _plain(record.get(names[0], []))]
    strings = [text for text in texts if isinstance(text, str)]
    of_one_size = all(size == sizes[0] for size in sizes[:-1])
    phrases = sum(" " in text for text in strings) > len(strings) / 2
    whole = len(names) > 1 or any(map(_is_list, texts)) or not are_tokens(strings)
    return records, whole or (of_one_size and phrases)


def _length(value: Any) -> int | None:
    dimensions = 1 if isinstance(value, list) else getattr(value, "ndim", 0)
    return len(value) if dimensions else None


def _unbatched(batches: Iterator[Record], names: list[str]) -> Iterator[Record]:
    for batch in batches:
        lists = [_plain(field(batch, name)) for name in names]
        if not all(isinstance(one, list) and len(one) == len(lists[0]) for one in lists):
            raise InvalidFile(f"{TABLE} has a batch whose columns are not lists of one length.")
        yield from (dict(zip(names, row, strict=True)) for row in zip(*lists, strict=True))


def _plain_records(records: Iterator[Record], names: list[str], data: Data) -> Iterator[Record]:
    """The named columns in Python's own types. The first holds all texts or all token lists."""
    classes, tokenized = _class_names(data), None
    for record in records:
        plain = {name: _plain(field(record, name)) for name in names}
        for name in classes.keys() & plain.keys():
            plain[name] = _class_name(plain[name], classes[name])
        text = plain[names[0]]
        if isinstance(text, list) and not set(map(type, text)) <= {str}:
            plain[names[0]] = [_token(item) for item in text if not _is_missing(item)]
        elif isinstance(text, str):
            text = plain[names[0]] = text.strip()
        if text and tokenized is None:
            tokenized = isinstance(text, list)
        if text and tokenized != isinstance(text, list):
            raise InvalidFile(
                f"The data holds both texts and lists of tokens: {reprlib.repr(text)} is among "
                f"{'lists' if tokenized else 'texts'}. Give every document in the same way."
            )
        yield plain


def _class_names(data: Data) -> dict[str, list[str]]:
    """The names that the numbers in each of Hugging Face's `ClassLabel` columns stand for."""
    features = data.features if hasattr(type(data), "features") else None
    flat = flatten(features) if isinstance(features, Mapping) else {}
    kinds: Record = {name: getattr(feature, "feature", feature) for name, feature in flat.items()}
    return {name: kind.names for name, kind in kinds.items() if hasattr(kind, "int2str")}


def _class_name(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_class_name(item, names) for item in value]
    return None if value is None or value < 0 else names[int(value)]  # -1 stands for no label.


def _spool(records: Iterator[Record], file: IO[bytes]) -> list[int]:
    """Write the records in batches, and return where each starts."""
    starts = []
    while batch := list(islice(records, BATCH_ROWS)):
        starts.append(file.tell())
        pickler = pickle.Pickler(file)
        pickler.fast = True  # It need not remember each token, in case that is met again.
        pickler.dump(batch)
    return starts


def _replay(file: IO[bytes], starts: list[int]) -> Iterator[Record]:
    for start in starts:
        file.seek(start)
        yield from pickle.load(file)  # Only this process can write to a file that has no name.


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """An array, a date, pandas' NA and the like as a list, a string, a number or None."""
    if type(value) in (str, list, int):
        return value
    if isinstance(value, np.datetime64):  # Whose `tolist` may give a number of nanoseconds.
        return None if np.isnat(value) else str(value)
    if isinstance(value, bytes):
        raise InvalidFile("The data holds bytes. Decode them to strings first.")
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if _is_list(value) and not isinstance(value, Mapping):
        return list(value)
    return None if _is_missing(value) else cell_text(value, TABLE, TEXT)


def _token(item: Any) -> str:
    plain = item if isinstance(item, str) else _plain(item)
    if isinstance(plain, list):
        raise InvalidRequest(
            f"The data holds a {type(item).__name__} where a token should be. Give each sentence "
            "or basket as one flat list of strings or integers."
        )
    return "" if plain is None else str(plain)
