"""Positive pointwise mutual information, made dense by SVD (Levy, Goldberg and Dagan 2015)."""

import numpy as np
from scipy import sparse

from nearword.runtime.errors import InvalidFile
from nearword_trainer.algorithms.interface import Algorithm, Fitted, ParallelCounting
from nearword_trainer.algorithms.svd import reduced_rows
from nearword_trainer.cooccurrence import Window
from nearword_trainer.cooccurrence.matrix import cooccurrence_matrix
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

CONTEXT_SMOOTHING = 0.75
SINGULAR_VALUE_POWER = 0.5
ROWS_AT_ONCE = 64


def window(settings: Settings) -> Window:
    """A symmetric window in which every distance weighs the same."""
    return Window([1] * settings.window, [1] * settings.window)


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Factorize the PPMI matrix of co-occurrence counts."""
    matrix = ppmi_matrix(corpus, settings, run)
    if not matrix.nnz:
        raise InvalidFile("No two words meet more often than by chance. Give more text.", "corpus")
    return Fitted(reduced_rows(matrix, settings.dim, SINGULAR_VALUE_POWER, run))


def ppmi_matrix(corpus: EncodedCorpus, settings: Settings, run: Run) -> sparse.csr_array:
    """The PPMI of each word, by row, with each context in its window."""
    return positive_pmi(cooccurrence_matrix(corpus, window(settings), run))


def positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Turns `counts` into max(0, log P(context | word) / P(context)), in place."""
    words, contexts = counts.sum(axis=1), counts.sum(axis=0) ** CONTEXT_SMOOTHING
    contexts /= contexts.sum()
    for first in range(0, len(words), ROWS_AT_ONCE):
        starts = counts.indptr[first : first + ROWS_AT_ONCE + 1]
        ratios, columns = (array[starts[0] : starts[-1]] for array in (counts.data, counts.indices))
        ratios /= np.repeat(words[first : first + ROWS_AT_ONCE], np.diff(starts))
        ratios /= contexts.take(columns)
        np.log(np.maximum(ratios, 1, out=ratios), out=ratios)
    counts.eliminate_zeros()
    return counts


PPMI = Algorithm({"dim": 100, "window": 5}, fit, cluster=ParallelCounting(window))
