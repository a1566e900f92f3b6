"""Reading vectors from Parquet: a column for each dimension, or one column of lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from nearword.files import Source
from nearword.files.parquet import ParquetTable
from nearword.formats.collecting import VectorBatch
from nearword.formats.table_columns import VectorColumns, choose_columns
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile

SAMPLED_ROWS = 50


@dataclass(frozen=True)
class ParquetVectors:
    """The layout of a Parquet table of vectors."""

    table: ParquetTable
    columns: VectorColumns

    def read(self, source: Source, encoding: str, most: int) -> Iterator[VectorBatch]:
        """Read at most `most` rows. If the table has no words, the batches have none."""
        import pyarrow

        values = [self.table.columns[at] for at in self.columns.values]
        word = [] if self.columns.word is None else [self.table.columns[self.columns.word]]
        done, dim = 0, None
        for whole in self.table.batches(word + values):
            batch = whole.slice(0, min(most - done, len(whole)))
            try:
                cells = [batch[name].cast(pyarrow.string()).fill_null("") for name in word]
                vectors = _matrix([batch[name].combine_chunks() for name in values], dim)
            except (pyarrow.ArrowException, ValueError) as error:
                raise InvalidFile(
                    f"{source.name}, rows {done + 1:,} to {done + len(batch):,}: {error}. "
                    "Mend or remove those that are at fault."
                ) from error
            words = cells[0].to_pylist() if cells else []
            yield VectorBatch(words, vectors, range(done + 1, done + len(batch) + 1))
            done, dim = done + len(batch), vectors.shape[1]
            if done == most:
                return


def find_parquet(source: Source, *, has_word_list: bool) -> ParquetVectors:
    """Find the words and the vectors among a Parquet file's columns."""
    table = ParquetTable(source)
    if not (sample := list(islice(table.rows(table.columns), SAMPLED_ROWS))):
        raise InvalidFile(f"{source.name} has no rows. Save it again.")
    columns = choose_columns(source.name, table.columns, sample, has_word_list=has_word_list)
    return ParquetVectors(table, columns)


def _matrix(columns: list[Any], dim: int | None) -> Floats:
    """Arrow columns as float32 rows. A missing value becomes a NaN."""
    import pyarrow

    def floats(column: Any) -> Floats:
        return column.cast(pyarrow.float32(), safe=False).to_numpy(zero_copy_only=False)

    if not hasattr(columns[0], "value_lengths"):
        return np.column_stack([floats(column) for column in columns])
    lengths = columns[0].value_lengths().fill_null(0).to_numpy()
    if not lengths.all() or (lengths != (dim or lengths[0])).any():
        raise ValueError("the vectors differ in length")
    return floats(columns[0].flatten()).reshape(len(lengths), -1)
