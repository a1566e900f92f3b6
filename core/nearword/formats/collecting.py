"""The batches that every vector reader yields, and their collection into one matrix."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile

BATCH_BYTES = 1 << 22
# Warnings, each given once with its count and first example.
REPEATED = "duplicate words keep their first vector"
BLANK = "rows with no word were left out"
UNDECODED = "words that are not valid {} keep their stray bytes as \\xNN (see `encoding`)"
SPACED = "words have a space in them"
ZERO = "vectors are zero, and score 0 with every word"


class VectorBatch(NamedTuple):
    """Rows of a vector file: words, perhaps undecoded, vectors, and the line or record of each."""

    words: Sequence[bytes | str]
    vectors: Floats
    places: Sequence[int]


class VectorCollector:
    """Gathers batches into distinct words and finite vectors, and warns of irregular rows.

    `seen` counts the file's rows, those left out too, and `last` is the latest one's place.
    """

    def __init__(self, name: str, unit: str, encoding: str) -> None:
        self.seen = self.last = 0
        self._name, self._unit, self._encoding = name, unit, encoding
        self._words: dict[str, None] = {}
        # A bytearray grows in place, where joining arrays would hold everything twice.
        self._values = bytearray()
        self._warnings: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, batch: VectorBatch) -> None:
        for at in np.flatnonzero(~np.isfinite(batch.vectors).all(axis=1))[:1].tolist():
            raise InvalidFile(
                f"{self._name}, {self._unit} {batch.places[at]:,}: the vector of "
                f"{self._decoded(batch.words[at])[:80]!r} holds a NaN or a value too large for "
                "float32. Mend or remove it."
            )
        kept = list(map(self._add_word, batch.words, batch.places))
        for at in np.flatnonzero(~batch.vectors.any(axis=1)).tolist():
            self._count_warning(ZERO, self._decoded(batch.words[at]), batch.places[at])
        self._values += batch.vectors[kept].astype(np.float32, copy=False).tobytes()
        self.seen, self.last = self.seen + len(kept), batch.places[-1]

    def finish(self) -> tuple[list[str], Floats]:
        if self.seen and not self._words:
            raise InvalidFile(f"{self._name} has no word in any row. Fill in its column of words.")
        if not self._words:
            raise InvalidFile(f"{self._name} holds no vectors. If it is truncated, copy it again.")
        for warning, count in self._warnings.items():
            logging.getLogger("nearword").warning(
                "%s: %s: %s, first %s.", self._name, warning, f"{count:,}", self._examples[warning]
            )
        vectors = np.frombuffer(self._values, np.float32).reshape(len(self._words), -1)
        return list(self._words), vectors

    def _add_word(self, encoded: bytes | str, place: int) -> bool:
        """Add a word, and return whether its row is kept."""
        try:
            word = encoded if isinstance(encoded, str) else encoded.decode(self._encoding)
        except UnicodeError:
            word = self._decoded(encoded)
            self._count_warning(UNDECODED.format(self._encoding), word, place)
        if not word or word in self._words:
            self._count_warning(REPEATED if word else BLANK, word, place)
            return False
        if " " in word:
            self._count_warning(SPACED, word, place)
        self._words[word] = None
        return True

    def _decoded(self, encoded: bytes | str) -> str:
        if isinstance(encoded, str):
            return encoded
        # Unlike a replacement character, an escape keeps two broken words distinct.
        return encoded.decode(self._encoding, "backslashreplace")

    def _count_warning(self, warning: str, word: str, place: int) -> None:
        self._warnings[warning] += 1
        self._examples.setdefault(warning, f"'{word[:80]}' in {self._unit} {place:,}")
