"""Pre-tokenization into chunks: runs of bytes that no word can cross.

A kernel numbers them, and the tokenizer sees only each distinct one. So its rules are written once,
in Python, and cost time in proportion to the vocabulary.
"""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Array, Ints
from nearword.text.tokenizer import STANDARD, STANDARD_MARKS, Tokenizer, pattern_seconds
from nearword_trainer.corpus.encoded import TOKEN
from nearword_trainer.corpus.normalizing import DOCUMENT_END
from nearword_trainer.kernels import chunks as kernels

# A pattern's tokens may hold spaces, so they are handed to the kernel with this between them.
TOKEN_GAP = "\x1f"
ENDS = re.compile(f"([\n{DOCUMENT_END}])")
# At the edge of a chunk, these make no difference to its standard words.
OUTER_MARKS = '."'
INITIAL_SLOTS = 1 << 17


class ChunkedBatch(NamedTuple):
    """A batch of text as `numbers` that index its `distinct` chunks, each followed by a newline."""

    numbers: Ints
    distinct: Array
    counts: Ints


class ChunkTable:
    """A growing hash table that numbers chunks in order of first appearance."""

    size: int
    _slots: Array
    _starts: Ints

    def __init__(self, roles: Ints) -> None:
        self._roles = roles
        self._store = np.empty(0, np.uint8)
        self._clear(INITIAL_SLOTS)

    @property
    def distinct(self) -> Array:
        """The bytes of the distinct chunks, each followed by a newline."""
        return self._store[: self._starts[self.size]]

    def number(self, text: Array) -> Ints:
        """The number of each of the text's chunks. New chunks are added to the table."""
        if len(self.distinct) + len(text) > len(self._store):
            kept = self.distinct
            self._store = np.empty(2 * len(kept) + len(text), np.uint8)
            self._store[: len(kept)] = kept
        out = np.empty(len(text), TOKEN)
        done = 0
        # One compiled signature: bytes arrive read-only and a table's own store does not.
        text = text.view()
        text.flags.writeable = False
        while True:
            read, written, self.size = kernels.number_chunks(
                text, self._roles, self._slots, self._store, self._starts, self.size, out[done:]
            )
            text, done = text[read:], done + written
            if not len(text):
                return out[:done]
            known = self.distinct.copy()
            self._clear(4 * len(self._slots))
            self.number(known)

    def chunks(self, step: int) -> Iterator[list[str]]:
        """The distinct chunks as strings, `step` at a time."""
        for first in range(0, self.size, step):
            start, stop = self._starts[first], self._starts[min(first + step, self.size)]
            yield self._store[start : stop - 1].tobytes().decode().split("\n")

    def _clear(self, slots: int) -> None:
        self.size = 0
        self._slots = np.zeros(slots, kernels.SLOT)
        self._starts = np.zeros(slots // 2, np.int64)


class Chunker:
    """Splits text into chunks, and chunks into words, by one tokenizer's rules."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.roles = np.full(256, kernels.INSIDE, np.int8)
        self.roles[[ord(gap) for gap in self._gaps()]] = kernels.BETWEEN
        self.roles[ord("\n")] = kernels.ENDS_LINE
        self.roles[ord(DOCUMENT_END)] = kernels.ENDS_DOCUMENT

    def number(self, text: bytes) -> ChunkedBatch:
        if self._tokenizer.pattern is not None:
            text = self._match_pattern(text.decode()).encode()
        table = ChunkTable(self.roles)
        numbers = table.number(np.frombuffer(text + TOKEN_GAP.encode(), np.uint8))
        counts = np.zeros(table.size, np.int64)
        kernels.count_chunks(numbers, counts)
        # Copies, so that a batch that waits its turn does not hold the much larger buffers.
        return ChunkedBatch(numbers.copy(), table.distinct.copy(), counts)

    def words(self, chunks: list[str]) -> tuple[list[str], Ints]:
        """The chunks' words in one list, and how many each chunk has."""
        if self._tokenizer.pattern is not None:
            return chunks, np.ones(len(chunks), np.int64)
        # ASCII letters and digits are one word to every tokenizer, so those are folded at once.
        if self._tokenizer.kind == STANDARD:
            chunks = [chunk.strip(OUTER_MARKS) for chunk in chunks]
        plain = [chunk if chunk.isascii() and chunk.isalnum() else "" for chunk in chunks]
        words: list[str] = []
        lengths = np.ones(len(chunks), np.int64)
        for at, word in enumerate(self._tokenizer.fold("\n".join(plain)).split("\n")):
            if word:
                words.append(word)
            else:
                words += (found := self._tokenizer.tokenize(chunks[at]))
                lengths[at] = len(found)
        return words, lengths

    def _gaps(self) -> list[str]:
        """The ASCII characters that separate chunks."""
        plain = [chr(code) for code in range(128)]
        if self._tokenizer.pattern is not None:
            return [TOKEN_GAP]
        if self._tokenizer.kind == "words":
            return [character for character in plain if not character.isalnum()]
        if self._tokenizer.kind == STANDARD:
            return [mark for mark in plain if not (mark.isalnum() or mark in STANDARD_MARKS)]
        return [character for character in plain if character.isspace()]

    def _match_pattern(self, text: str) -> str:
        """Tokenize by a custom pattern, which sees whole lines because it could match anything."""
        parts = ENDS.split(text.replace(TOKEN_GAP, " "))
        deadline = time.thread_time() + pattern_seconds(text)
        for at in range(0, len(parts), 2):
            parts[at] = TOKEN_GAP.join(self._tokenizer.tokenize(parts[at]))
            if time.thread_time() > deadline:
                raise self._tokenizer.too_slow()
        return "".join(parts)
