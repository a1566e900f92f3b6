"""Pearson's and Spearman's correlations, ranks, and a bootstrap over the words of rated pairs.

scipy.stats is not used: importing it takes about a second, longer than scoring a file of rated
pairs, and it has neither the weights that the bootstrap needs nor partial correlations.
"""

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.intervals import LEVEL

DRAWS = 1000
BATCH_ELEMENTS = 1 << 20
MIN_WORDS = 5
# Ranks are scaled to a range of 1, so a variance below this is rounding error.
MIN_VARIANCE = 1e-12


def pearson(x: Floats, y: Floats, *, tolerance: float = 0.0) -> Floats:
    """Pearson's r along the last axis, leaving out the places where either side is NaN.

    The result is NaN where a side's values all lie within `tolerance` of each other.
    """
    sides = np.array([x, y], np.float64)
    present = np.isfinite(sides).all(axis=0)
    high = sides.max(axis=-1, where=present, initial=-np.inf)
    low = sides.min(axis=-1, where=present, initial=np.inf)
    # Scaled first, so that the squares neither overflow nor vanish.
    scale = np.maximum(high, -low).clip(min=np.finfo(np.float64).tiny)
    sides = np.where(present, sides, 0) / scale[..., None]
    means = sides.sum(axis=-1) / present.sum(axis=-1).clip(min=1)
    centred = (sides - means[..., None]) * present
    squares = np.where(high > low + tolerance, (centred**2).sum(axis=-1), np.nan)
    return (centred.prod(axis=0).sum(axis=-1) / np.sqrt(squares.prod(axis=0))).clip(-1, 1)


def ranks(values: Floats, weights: Floats | Ints | None = None) -> Floats:
    """Ranks from 1, with ties sharing their mean rank.

    `weights` says how often each value counts. A matrix of them gives a row of ranks for each row.
    """
    weights = np.ones(len(values)) if weights is None else weights
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ends = np.cumsum(sizes)
    below = np.insert(weights[..., np.argsort(values)].cumsum(axis=-1), 0, 0, axis=-1)
    return (below[..., (ends - sizes)[groups]] + below[..., ends[groups]] + 1) / 2


def spearman(columns: Floats, weights: Floats | Ints | None = None) -> Floats:
    """Spearman's correlation of the first two columns, with any others partialled out.

    It is NaN where one does not vary. `weights` says how often each observation counts, and a
    matrix of them gives a correlation for each row.
    """
    weights = np.ones(len(columns)) if weights is None else weights
    total = weights.sum(axis=-1, keepdims=True).clip(min=1)
    centred = np.stack([(ranks(c, weights) - 0.5) / total - 0.5 for c in columns.T], axis=-2)
    covariance = centred * (weights / total)[..., None, :] @ centred.swapaxes(-1, -2)
    residual = covariance[..., :2, :2]
    if columns.shape[1] > 2:
        controls = np.linalg.pinv(covariance[..., 2:, 2:], rcond=1e-9, hermitian=True)
        residual = residual - covariance[..., :2, 2:] @ controls @ covariance[..., 2:, :2]
    variances = residual[..., [0, 1], [0, 1]]
    variances = np.where(variances > MIN_VARIANCE, variances, np.nan)
    return (residual[..., 0, 1] / np.sqrt(variances.prod(axis=-1))).clip(-1, 1)


def finite_or_none(value: float | Floats) -> float | None:
    """One number as an answer holds it: JSON has no NaN."""
    return float(value) if np.isfinite(value) else None


def word_bootstrap(columns: Floats, pairs: Ints) -> tuple[float, float] | None:
    """Percentile bootstrap limits of `spearman`, resampling the words and not the pairs.

    A pair counts once for each way of drawing its words.
    """
    words, indices = np.unique(pairs, return_inverse=True)
    if len(words) < MIN_WORDS:
        return None
    first, second = indices.reshape(-1, 2).T
    random, step = np.random.default_rng(0), max(1, BATCH_ELEMENTS // len(pairs))
    results = []
    for done in range(0, DRAWS, step):
        drawn = random.multinomial(
            len(words), [1 / len(words)] * len(words), min(step, DRAWS - done)
        )
        weights = drawn[:, first] * np.where(first == second, 1, drawn[:, second])
        results.append(spearman(columns, weights))
    values = np.concatenate(results)
    if np.isfinite(values).mean() < 0.5:
        return None
    low, high = np.nanquantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)
