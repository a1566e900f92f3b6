"""Joining trained vectors with those of PPMI, whose errors on little text are different ones."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile
from nearword.vectors.space import normalised
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

# Narrower than the trained window on little text, so that the two differ more.
WINDOW = 5
# The trained vectors make up for a rough factorization.
ROUNDS = 5


def join_ppmi(fitted: Fitted, corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Apply `ppmi_weight` to a finished fit. The context vectors are lost, with their space.

    Each word's two directions are set side by side, and projected on their `dim` main axes. The
    word keeps its length, which sums of vectors and `init` rely on.
    """
    if not settings.ppmi_weight:
        return fitted
    # Only now, since scipy takes long to load.
    from nearword_trainer.algorithms import ppmi, svd

    try:
        matrix = ppmi.ppmi_matrix(corpus, Settings(window=WINDOW), run)
    except InvalidFile:  # No two words meet, as may happen in a resample or a small split.
        return fitted
    if not matrix.nnz:
        return fitted
    dim = min(settings.dim, len(corpus.words))
    # A resample lacks some words, which must not sway the axes.
    occurs = corpus.counts > 0
    reduced = svd.reduced_rows(matrix, dim, ppmi.SINGULAR_VALUE_POWER, run, ROUNDS)
    counted = normalised(reduced[occurs])
    trained = fitted.vectors[occurs]
    if settings.center:
        met = counted.any(axis=1)
        counted[met] = normalised(counted[met] - counted[met].mean(axis=0))
    both = np.hstack([normalised(trained), np.float32(settings.ppmi_weight) * counted])
    joined = normalised(_on_main_axes(both, settings.dim))
    joined *= np.linalg.norm(trained, axis=1, keepdims=True)
    if settings.center:
        joined -= joined.mean(axis=0, dtype=np.float64)
    vectors = np.zeros_like(fitted.vectors)
    vectors[occurs] = joined
    return replace(fitted, vectors=vectors, context=None)


def _on_main_axes(rows: Floats, dim: int) -> Floats:
    # One BLAS thread, since its sums would depend on the count.
    with threadpool_limits(1):
        _, axes = np.linalg.eigh(rows.T @ rows)
        return rows @ np.ascontiguousarray(axes[:, ::-1][:, :dim])
