"""Latent semantic analysis: words by documents, log-entropy weights and SVD."""

import numpy as np
from scipy import sparse

from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Step
from nearword_trainer.algorithms.interface import Algorithm, Fitted
from nearword_trainer.algorithms.svd import reduced_rows
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

BLOCK = 1 << 21


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Factorize the weighted matrix of words by documents."""
    matrix = log_entropy(_word_counts(corpus, run))
    if not matrix.nnz:
        raise InvalidFile(
            f"LSA needs documents that differ in their words, and the corpus has "
            f"{corpus.documents:,} that do not. "
            'Divide it with `document="line"` or `document="file"`.',
            "document",
        )
    return Fitted(reduced_rows(matrix, settings.dim, 1, run))


def _word_counts(corpus: EncodedCorpus, run: Run) -> sparse.csr_array:
    shape, blocks = (len(corpus.words), corpus.documents), []
    for start in range(0, corpus.length, BLOCK):
        stop = min(start + BLOCK, corpus.length)
        tokens = corpus.read(start, stop)
        places = np.flatnonzero(tokens != LINE_END)
        documents = np.searchsorted(corpus.document_starts, start + places, side="right") - 1
        cells = np.ones(len(places), np.float32), (tokens[places], documents.astype(np.int32))
        blocks.append(sparse.csr_array(cells, shape).tocoo(copy=True))
        run.progress(Step("Counting", stop, corpus.length))
    counts, *cell = map(np.concatenate, zip(*((b.data, b.row, b.col) for b in blocks), strict=True))
    return sparse.csr_array((counts, cell), shape)


def log_entropy(counts: sparse.csr_array) -> sparse.csr_array:
    """Apply log-entropy weighting.

    Turns `counts` into log(1 + count), times 1 less the word's normalised entropy, in place.
    """
    words, documents = counts.shape
    rows = np.repeat(np.arange(words), np.diff(counts.indptr))
    proportions = counts.data / np.bincount(rows, counts.data, words)[rows]
    entropy = np.bincount(rows, -proportions * np.log(proportions), words)
    weights = 1 - entropy / np.log(documents) if documents > 1 else np.zeros(words)
    # A word spread evenly weighs exactly nothing, rather than a rounding error.
    counts.data = np.log1p(counts.data) * weights.round(9).astype(np.float32)[rows]
    counts.eliminate_zeros()
    return counts


LSA = Algorithm({"dim": 100}, fit)
