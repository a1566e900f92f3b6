"""Scoring how differently two spaces use each word, without aligning them.

A word's profile is its cosine with each of a set of anchor words. Profiles from different spaces
can be correlated, whatever their axes and sizes.
"""

import numpy as np

from nearword.parts.replicates import has_vector
from nearword.questions.words.filters import rank_limit
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.cancellation import check_cancelled
from nearword.stats.correlation import ranks
from nearword.vectors.space import Space

MIN_SHARED_WORDS = 10
MIN_BAND_SIZE, MAX_BANDS = 50, 40
# The median absolute deviation of a normal distribution, in standard deviations.
NORMAL_MAD = 0.6745
MIN_SPREAD = 1e-3
# A rare anchor's own noise enters every word's distance, so only the commonest fifth serve.
MIN_ANCHORS, MAX_ANCHORS, WORDS_PER_ANCHOR = 200, 5000, 5
# Below this a profile's variance is rounding error.
MIN_VARIANCE = 1e-12


def standard_scores(a: Space, b: Space, rows: Ints, common: Mask, values: Floats) -> Floats:
    """By how many standard deviations each of `values` exceeds those of equally rare words.

    Only the `common` words set the standard, so the rest change no other's score.
    """
    rarity = _rarity(a, b, rows)
    known = np.flatnonzero(common & np.isfinite(values))
    if len(known) < MIN_SHARED_WORDS:
        return np.full(len(values), np.nan)
    known = known[np.argsort(rarity[known], kind="stable")]
    bands = np.array_split(known, min(max(1, len(known) // MIN_BAND_SIZE), MAX_BANDS))
    # Ties share a rank, so equally rare words meet the same standard.
    rank = np.interp(rarity, rarity[known], ranks(rarity[known]))
    centres = [rank[band].mean() for band in bands]
    residuals = values - np.interp(rank, centres, [np.median(values[band]) for band in bands])
    spreads = [np.median(abs(residuals[band])) / NORMAL_MAD for band in bands]
    return residuals / np.interp(rank, centres, spreads).clip(min=MIN_SPREAD)


def shared_rows(
    a: Space, b: Space, max_rank: int, min_count: float | None
) -> list[tuple[int, int]]:
    """The row in each model of every word common in both, the commonest first."""
    words_a, words_b = (
        space.vocabulary.first(rank_limit(space, max_rank, min_count)) for space in (a, b)
    )
    in_b = {word: row for row, word in enumerate(words_b)}
    pairs = [(row, in_b[word]) for row, word in enumerate(words_a) if word in in_b]
    return sorted(pairs, key=max)


def profile_distances(first: Space, second: Space, rows: Ints, common: Mask) -> Floats:
    """1 - Pearson's r of each word's two profiles, or NaN. The first `common` words are anchors."""
    check_cancelled()
    seen = has_vector(first, rows[:, 0]) & has_vector(second, rows[:, 1])
    distances = np.full(len(rows), np.nan)
    if not (candidates := int((seen & common).sum())):
        return distances
    a = first.unit(rows[seen, 0]).astype(np.float64)
    b = second.unit(rows[seen, 1]).astype(np.float64)
    count = min(max(MIN_ANCHORS, candidates // WORDS_PER_ANCHOR), MAX_ANCHORS, candidates)
    anchors_a, anchors_b = (unit[:count] - unit[:count].mean(0) for unit in (a, b))
    # A profile is anchors @ word, so its products need only the anchors' small Gram matrices.
    covariance = _bilinear_forms(a, anchors_a.T @ anchors_b, b)
    variances = _bilinear_forms(a, anchors_a.T @ anchors_a, a) * _bilinear_forms(
        b, anchors_b.T @ anchors_b, b
    )
    r = covariance / np.sqrt(np.where(variances > MIN_VARIANCE, variances, np.nan))
    distances[seen] = (1 - r).clip(0, 2)
    return distances


def mean_of_present(values: Floats) -> Floats:
    """Each column's mean, leaving out NaN. NaN for a column with nothing else."""
    present = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(present, present, np.nan)


def _rarity(a: Space, b: Space, rows: Ints) -> Floats:
    """A measure that rises with the sampling error of each word's distance.

    The errors of the two vectors add up, and each falls as its word's count grows.
    """
    if a.counts is None or b.counts is None:
        return rows.sum(axis=1, dtype=np.float64)
    return 1 / a.counts[rows[:, 0]].clip(min=1) + 1 / b.counts[rows[:, 1]].clip(min=1)


def _bilinear_forms(left: Floats, gram: Floats, right: Floats) -> Floats:
    """`left[i] @ gram @ right[i]` for each row `i`."""
    return np.einsum("ij,ij->i", left @ gram, right)
