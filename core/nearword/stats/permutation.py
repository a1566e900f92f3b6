"""A one-sided permutation test of a difference of means, and Holm's correction."""

from collections.abc import Sequence
from itertools import accumulate
from math import comb
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats

# Enough to enumerate any split of 36 values, or of many more where one side is small.
MOST_SUBSETS = 1 << 18
MOST_DRAWS = 100_000
FEWEST_DRAWS = 1_000
# Long lists get fewer draws, so that about this many values are shuffled.
SHUFFLED_VALUES = 10_000_000
DRAWS_AT_ONCE = 200
# The same values added in another order must count as a tie.
TIE = 1e-11


class Permutation(NamedTuple):
    p_value: float
    partitions: int
    exact: bool


def permutation_test(first: Floats, second: Floats) -> Permutation:
    """The share of re-partitions in which the first set's mean leads by as much, or more."""
    # The lead rises with the first set's sum and falls with the second's: count on the smaller.
    if len(first) > len(second):
        first, second = -second, -first
    # Sorted, so that a sampled result does not depend on the order of the words.
    values = np.sort(np.concatenate([first, second]).astype(np.float64))
    size, least = len(first), float(first.sum(dtype=np.float64)) - TIE
    half = (len(values) + 1) // 2
    if all(total <= MOST_SUBSETS for total in accumulate(comb(half, j) for j in range(size + 1))):
        partitions = comb(len(values), size)
        return Permutation(_enumerated(values, size, least) / partitions, partitions, True)
    draws = min(MOST_DRAWS, max(FEWEST_DRAWS, SHUFFLED_VALUES // len(values)))
    return Permutation((_sampled(values, size, least, draws) + 1) / (draws + 1), draws, False)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding in the family is at most the threshold."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def _enumerated(values: Floats, size: int, least: float) -> int:
    """Meeting in the middle: a subset is some values from one half and the rest from the other."""
    left, right = _subset_sums(values[::2], size), _subset_sums(values[1::2], size)
    return sum(
        int((len(rest) - np.searchsorted(np.sort(rest), least - some)).sum())
        for some, rest in zip(left, reversed(right), strict=True)
    )


def _subset_sums(values: Floats, largest: int) -> list[Floats]:
    """Entry `j` holds the sum of every subset of `j` values."""
    sums: list[Floats] = [np.zeros(1), *[np.empty(0)] * largest]
    for value in values:
        for size in range(largest, 0, -1):
            sums[size] = np.concatenate([sums[size], sums[size - 1] + value])
    return sums


def _sampled(values: Floats, size: int, least: float, draws: int) -> int:
    random, hits = np.random.default_rng(0), 0
    for start in range(0, draws, DRAWS_AT_ONCE):
        copies = np.tile(values, (min(DRAWS_AT_ONCE, draws - start), 1))
        hits += int((random.permuted(copies, axis=1)[:, :size].sum(axis=1) >= least).sum())
    return hits
