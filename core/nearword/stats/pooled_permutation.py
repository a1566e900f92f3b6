"""A permutation test of many items at once, for when only a few permutations can be afforded.

Twenty permutations give one item no p-value under 1/21. But once each item is standardised by its
own permuted values, all the items' permuted values can serve as one null distribution.
"""

from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Mask

# An item's variance is shrunk towards that of like items, which weighs as this many permutations.
PRIOR_WEIGHT = 10
FIRST_STRATUM = 25
MIN_VARIANCE = 1e-6


class PooledTest(NamedTuple):
    """Each item's standardised score, one-sided p-value and Benjamini-Hochberg q-value."""

    scores: Floats
    p_values: Floats
    q_values: Floats


def pooled_test(observed: Floats, permuted: Floats, family: Mask) -> PooledTest:
    """Test whether each of `observed` is high, against its column of `permuted`.

    Items run from the commonest, so that neighbours vary alike. A permuted value may be NaN. The
    items of `family` make the null distribution and the correction; the others change nothing.
    """
    from scipy.stats import false_discovery_control

    scores = _standardised(np.vstack([observed, permuted]), family)
    null = scores[1:, family]
    null = np.sort(null[np.isfinite(null)])
    p_values = (1 + len(null) - np.searchsorted(null, scores[0])) / (1 + len(null))
    ordered = np.sort(p_values[family])
    q_values = np.append(false_discovery_control(ordered), 1)[np.searchsorted(ordered, p_values)]
    return PooledTest(scores[0], p_values, q_values)


def _standardised(values: Floats, family: Mask) -> Floats:
    """Each value as a moderated t-statistic against the rest of its column. NaN if it is alone.

    The observed row is treated as any other, so under the null the rows stay exchangeable.
    """
    present = np.isfinite(values)
    filled = np.where(present, values, 0)
    others = present.sum(axis=0) - present
    others = np.where(others > 0, others, np.nan)
    sums, squares = filled.sum(axis=0) - filled, (filled**2).sum(axis=0) - filled**2
    deviations, freedom = squares - sums**2 / others, others - 1
    typical = _typical(deviations / np.where(freedom > 0, freedom, np.nan), family)
    variances = (deviations + PRIOR_WEIGHT * typical) / (freedom + PRIOR_WEIGHT)
    return (values - sums / others) / np.sqrt(variances.clip(min=MIN_VARIANCE) * (1 + 1 / others))


def _typical(variances: Floats, family: Mask) -> Floats:
    """For each column, the median variance of its stratum. Strata double in size along the row."""
    places = (np.cumsum(family) - 1).clip(0)
    strata = np.log2(1 + places / FIRST_STRATUM).astype(int)
    medians = []
    for stratum in range(strata.max() + 1):
        own = variances[:, family & (strata == stratum)]
        medians.append(np.median(own[np.isfinite(own)]) if np.isfinite(own).any() else 1)
    return np.array(medians)[strata]
