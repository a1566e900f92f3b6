"""The two indexes of kept text: postings and anchors.

Postings are an inverted index of the token stream. Anchors tie a position in that stream to a byte
of the text. Every line starts at one, and a long line has more, so that quoting it never means
reading all of it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import regex

from nearword.parts.kept_text import MAX_ANCHOR_GAP
from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.batches import KeptText
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus

BLOCK = 1 << 21
# A key holds a token's row above its position, so one plain sort orders by both.
KEY = np.dtype("<i8")
GAPS = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]")
CUTS_TRIED = 50
CHARACTERS_AROUND_CUT = 60

# From text to its words, as they are in the token stream before the rare ones go.
Tokenize = Callable[[str], list[str]]


def stream_blocks(corpus: EncodedCorpus) -> Iterator[tuple[int, Ints]]:
    """The token stream in blocks, each with its starting position."""
    for start in range(0, corpus.length, BLOCK):
        yield start, corpus.read(start, min(start + BLOCK, corpus.length))


def postings(corpus: EncodedCorpus, spill: Path) -> Iterator[Ints]:
    """Every position of the first word, in order, then of the second, and so on.

    They are sorted on disk, in `spill`, so that memory stays bounded.
    """
    shift = corpus.length.bit_length()
    word_starts = np.concatenate([[0], np.cumsum(corpus.counts, dtype=np.int64)])
    partitions = _partitions(word_starts)
    filled = word_starts[partitions[:-1]]
    with spill.open("w+b") as file:
        for start, block in stream_blocks(corpus):
            places = np.flatnonzero(block != LINE_END)
            keys = np.sort(block[places].astype(KEY) << shift | start + places)
            for partition, part in enumerate(
                np.split(keys, keys.searchsorted(partitions[1:-1] << shift))
            ):
                file.seek(filled[partition] * KEY.itemsize)
                file.write(part.data)
                filled[partition] += len(part)
        file.seek(0)
        for first, last in pairwise(word_starts[partitions].tolist()):
            for start in range(first, last, BLOCK):
                keys = np.frombuffer(file.read(min(BLOCK, last - start) * KEY.itemsize), KEY)
                yield np.sort(keys) & (1 << shift) - 1
    spill.unlink()


def anchors(corpus: EncodedCorpus, text: KeptText, words: Tokenize) -> Iterator[Ints]:
    """The anchors, as rows of (position, byte) in order. The last is the end of both."""
    vocabulary = frozenset(corpus.words)
    line, position = 0, 0
    with text.path.open("rb") as file:
        for start, block in stream_blocks(corpus):
            ends = start + np.flatnonzero(block == LINE_END)
            positions = np.concatenate([[position], ends + 1])
            offsets = text.line_starts[line : line + len(positions)]
            found = np.column_stack([positions, offsets])
            done = 0
            for long in np.flatnonzero(np.diff(offsets) > MAX_ANCHOR_GAP).tolist():
                yield found[done : long + 1]
                pieces = _leading_pieces(file, offsets[long], offsets[long + 1], words)
                inner = found[long] + _running_sizes(pieces, words, vocabulary)
                # A token pattern may count differently in pieces than in the whole line.
                inner[:, 0] = inner[:, 0].clip(max=ends[long])
                yield inner
                done = long + 1
            yield found[done:-1]
            line, position = line + len(ends), positions[-1]
    yield np.array([[corpus.length, text.line_starts[-1]]])


def _partitions(word_starts: Ints) -> Ints:
    """Each sort partition's first row. One fits in a block, or is one word and needs no sort."""
    straddling = word_starts.searchsorted(np.arange(0, word_starts[-1], BLOCK), side="right") - 1
    return np.unique([0, *straddling, *straddling + 1, len(word_starts) - 1])


def _running_sizes(pieces: Iterable[str], words: Tokenize, vocabulary: frozenset[str]) -> Ints:
    """The cumulative tokens and bytes at the end of each piece."""
    sizes = (
        (sum(map(vocabulary.__contains__, words(piece))), len(piece.encode())) for piece in pieces
    )
    return np.fromiter(sizes, np.dtype((np.int64, 2))).cumsum(axis=0)


def _leading_pieces(file: BinaryIO, start: int, stop: int, words: Tokenize) -> Iterator[str]:
    """A long line in pieces, all but the last."""
    while stop - start > MAX_ANCHOR_GAP:
        file.seek(start)
        text = file.read(MAX_ANCHOR_GAP).decode(errors="ignore")  # It may end inside a character.
        piece = text[: _cut(text, words)]
        start += len(piece.encode())
        yield piece


def _cut(text: str, words: Tokenize) -> int:
    """The last place where cutting changes no token, if there is one."""
    last = len(text) - CHARACTERS_AROUND_CUT
    for gap in islice(GAPS.finditer(text, CHARACTERS_AROUND_CUT, last), CUTS_TRIED):
        cut = gap.end()
        left = text[cut - CHARACTERS_AROUND_CUT : cut]
        right = text[cut : cut + CHARACTERS_AROUND_CUT]
        if words(left) + words(right) == words(left + right):
            return cut
    return last
