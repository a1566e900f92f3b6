"""Reading a text of any length: its pieces, its words, and overlapping windows over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import Tokenizer

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import check_limit
from nearword.text.spans import WORD_BOUNDARY
from nearword.text_models.neural.network import Input, Network, encodable

BOUNDARY = regex.compile(WORD_BOUNDARY, regex.VERSION1)
# The share of a window that the next one reads again.
OVERLAP = 1 / 3


class Window(NamedTuple):
    """One input. It holds the text's pieces `first` to `stop`, after `offset` other pieces."""

    input: Input
    offset: int
    first: int
    stop: int

    @property
    def text_places(self) -> slice:
        """Where in the input the text's pieces are."""
        return slice(self.offset, self.offset + self.stop - self.first)


class Words(NamedTuple):
    """A text's words and marks: each one's first piece, and its character offsets."""

    pieces: Ints
    starts: Ints
    ends: Ints


class WindowedText(NamedTuple):
    """A text as a transformer reads it. `piece_ends` has each piece's last character offset."""

    windows: list[Window]
    words: Words
    piece_ends: Ints


@dataclass(frozen=True)
class WindowedNetwork(Network):
    """A network that answers about places in a text, and so never cuts one short."""

    @cached_property
    def _whole_text_tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer.to_str())
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        return tokenizer

    def count_pieces(self, texts: list[str]) -> int:
        return sum(len(self._whole_text_tokenizer.encode(encodable(text))) for text in texts)

    def read(self, text: str, length: int, question: str | None = None) -> WindowedText:
        """Split `text` into windows of at most `length` pieces, each led by any `question`."""
        texts = [text] if question is None else [question, text]
        encoding = self._whole_text_tokenizer.encode(*map(encodable, texts))
        places = [at for at, of in enumerate(encoding.sequence_ids) if of == len(texts) - 1]
        if not places:
            nothing = np.empty(0, np.int64)
            return WindowedText([], Words(nothing, nothing, nothing), nothing)
        begin, end = places[0], places[-1] + 1
        others = len(encoding) - len(places)
        check_limit("question", others, length // 2, "word pieces")
        whole = Input(encoding.ids, encoding.type_ids)
        windows = []
        for first, stop in _overlapping(len(places), length - others):
            rows = (row[:begin] + row[begin + first : begin + stop] + row[end:] for row in whole)
            windows.append(Window(Input(*rows), begin, first, stop))
        offsets = encoding.offsets[begin:end]
        words = _words(text, offsets, encoding.word_ids[begin:end])
        return WindowedText(windows, words, np.array([stop for _, stop in offsets]))


def _overlapping(count: int, room: int) -> Iterator[tuple[int, int]]:
    """Ranges of `room` that cover `count` pieces. The last is as full as the others."""
    last = max(0, count - room)
    for first in [*range(0, last, room - int(room * OVERLAP)), last]:
        yield first, min(first + room, count)


def _words(text: str, offsets: list[tuple[int, int]], word_ids: list[int]) -> Words:
    """Group pieces into words. Some tokenizers split at spaces alone, so marks are split too."""
    boundaries = {match.start() for match in BOUNDARY.finditer(text)}
    words: list[list[int]] = []
    for piece, (start, end) in enumerate(offsets):
        start = end - len(text[start:end].lstrip())
        if start == end:
            continue
        is_new = not words or (
            start >= words[-1][2]
            and (start in boundaries or word_ids[piece] != word_ids[piece - 1])
        )
        if is_new:
            words.append([piece, start, end])
        else:
            words[-1][2] = end
    return Words(*np.array(words, np.int64).reshape(-1, 3).T)
