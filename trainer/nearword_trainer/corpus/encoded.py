"""A corpus as token ids on disk: all that an algorithm sees of the text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints

TOKEN = np.dtype("<i4")
LINE_END = -1
# The stream is hashed in leaves of this many entries, so that machines can share the work.
LEAF = 1 << 22


@dataclass(frozen=True)
class EncodedCorpus:
    """A corpus as one flat stream of vocabulary rows, with LINE_END after every line.

    Words below the minimum count are already gone. Document `d` is the entries from
    `document_starts[d]` to `document_starts[d + 1]`. In a resample a count may be 0, and the counts
    need not be sorted.
    """

    path: Path
    words: list[str]
    counts: Ints
    document_starts: Ints

    @property
    def length(self) -> int:
        """Entries in the stream, line ends included."""
        return int(self.document_starts[-1])

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    @property
    def documents(self) -> int:
        return len(self.document_starts) - 1

    def read(self, start: int, stop: int) -> Ints:
        # Read, not mapped: mapped pages would make resident memory grow with the corpus.
        return np.fromfile(self.path, TOKEN, stop - start, offset=start * TOKEN.itemsize)


class LeafHasher:
    """Hashes a token stream in leaves of LEAF entries, however it is cut into blocks."""

    def __init__(self) -> None:
        self._finished: list[bytes] = []
        self._leaf, self._filled = hashlib.sha256(), 0

    def add(self, block: Ints) -> None:
        while len(block):
            taken, block = block[: LEAF - self._filled], block[LEAF - self._filled :]
            self._leaf.update(taken.data)
            self._filled += len(taken)
            if self._filled == LEAF:
                self._finished.append(self._leaf.digest())
                self._leaf, self._filled = hashlib.sha256(), 0

    def hashes(self) -> bytes:
        return b"".join(self._finished) + (self._leaf.digest() if self._filled else b"")


def fingerprint(leaves: bytes, words: Iterable[str]) -> str:
    """A corpus's identity: a hash of its leaves' hashes and its vocabulary."""
    return hashlib.sha256(leaves + "\n".join(words).encode()).hexdigest()
