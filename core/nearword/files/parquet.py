"""Streaming a table from Parquet. A field of a struct is the column `outer.inner`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nearword.files.columns import cell_text, find_column
from nearword.files.source import DamagedFile, Source

BATCH_ROWS = 2048
BUFFER = 1 << 20


class ParquetTable:
    """A `Table` over a Parquet file, read in batches of rows."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with self._open() as file:
            self.columns: list[str] = _flatten(file.schema_arrow.empty_table()).column_names

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        places = [find_column(self._source.name, self.columns, name) for name in columns]
        return self._read([self.columns[place] for place in places])

    def batches(self, names: Sequence[str]) -> Iterator[Any]:
        """The columns of exactly these names as Arrow tables, whose values keep their types."""
        import pyarrow

        with self._open() as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=[*{*names}], use_threads=False):
                yield _flatten(pyarrow.Table.from_batches([batch]))

    def records(self) -> Iterator[dict[str, Any]]:
        for table in self.batches(self.columns):
            yield from table.to_pylist()

    def _read(self, names: list[str]) -> Iterator[tuple[str, ...]]:
        for table in self.batches(names):
            yield from zip(*(self._cells(table[name], name) for name in names), strict=True)

    def _cells(self, column: Any, name: str) -> list[str]:
        import pyarrow

        # Older writers store text as bytes, and Python has no type for nanoseconds.
        if pyarrow.types.is_binary(column.type) or pyarrow.types.is_temporal(column.type):
            column = column.cast(pyarrow.string())
        return [cell_text(value, self._source.name, name) for value in column.to_pylist()]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow
        from pyarrow import parquet

        with self._source.open() as stream:
            try:
                yield parquet.ParquetFile(stream, buffer_size=BUFFER, pre_buffer=False)
            except (pyarrow.ArrowException, OSError) as error:
                cause = str(error).splitlines()[0]
                raise DamagedFile(
                    f"{self._source.name} cannot be read as Parquet ({cause}). "
                    "Copy or export it again."
                ) from error


def _flatten(table: Any) -> Any:
    while (flat := table.flatten()).column_names != table.column_names:
        table = flat
    return table
