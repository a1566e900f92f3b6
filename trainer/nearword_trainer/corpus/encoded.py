"""A corpus as token ids on disk: all that an algorithm sees of the text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nearword.arrays import Ints

TOKEN = np.dtype("<i4")
LINE_END = -1


@dataclass(frozen=True)
class EncodedCorpus:
    """One flat stream of vocabulary rows, with LINE_END after every line.

    Words below the minimum count are already gone. Document `d` is the entries from
    `document_starts[d]` to `document_starts[d + 1]`. In a resample a count may be 0, and the
    counts need not be sorted.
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
