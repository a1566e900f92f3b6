"""The commonest words, with those that differ only in case taken as one."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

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
        return self._rows.get(word.upper(), self._rows.get(composed, -1))
