"""Reading a NumPy matrix, and the list that has a word for each of its rows."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np

from nearword.files import Source, find_source
from nearword.files.finding import StrPath
from nearword.formats.collecting import BATCH_BYTES, VectorBatch
from nearword.formats.layout import MOST_DIMENSIONS, PICKLE
from nearword.runtime.errors import InvalidFile

WORDS_SUFFIX = ".words.txt"
COUNTED = re.compile(rb"(.*\S)[ \t](\d{1,18})")


def words_name(name: str) -> str:
    """The name of a matrix's word list: `vectors.words.txt` for `vectors.npy` or `.npy.gz`."""
    return re.sub(r"\.npy(\.gz|\.bz2|\.xz)?$", "", name, flags=re.IGNORECASE) + WORDS_SUFFIX


def find_words(file: StrPath, matrix: Source, words: StrPath | None) -> Source:
    """Find a matrix's word list: the one given, perhaps in its archive, or one named after it."""
    name = words_name(PurePosixPath(matrix.name).name)
    if matrix.listed and not (words and Path(words).exists()):
        with suppress(InvalidFile):
            return find_source(file, member=str(words or name))
    if words is None and not (Path(file).parent / name).is_file():
        raise InvalidFile(
            f"{matrix.name} holds numbers but no words, and there is no {name} beside it. "
            "Give a file with one word for each row: --words FILE.",
            "words",
        )
    return find_source(words or Path(file).parent / name)


def read_npy(stream: BinaryIO, name: str, word_list: Source, most: int) -> Iterator[VectorBatch]:
    """Read at most `most` rows of a matrix, with their words."""
    (rows, dim), by_column, dtype = _header(stream, name)
    words = _read_words(word_list)
    if len(words) != rows:
        raise InvalidFile(
            f"{name} has {rows:,} rows and {word_list.name} has {len(words):,} words. "
            "Give one word for each row, with no header.",
            "words",
        )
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
    if len(shape) != 2 or dtype.kind not in "fiu" or min(shape) < 1 or shape[1] > MOST_DIMENSIONS:
        raise InvalidFile(
            f"{name} holds {dtype} of shape {shape}. Give a matrix of numbers with a row for each "
            f"word and up to {MOST_DIMENSIONS:,} columns."
        )
    return shape, by_column, dtype


def _read_words(source: Source) -> list[bytes]:
    """Read the word list. Each line stands for a row, so no header or comment is skipped."""
    with source.open() as stream:
        data = stream.read().removeprefix(codecs.BOM_UTF8)
    if source.suffix == ".json":
        return [word.encode(errors="surrogatepass") for word in _json_words(data, source.name)]
    if b"\0" in data and not source.name.endswith(WORDS_SUFFIX):
        raise InvalidFile(f"{source.name} is not text. Save the words as UTF-8, one on each line.")
    lines = data.rstrip(b"\r\n").splitlines()
    if source.name.endswith(WORDS_SUFFIX):
        return lines
    lines = [line.strip() for line in lines]
    # word2vec and GloVe write a count after each word.
    counted = [match[1] for line in lines if (match := COUNTED.fullmatch(line))]
    return counted if len(counted) == len(lines) else lines


def _json_words(data: bytes, name: str) -> list[str]:
    with suppress(ValueError, TypeError, RecursionError):
        words = json.loads(data)
        if isinstance(words, dict) and sorted(words.values()) == list(range(len(words))):
            words = sorted(words, key=words.__getitem__)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return words
    raise InvalidFile(f"{name} should be a JSON list of words, or map each to its row from 0.")
