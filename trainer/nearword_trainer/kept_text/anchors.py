"""Anchors tie a place in the token stream to a byte of the kept text.

Every line starts at one. A long line has more, so that quoting it never means reading all of it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np
import regex

from nearword.parts.kept_text import LONGEST_STRETCH
from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.corpus.kept_text import KeptText
from nearword_trainer.kept_text.postings import stream_blocks

GAPS = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]")
CUTS_TRIED = 50
CHARACTERS_AROUND_CUT = 60

# From text to its words, as they are in the token stream before the rare ones go.
Words = Callable[[str], list[str]]


def anchors(corpus: EncodedCorpus, text: KeptText, words: Words) -> Iterator[Ints]:
    """Rows of (position, byte), in order. The last is the end of both."""
    vocabulary = frozenset(corpus.words)
    line, position = 0, 0
    with text.path.open("rb") as file:
        for start, block in stream_blocks(corpus):
            ends = start + np.flatnonzero(block == LINE_END)
            positions = np.concatenate([[position], ends + 1])
            offsets = text.line_starts[line : line + len(positions)]
            found = np.column_stack([positions, offsets])
            done = 0
            for long in np.flatnonzero(np.diff(offsets) > LONGEST_STRETCH).tolist():
                yield found[done : long + 1]
                stretches = _stretches(file, offsets[long], offsets[long + 1], words)
                inner = found[long] + _running_sizes(stretches, words, vocabulary)
                # A token pattern may count differently in pieces than in the whole line.
                inner[:, 0] = inner[:, 0].clip(max=ends[long])
                yield inner
                done = long + 1
            yield found[done:-1]
            line, position = line + len(ends), positions[-1]
    yield np.array([[corpus.length, text.line_starts[-1]]])


def _running_sizes(stretches: Iterable[str], words: Words, vocabulary: frozenset[str]) -> Ints:
    sizes = (
        (sum(map(vocabulary.__contains__, words(stretch))), len(stretch.encode()))
        for stretch in stretches
    )
    return np.fromiter(sizes, np.dtype((np.int64, 2))).cumsum(axis=0)


def _stretches(file: BinaryIO, start: int, stop: int, words: Words) -> Iterator[str]:
    """A line in pieces, all but the last."""
    while stop - start > LONGEST_STRETCH:
        file.seek(start)
        text = file.read(LONGEST_STRETCH).decode(errors="ignore")  # It may end inside a character.
        stretch = text[: _cut(text, words)]
        start += len(stretch.encode())
        yield stretch


def _cut(text: str, words: Words) -> int:
    """The last place where cutting changes no token, if there is one."""
    last = len(text) - CHARACTERS_AROUND_CUT
    for gap in islice(GAPS.finditer(text, CHARACTERS_AROUND_CUT, last), CUTS_TRIED):
        cut = gap.end()
        left = text[cut - CHARACTERS_AROUND_CUT : cut]
        right = text[cut : cut + CHARACTERS_AROUND_CUT]
        if words(left) + words(right) == words(left + right):
            return cut
    return last
