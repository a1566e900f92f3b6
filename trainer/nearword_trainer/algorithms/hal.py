"""Hyperspace Analogue to Language (Lund and Burgess 1996): each dimension is a context word."""

import numpy as np
from scipy import sparse

from nearword.parts.contexts import DIMENSIONS
from nearword_trainer.algorithms.interface import Algorithm, Fitted, ParallelCounting
from nearword_trainer.cooccurrence import Window
from nearword_trainer.cooccurrence.matrix import cooccurrence_matrix
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings


def window(settings: Settings) -> Window:
    """HAL's window: it looks back only, with weights that fall in a straight line."""
    return Window(range(settings.window, 0, -1))


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Keep the `dim` columns of highest variance, among the contexts before and after."""
    before = cooccurrence_matrix(corpus, window(settings), run)
    halves = before, before.T
    variances = np.concatenate([_column_variances(half) for half in halves])
    kept = np.sort(np.argsort(-variances, kind="stable")[: settings.dim])
    sides, contexts = np.divmod(kept, len(corpus.words))
    columns = [half[:, contexts[sides == side]].toarray() for side, half in enumerate(halves)]
    dimensions = {"contexts": contexts.astype(np.int32), "after": sides.astype(bool)}
    return Fitted(np.hstack(columns), parts={DIMENSIONS: dimensions})


def _column_variances(matrix: sparse.sparray) -> np.ndarray:
    counts = matrix.astype(np.float64)
    return counts.power(2).mean(axis=0) - counts.mean(axis=0) ** 2


HAL = Algorithm({"dim": 200, "window": 10}, fit, cluster=ParallelCounting(window))
