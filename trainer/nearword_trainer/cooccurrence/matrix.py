"""The counts as a scipy matrix. It stands apart, since scipy takes long to load."""

from array import array
from typing import Any

import numpy as np
from scipy import sparse

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.cooccurrence.bands import UNIT, Band
from nearword_trainer.cooccurrence.counter import (
    COUNTING_MEMORY,
    Window,
    count_cooccurrences,
    nothing_to_count,
)
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.memory import release_freed_memory
from nearword_trainer.runtime.run import Run


def cooccurrence_matrix(corpus: EncodedCorpus, window: Window, run: Run) -> sparse.csr_array:
    """The counts as one sparse matrix, for algorithms that transform it as a whole."""

    def rows(band: Band) -> tuple[Ints, Ints, Floats]:
        return np.diff(band.starts), band.columns, np.divide(band.sums, UNIT, dtype=np.float32)

    # They grow in place, where joining the bands at the end would hold the matrix twice.
    whole: list[array[Any]] = [array("q", [0]), array("i"), array("f")]
    for parts in count_cooccurrences(corpus, window, rows, run, memory=COUNTING_MEMORY):
        for numbers, part in zip(whole, parts, strict=True):
            numbers.frombytes(part.view(np.uint8).data)
    release_freed_memory()
    lengths, columns, counts = map(np.asarray, whole)
    if not len(counts):
        raise nothing_to_count()
    starts = lengths.cumsum(dtype=sparse.get_index_dtype(maxval=len(counts)))
    return sparse.csr_array((counts, columns, starts), shape=(len(corpus.words),) * 2)
