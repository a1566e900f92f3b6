"""The counts as a scipy matrix. It stands apart, since scipy takes long to load."""

import numpy as np
from scipy import sparse

from nearword_trainer.cooccurrence.bands import UNIT, Band
from nearword_trainer.cooccurrence.counter import (
    COUNTING_MEMORY,
    Window,
    count_cooccurrences,
    nothing_to_count,
)
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run


def cooccurrence_matrix(corpus: EncodedCorpus, window: Window, run: Run) -> sparse.csr_array:
    """The counts as one sparse matrix, for algorithms that transform it as a whole."""

    def rows(band: Band) -> sparse.csr_array:
        cells = (band.sums / UNIT).astype(np.float32), band.columns.copy(), band.starts.astype("i4")
        return sparse.csr_array(cells, shape=(len(band.words), len(corpus.words)))

    bands = count_cooccurrences(corpus, window, rows, run, memory=COUNTING_MEMORY)
    matrix = sparse.vstack(bands, format="csr")
    if not matrix.nnz:
        raise nothing_to_count()
    return matrix
