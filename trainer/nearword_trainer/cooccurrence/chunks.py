"""Chunks of the corpus that fit in memory, indexed by word."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.kernels.counting import count_words, list_positions
from nearword_trainer.runtime.threads import ThreadPool

BYTES_PER_TOKEN = 8
# Indexing costs time for every word, so a chunk must have some tokens for each.
MIN_TOKENS_PER_WORD = 8
# Keeps the windows of the commonest word a short task, so that Ctrl-C is quick.
MAX_PAIRS = 1 << 31
MAX_TOKENS = 1 << 27
SLICES = 16


class Chunk(NamedTuple):
    """A span of the token stream with an inverted index.

    Word `w` is in `tokens` at `positions[firsts[w]:firsts[w + 1]]`.

    `tokens` also has a margin on each side, which only the windows reach.
    """

    tokens: Ints
    positions: Ints
    firsts: Ints


def plan_chunks(corpus: EncodedCorpus, window_size: int, memory: int) -> list[range]:
    """Cut the stream into equal spans, each of which can be indexed within `memory`."""
    size = max(memory // BYTES_PER_TOKEN, MIN_TOKENS_PER_WORD * len(corpus.words))
    size = min(size, MAX_TOKENS, MAX_PAIRS // window_size)
    return _split(range(corpus.length), max(1, math.ceil(corpus.length / size)))


def load_chunk(
    corpus: EncodedCorpus, span: range, margin: int, workers: ThreadPool, shifts: Ints | int = 0
) -> Chunk:
    """Read one span, and index one in each `2 ** shifts[word]` uses of a word.

    A counting sort of the positions, in slices that the threads share.
    """
    tokens = np.full(len(span) + 2 * margin, LINE_END, TOKEN)
    slices = _split(range(margin, margin + len(span)), SLICES)
    counts = np.zeros((SLICES, len(corpus.words)), np.int32)
    origin = span.start - margin

    def read(_: int, part: range) -> None:
        tokens[part.start - origin : part.stop - origin] = corpus.read(part.start, part.stop)

    def count(_: int, number: int) -> None:
        count_words(tokens, slices[number].start, slices[number].stop, counts[number])

    def place(_: int, number: int) -> None:
        part = slices[number]
        list_positions(tokens, part.start, part.stop, seen[number], each, firsts, positions)

    with_margins = range(max(0, origin), min(corpus.length, span.stop + margin))
    list(workers.map(read, _split(with_margins, SLICES)))
    list(workers.map(count, range(SLICES)))
    each = np.full(len(corpus.words), shifts, np.uint8)
    firsts = np.cumsum(np.r_[0, counts.sum(axis=0) >> each], dtype=np.int32)
    seen = counts.cumsum(axis=0, dtype=np.int32) - counts
    positions = np.zeros(firsts[-1], np.int32)
    list(workers.map(place, range(SLICES)))
    return Chunk(tokens, positions, firsts)


def _split(span: range, parts: int) -> list[range]:
    cuts = [span.start + len(span) * part // parts for part in range(parts + 1)]
    return [range(start, stop) for start, stop in pairwise(cuts)]
