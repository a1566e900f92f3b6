"""The commonest words, with those that differ only in case taken as one."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from nearword.phrases import JOINER
from nearword.space import Space


class FoldedWords:
    """`first[row]` is the row of that word's commonest variant, which stands for them all."""

    def __init__(self, space: Space, max_rank: int) -> None:
        self._rows: dict[str, int] = {}
        words = map(str.upper, space.vocabulary.first(max_rank))
        self._find = cache(self._row)
        self.first = np.array([self._rows.setdefault(word, row) for row, word in enumerate(words)])

    def rows(self, words: Sequence[str]) -> list[int] | None:
        """None unless every word is known."""
        found = list(map(self._find, words))
        return None if min(found) < 0 else found

    def _row(self, word: str) -> int:
        composed = unicodedata.normalize("NFC", word.upper())
        spellings = word.upper(), composed, JOINER.join(composed.split())
        return next((self._rows[s] for s in spellings if s in self._rows), -1)
