"""A one-sided permutation test of a difference of means, and corrections for many tests."""

from collections.abc import Sequence
from itertools import accumulate
from math import comb
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.cancellation import check_cancelled

# Enough to enumerate any split of 36 values, or of many more where one side is small.
MAX_SUBSETS = 1 << 18
MAX_DRAWS = 100_000
MIN_DRAWS = 1_000
# Long lists get fewer draws, so that about this many values are shuffled.
SHUFFLED_VALUES = 10_000_000
BATCH_DRAWS = 200
# The same values added in another order must count as a tie.
TIE_TOLERANCE = 1e-11


class PermutationResult(NamedTuple):
    """A p-value over `partitions` splits: all there are if `exact`, or else a seeded sample."""

    p_value: float
    partitions: int
    exact: bool


def permutation_test(first: Floats, second: Floats) -> PermutationResult:
    """Test whether the first set's mean exceeds the second's.

    p is the share of re-partitions in which it leads by as much, or more. scipy's test visits every
    partition, which for 36 values is nine billion.
    """
    # The lead rises with the first set's sum and falls with the second's: count on the smaller.
    if len(first) > len(second):
        first, second = -second, -first
    # Sorted, so that a sampled result does not depend on the order of the words.
    values = np.sort(np.concatenate([first, second]).astype(np.float64))
    size, threshold = len(first), float(first.sum(dtype=np.float64)) - TIE_TOLERANCE
    half = (len(values) + 1) // 2
    if all(total <= MAX_SUBSETS for total in accumulate(comb(half, j) for j in range(size + 1))):
        partitions = comb(len(values), size)
        hits = _count_exact(values, size, threshold)
        return PermutationResult(hits / partitions, partitions, exact=True)
    draws = min(MAX_DRAWS, max(MIN_DRAWS, SHUFFLED_VALUES // len(values)))
    hits = _count_sampled(values, size, threshold, draws)
    return PermutationResult((hits + 1) / (draws + 1), draws, exact=False)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, which control the family-wise error rate. scipy has none."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def benjamini_hochberg(p_values: Floats) -> list[float]:
    """Benjamini and Hochberg's q-values. scipy.stats has them, but takes a second to import."""
    order = np.argsort(p_values)[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(
        p_values[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return adjusted.tolist()


def _count_exact(values: Floats, size: int, threshold: float) -> int:
    """Count the subsets of `size` values whose sum reaches `threshold`.

    Meeting in the middle: a subset is some values from one half and the rest from the other.
    """
    left, right = _subset_sums(values[::2], size), _subset_sums(values[1::2], size)
    return sum(
        int((len(rest) - np.searchsorted(np.sort(rest), threshold - some)).sum())
        for some, rest in zip(left, reversed(right), strict=True)
    )


def _subset_sums(values: Floats, largest: int) -> list[Floats]:
    """The sums of all subsets, by size: entry `j` is for those of `j` values."""
    sums: list[Floats] = [np.zeros(1), *[np.empty(0)] * largest]
    for value in values:
        for size in range(largest, 0, -1):
            sums[size] = np.concatenate([sums[size], sums[size - 1] + value])
    return sums


def _count_sampled(values: Floats, size: int, threshold: float, draws: int) -> int:
    """Count the random subsets of `size` values whose sum reaches `threshold`."""
    random, hits = np.random.default_rng(0), 0
    for start in range(0, draws, BATCH_DRAWS):
        check_cancelled()
        copies = np.tile(values, (min(BATCH_DRAWS, draws - start), 1))
        hits += int((random.permuted(copies, axis=1)[:, :size].sum(axis=1) >= threshold).sum())
    return hits
