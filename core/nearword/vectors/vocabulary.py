"""Words and their rows, read straight from mapped files so that loading costs nothing."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nearword.store.draft import Content
from nearword.store.snapshot import Snapshot


def vocabulary_files(words: Sequence[str]) -> dict[str, Content]:
    """The files that store a vocabulary, by role.

    `words` holds one word a line, `offsets` where each starts, `order` the rows by spelling.
    """
    encoded = [word.encode() for word in words]
    offsets = np.zeros(len(words) + 1, np.int64)
    np.cumsum([len(word) + 1 for word in encoded], out=offsets[1:])
    order = np.array(sorted(range(len(words)), key=encoded.__getitem__), np.int32)
    return {"words": b"\n".join(encoded) + b"\n", "offsets": offsets, "order": order}


class Vocabulary:
    """The words by row, and their rows by binary search over the sorted spellings."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._text = snapshot.buffer("vectors", "words")
        offsets, order = snapshot.array("vectors", "offsets"), snapshot.array("vectors", "order")
        if offsets.shape != (order.size + 1,) or offsets[-1] != len(self._text):
            raise snapshot.damaged("its vocabulary files do not agree")
        # Indexing a memoryview is several times as fast as indexing an array.
        self._offsets, self._order = offsets.data, order.data

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, row: int) -> str:
        return self._spelling(row).decode(errors="replace")

    def first(self, count: int | None = None) -> list[str]:
        """The commonest words, or all of them."""
        return [self[row] for row in range(len(self))[:count]]

    def find(self, word: str) -> int | None:
        """The row of exactly this spelling, or None."""
        spelling = word.encode(errors="surrogatepass")
        position = bisect_left(self._order, spelling, key=self._spelling)
        if position < len(self) and self._spelling(row := self._order[position]) == spelling:
            return row
        return None

    def starting_with(self, prefix: str, limit: int) -> list[int]:
        """Rows of the commonest words that begin with `prefix`."""
        return np.sort(self._with_prefix(prefix))[:limit].tolist()

    def first_with_prefix(self, prefix: str, limit: int) -> list[int]:
        """Rows of the words that begin with `prefix` and sort first, however many there are."""
        return self._with_prefix(prefix)[:limit].tolist()

    def has_prefix(self, prefix: str) -> bool:
        """Whether any word begins with `prefix`."""
        spelling = prefix.encode(errors="surrogatepass")
        at = bisect_left(self._order, spelling, key=self._spelling)
        return at < len(self) and self._spelling(self._order[at]).startswith(spelling)

    @cached_property
    def phrase_separators(self) -> tuple[str, ...]:
        """Those of the underscore and the space that occur in some word."""
        return tuple(gap for gap in "_ " if self._text.find(gap.encode(), 0) >= 0)

    def _with_prefix(self, prefix: str) -> memoryview:
        spelling = prefix.encode(errors="surrogatepass")
        start = bisect_left(self._order, spelling, key=self._spelling)
        # No UTF-8 text holds the byte 0xff.
        stop = bisect_left(self._order, spelling + b"\xff", key=self._spelling)
        return self._order[start:stop]

    def _spelling(self, row: int) -> bytes:
        return self._text[self._offsets[row] : self._offsets[row + 1] - 1]
