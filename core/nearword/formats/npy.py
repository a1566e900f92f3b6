"""Reading a NumPy matrix, whose rows a word list names."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from nearword.files import Source
from nearword.formats.collecting import BATCH_BYTES, VectorBatch
from nearword.formats.layout import MAX_DIMENSIONS, PICKLE
from nearword.formats.word_lists import check_one_word_a_row, read_words
from nearword.runtime.errors import InvalidFile


def read_npy(stream: BinaryIO, name: str, word_list: Source, most: int) -> Iterator[VectorBatch]:
    """Read at most `most` rows of a matrix, with their words."""
    (rows, dim), by_column, dtype = _header(stream, name)
    words = read_words(word_list)
    check_one_word_a_row(name, rows, word_list, len(words))
    width = dim * dtype.itemsize
    step = rows if by_column else BATCH_BYTES // width
    for start in range(0, min(rows, most), step):
        count = min(step, rows - start)
        data = stream.read(count * width)
        if len(data) < count * width:
            row = start + len(data) // width + 1
            raise InvalidFile(f"{name} is truncated in row {row:,} of {rows:,}. Copy it again.")
        values = np.frombuffer(data, dtype).reshape((count, dim), order="F" if by_column else "C")
        stop = min(start + count, most)
        with np.errstate(over="ignore"):
            vectors = values[: stop - start].astype(np.float32, copy=False)
        yield VectorBatch(words[start:stop], vectors, range(start + 1, stop + 1))


def _header(stream: BinaryIO, name: str) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    npy = np.lib.format
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, by_column, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
            stream
        )
    except Exception as error:  # numpy's header parser lets the tokenizer's errors through
        raise InvalidFile(f"{name} has a damaged .npy header. Save it again.") from error
    if dtype.hasobject:
        raise InvalidFile(f"{name} {PICKLE}")
    if len(shape) != 2 or dtype.kind not in "fiu" or min(shape) < 1 or shape[1] > MAX_DIMENSIONS:
        raise InvalidFile(
            f"{name} holds {dtype} of shape {shape}. Give a matrix of numbers with a row for each "
            f"word and up to {MAX_DIMENSIONS:,} columns."
        )
    return shape, by_column, dtype
