"""What every reader yields."""

from collections.abc import Sequence
from typing import NamedTuple

from nearword.arrays import Floats

BATCH_BYTES = 1 << 22


class Batch(NamedTuple):
    """Words as the file spells them, their float32 vectors, and the line or record of each."""

    words: list[bytes]
    vectors: Floats
    places: Sequence[int]
