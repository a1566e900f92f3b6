"""How differently two spaces use a word, without mapping one onto the other.

A word's profile is its cosine with each of a set of anchor words. Profiles from different spaces
can be correlated, whatever their axes and sizes.
"""

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.replicates import saw
from nearword.space import Space

# A rare anchor's own noise enters every word's distance, so only the commonest fifth serve.
FEWEST_ANCHORS, MOST_ANCHORS, WORDS_AN_ANCHOR = 200, 5000, 5
# Below this a profile's variance is rounding error.
FLAT = 1e-12


def profile_distances(first: Space, rows_a: Ints, second: Space, rows_b: Ints) -> Floats:
    """1 - Pearson's r of each word's two profiles, or NaN. The leading words are the anchors."""
    seen = saw(first, rows_a) & saw(second, rows_b)
    distances = np.full(len(rows_a), np.nan)
    if not seen.any():
        return distances
    a, b = first.unit(rows_a[seen]).astype(np.float64), second.unit(rows_b[seen]).astype(np.float64)
    count = min(max(FEWEST_ANCHORS, len(a) // WORDS_AN_ANCHOR), MOST_ANCHORS)
    anchors_a, anchors_b = (unit[:count] - unit[:count].mean(0) for unit in (a, b))
    # A profile is anchors @ word, so its products need only the anchors' small Gram matrices.
    covariance = _products(a, anchors_a.T @ anchors_b, b)
    variances = _products(a, anchors_a.T @ anchors_a, a) * _products(b, anchors_b.T @ anchors_b, b)
    r = covariance / np.sqrt(np.where(variances > FLAT, variances, np.nan))
    distances[seen] = (1 - r).clip(0, 2)
    return distances


def replicate_noise(replicates: list[Space], rows: Ints) -> Floats:
    """Each word's mean distance from one replicate to the next. NaN if no two in a row saw it."""
    ring = zip(replicates, replicates[1:] + replicates[: len(replicates) > 2], strict=False)
    distances = np.array([profile_distances(one, rows, other, rows) for one, other in ring])
    measured = np.isfinite(distances).sum(axis=0)
    return np.nansum(distances, axis=0) / np.where(measured, measured, np.nan)


def _products(left: Floats, gram: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left @ gram, right)
