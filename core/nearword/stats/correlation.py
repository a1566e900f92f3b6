"""Rank correlations over pairs of words, with intervals from resampling the words."""

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.intervals import LEVEL

DRAWS = 1000
NUMBERS_AT_ONCE = 1 << 20
FEWEST_WORDS = 5
# Ranks run from 0 to 1, so a variance below this is rounding error.
FLAT = 1e-12


def spearman(columns: Floats, weights: Floats | Ints) -> Floats:
    """Of the first two columns, with any others partialled out; NaN where one does not vary.

    There is a result for each line of `weights`, which says how often each pair counts.
    """
    shares = weights / weights.sum(axis=1, keepdims=True).clip(min=1)
    ranks = np.stack([_centred_ranks(column, shares) for column in columns.T], axis=1)
    covariance = ranks * shares[:, None] @ ranks.transpose(0, 2, 1)
    left = covariance[:, :2, :2]
    if columns.shape[1] > 2:
        controls = np.linalg.pinv(covariance[:, 2:, 2:], rcond=1e-9, hermitian=True)
        left = left - covariance[:, :2, 2:] @ controls @ covariance[:, 2:, :2]
    variances = left[:, [0, 1], [0, 1]]
    spreads = np.sqrt(np.where(variances > FLAT, variances, np.nan))
    return (left[:, 0, 1] / spreads.prod(axis=1)).clip(-1, 1)


def word_bootstrap(columns: Floats, pairs: Ints) -> tuple[float, float] | None:
    """Percentile limits of `spearman`. A pair counts once for each way of drawing its words."""
    words, places = np.unique(pairs, return_inverse=True)
    if len(words) < FEWEST_WORDS:
        return None
    first, second = places.reshape(-1, 2).T
    random, step = np.random.default_rng(0), max(1, NUMBERS_AT_ONCE // len(pairs))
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


def _centred_ranks(values: Floats, shares: Floats) -> Floats:
    """The share of pairs below each value, plus half of those tied with it, less a half."""
    order = np.argsort(values)
    below = np.pad(shares[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    lower, upper = (values[order].searchsorted(values, side) for side in ("left", "right"))  # type: ignore[call-overload]
    return (below[:, lower] + below[:, upper] - below[:, -1:]) / 2
