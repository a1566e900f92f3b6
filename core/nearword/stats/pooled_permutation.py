"""A permutation test of many items at once, for when only a few permutations can be afforded.

Twenty permutations give one item no p-value under 1/21. But once each item is standardised by its
own permuted values, all the items' permuted values can serve as one null distribution.
"""

from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Mask

# An item's variance is shrunk towards the typical one, which weighs as this many permutations.
PRIOR_WEIGHT = 4
MIN_VARIANCE = 1e-6


class PooledTest(NamedTuple):
    """Each item's standardised score, one-sided p-value and Benjamini-Hochberg q-value."""

    scores: Floats
    p_values: Floats
    q_values: Floats


def pooled_test(observed: Floats, permuted: Floats, family: Mask) -> PooledTest:
    """Test whether each of `observed` is high, against its column of `permuted`.

    Values are centred on zero, and a permuted one may be NaN. The items of `family` make the null
    distribution and the correction; the others are judged by it, and change nothing.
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
    """Each value as a moderated t-statistic against the rest of its column.

    The observed row is treated as any other, so under the null the rows stay exchangeable.
    """
    present = np.isfinite(values)
    filled = np.where(present, values, 0)
    others = present.sum(axis=0) - present
    sums, squares = filled.sum(axis=0) - filled, (filled**2).sum(axis=0) - filled**2
    # Zero, the typical mean, counts as one more value, so that a column of one still has a mean.
    means = sums / (others + 1)
    deviations = squares - sums * means
    typical = np.median((deviations / others.clip(min=1))[:, family])
    variances = (deviations + PRIOR_WEIGHT * typical) / (others + PRIOR_WEIGHT)
    return (values - means) / np.sqrt(variances.clip(min=MIN_VARIANCE) * (1 + 1 / (others + 1)))
