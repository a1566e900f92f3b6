"""Reading word2vec binary: a word, a space and raw float32 values, then perhaps a newline."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from nearword.formats.collecting import BATCH_BYTES, VectorBatch
from nearword.runtime.errors import InvalidFile

MAX_WORD_LENGTH = 10_000
WORD = re.compile(rb"(\r?\n*)([^ \n\x00]{0,%d}) " % MAX_WORD_LENGTH)
# What may be the rest of a word with spaces in it, or just the first bytes of a vector.
MORE_WORD = re.compile(rb"[^\x00- \x7f]{1,64} ")
MAX_PARTS = 16
LOOKAHEAD = MAX_WORD_LENGTH + 65 * MAX_PARTS + 64
USUAL_VALUES = (1e-15, 1e9)


def read_binary(stream: BinaryIO, name: str, dim: int, most: int) -> Iterator[VectorBatch]:
    """Read at most `most` records from a stream that is past the header."""
    size, data, done = 4 * dim, b"", 0
    while done < most:
        more = stream.read(BATCH_BYTES)
        data += more
        # Until the file ends, stop where the next record is sure to be whole.
        stop = len(data) - size - LOOKAHEAD if more else len(data.rstrip(b"\r\n"))
        words: list[bytes] = []
        values, at = [], 0
        while at < stop and done + len(words) < most:
            match = WORD.match(data, at)
            if match is None or match.end() + size > len(data):
                raise _broken(name, done + len(words) + 1, dim, ended=len(data) - at < size + 64)
            start = match.end()
            if MORE_WORD.match(data, start):
                start = _vector_start(data, start, dim, newlines=bool(match[1]))
            words.append(data[match.start(2) : start - 1])
            values.append(data[start : (at := start + size)])
        if words:
            vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, dim)
            yield VectorBatch(words, vectors, range(done + 1, done + len(words) + 1))
        data, done = data[at:], done + len(words)
        if not more:
            return


def _vector_start(data: bytes, first: int, dim: int, *, newlines: bool) -> int:
    """Where the vector begins after a word that may hold spaces.

    Read from the wrong space, text makes absurd numbers.
    """
    starts = [first]
    while len(starts) < MAX_PARTS and (part := MORE_WORD.match(data, starts[-1])):
        if part.end() + 4 * dim > len(data) or "\ufffd" in part[0].decode(errors="replace"):
            break
        starts.append(part.end())

    def likelihood(start: int) -> tuple[bool, bool]:
        sizes = np.abs(np.frombuffer(data, "<f4", dim, start))
        usual = (sizes == 0) | ((sizes > USUAL_VALUES[0]) & (sizes < USUAL_VALUES[1]))
        return newlines and data.startswith(b"\n", start + 4 * dim), bool(usual.all())

    return max(starts, key=likelihood) if len(starts) > 1 else first


def _broken(name: str, record: int, dim: int, *, ended: bool) -> InvalidFile:
    if ended:
        return InvalidFile(f"{name} is truncated in record {record:,}. Copy or download it again.")
    return InvalidFile(
        f"{name}, record {record:,}: there is no word where one should begin. The file is damaged, "
        f"or its vectors are not the {dim} float32 values that its header says. Export it again."
    )
