"""A hash of the token stream, made of its leaves' hashes so that machines can share the work."""

import hashlib
from collections.abc import Iterable

from nearword.arrays import Ints

LEAF = 1 << 22


class Leaves:
    """The hash of each LEAF entries, however the stream is cut into the blocks that are added."""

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
    return hashlib.sha256(leaves + "\n".join(words).encode()).hexdigest()
