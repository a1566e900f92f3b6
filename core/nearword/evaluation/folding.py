"""The commonest words, with those that differ only in case taken as one."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from nearword.space import Space


class FoldedWords:
    """`first[row]` is the row of that word's commonest variant, which stands for them all."""

    def __init__(self, space: Space, max_rank: int) -> None:
        self._rows: dict[str, int] = {}
        words = map(str.upper, space.vocabulary.first(max_rank))
        self.first = np.array([self._rows.setdefault(word, row) for row, word in enumerate(words)])

    def rows(self, words: Sequence[str]) -> list[int] | None:
        """None unless every word is known."""
        found = [row for word in words if (row := self._find(word.upper())) is not None]
        return found if len(found) == len(words) else None

    def _find(self, word: str) -> int | None:
        row = self._rows.get(word)
        return self._rows.get(unicodedata.normalize("NFC", word)) if row is None else row
