"""An inverted index of the token stream, sorted on disk so that memory stays bounded."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus

BLOCK = 1 << 21
# A key holds a token's row above its position, so one plain sort orders by both.
KEY = np.dtype("<i8")


def stream_blocks(corpus: EncodedCorpus) -> Iterator[tuple[int, Ints]]:
    for start in range(0, corpus.length, BLOCK):
        yield start, corpus.read(start, min(start + BLOCK, corpus.length))


def postings(corpus: EncodedCorpus, spill: Path) -> Iterator[Ints]:
    """Every position of the first word, in order, then of the second, and so on."""
    shift = corpus.length.bit_length()
    word_starts = np.concatenate([[0], np.cumsum(corpus.counts, dtype=np.int64)])
    bands = _bands(word_starts)
    filled = word_starts[bands[:-1]]
    with spill.open("w+b") as file:
        for start, block in stream_blocks(corpus):
            places = np.flatnonzero(block != LINE_END)
            keys = np.sort(block[places].astype(KEY) << shift | start + places)
            for band, part in enumerate(np.split(keys, keys.searchsorted(bands[1:-1] << shift))):
                file.seek(filled[band] * KEY.itemsize)
                file.write(part.data)
                filled[band] += len(part)
        file.seek(0)
        for first, last in pairwise(word_starts[bands].tolist()):
            for start in range(first, last, BLOCK):
                keys = np.frombuffer(file.read(min(BLOCK, last - start) * KEY.itemsize), KEY)
                yield np.sort(keys) & (1 << shift) - 1
    spill.unlink()


def _bands(word_starts: Ints) -> Ints:
    """The first row of each band. A band fits in a block, or is one word and needs no sorting."""
    straddling = word_starts.searchsorted(np.arange(0, word_starts[-1], BLOCK), side="right") - 1
    return np.unique([0, *straddling, *straddling + 1, len(word_starts) - 1])
