"""Permutation tests of covariates in a regression of vectors, where whole clusters are the units.

Both tests first remove the other covariates from the outcomes and from the tested columns, and
remove them again from each rearrangement (Dekker's double semi-partialling; Winkler et al. 2014
find it as accurate as Freedman and Lane's method, which would refit every dimension each time).
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.stats.regression import TOLERANCE, Sample, basis, own_span, residuals

Method = Literal["permutation", "sign_flip"]

FIRST_BATCH = 64
VALUES_AT_ONCE = 1 << 18
# A sequential test stops at this many draws as extreme as the data: p is then known to a fifth.
ENOUGH_HITS = 20
# A sequential test rearranges about this many clusters in all, and then extrapolates.
MAX_CLUSTER_DRAWS = 50_000_000
MIN_DRAWS = 999
TAIL_DRAWS = 100


class ClusterPermutation:
    """The test for covariates that are constant in each cluster, which it deals out afresh.

    Clusters change places only with those in the same categories of the other covariates. The
    statistic is studentised, because a cluster of one observation is noisier than one of fifty,
    and one group may have more of them.
    """

    method: Method = "permutation"

    def __init__(self, sample: Sample, tested: Sequence[int]) -> None:
        design = sample.cluster_sums(sample.weights * sample.design)
        strata = _strata(np.delete(design, tested, axis=1))
        order = np.argsort(strata, kind="stable")
        design, outcomes = design[order], sample.cluster_sums(sample.weights * sample.outcomes)
        edges = np.flatnonzero(np.diff(strata[order], prepend=-1, append=-1)).tolist()
        self._strata = [slice(*edge) for edge in pairwise(edges) if edge[1] - edge[0] > 1]
        self._others = basis(np.delete(design, tested, axis=1))
        self._tested = own_span(design[:, tested], self._others)
        self._outcomes = residuals(outcomes[order], self._others)
        free = 1 - np.square(self._others).sum(axis=1)
        self._variances = np.square(self._outcomes).sum(axis=1) / free.clip(min=TOLERANCE)
        self.size = self._tested.size
        self.smallest_p = 1.0
        if self.size and len(design) > self._others.shape[1] + self._tested.shape[1]:
            self.smallest_p = self._smallest_p(sample.design[sample.starts[order]][:, tested])

    def observed(self) -> float:
        return float(self._statistics(self._tested.T[:, None])[0])

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        places = np.tile(np.arange(len(self._tested)), (count, 1))
        for stratum in self._strata:
            random.permuted(places[:, stratum], axis=1, out=places[:, stratum])
        return self._statistics(self._tested.T.take(places, axis=1))

    def _statistics(self, columns: Floats) -> Floats:
        """The sum of products between different clusters, over its standard deviation.

        `columns` is indexed by tested column, rearrangement and cluster.
        """
        flat = columns.reshape(-1, columns.shape[-1])
        columns = (flat - flat @ self._others @ self._others.T).reshape(columns.shape)
        total = np.square(flat @ self._outcomes).sum(axis=1).reshape(len(columns), -1).sum(axis=0)
        scaled = (columns * np.sqrt(self._variances)).swapaxes(0, 1)
        own = np.einsum("rcg,rcg->rg", scaled, scaled)
        variance = np.square(scaled @ scaled.swapaxes(1, 2)).sum(axis=(1, 2))
        variance -= np.einsum("rg,rg->r", own, own)
        return _ratio(total - own.sum(axis=1), np.sqrt(variance.clip(min=0)))

    def _smallest_p(self, values: Floats) -> float:
        """One over the number of distinct arrangements, or two if each has a mirror image."""
        log_count, mirrored = 0.0, self._tested.shape[1] == 1
        kinds = _row_numbers(values)
        for stratum in self._strata:
            counts = np.bincount(kinds[stratum]).tolist()
            log_count += math.lgamma(sum(counts) + 1) - sum(math.lgamma(n + 1) for n in counts)
            ranked = np.sort(self._tested[stratum, 0])
            mirrored = mirrored and np.abs(ranked + ranked[::-1]).max() < TOLERANCE
        return min(1.0, (1 + mirrored) * math.exp(-log_count))


class ClusterSignFlip:
    """The test for covariates that vary within clusters, which cannot then change places.

    It flips the sign of each cluster's contribution to the coefficient, and divides by the length
    of the flipped covariate that the others leave unexplained.
    """

    method: Method = "sign_flip"

    def __init__(self, sample: Sample, tested: Sequence[int]) -> None:
        root = np.sqrt(sample.weights)
        others = basis(root * np.delete(sample.design, tested, axis=1))
        own = own_span(root * sample.design[:, tested], others)
        outcomes = residuals(root * sample.outcomes, others)
        self._rank = own.shape[1]
        self._scores = sample.cluster_sums(_row_products(own, outcomes))
        self._overlaps = sample.cluster_sums(_row_products(own, others))
        informative = int((sample.cluster_sums(own**2).sum(axis=1) > TOLERANCE).sum())
        self.size = len(self._scores) * self._rank
        self.smallest_p = min(1.0, 0.5 ** (informative - 1))

    def observed(self) -> float:
        return float(self._statistics(np.ones((1, len(self._scores))))[0])

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        return self._statistics(random.integers(2, size=(count, len(self._scores))) * 2.0 - 1)

    def _statistics(self, signs: Floats) -> Floats:
        unexplained = self._rank - np.square(signs @ self._overlaps).sum(axis=1)
        total = np.square(signs @ self._scores).sum(axis=1)
        return _ratio(total, np.where(unexplained > TOLERANCE, unexplained, 0))


ClusterTest = ClusterPermutation | ClusterSignFlip


class RandomisedTest(Protocol):
    """A statistic of the data, and of rearrangements that each move `size` values."""

    size: int
    smallest_p: float

    def observed(self) -> float: ...

    def draw(self, random: np.random.Generator, count: int) -> Floats: ...


class SequentialResult(NamedTuple):
    """A p-value. Unless it is `final`, more draws could make it smaller."""

    p_value: float
    final: bool


def cluster_test(sample: Sample, tested: Sequence[int], *, product: bool = False) -> ClusterTest:
    """The test that some columns of the design have no effect, given the other columns.

    A `product` of other columns cannot be permuted while they stay.
    """
    values = sample.design[:, tested]
    constant = (values == values[sample.starts][sample.clusters]).all()
    return (ClusterPermutation if constant and not product else ClusterSignFlip)(sample, tested)


def p_value(test: ClusterTest, draws: int) -> float:
    """The share of seeded rearrangements, and the data's own, that are as extreme as the data."""
    if test.smallest_p == 1:
        return 1.0
    threshold = _threshold(test)
    hits = sum(int((batch >= threshold).sum()) for batch in _batches(test, draws, 0))
    return max(test.smallest_p, (hits + 1) / (draws + 1))


def sequential_p_value(test: RandomisedTest, most_draws: int, seed: int) -> SequentialResult:
    """A p-value that stops drawing once it is clearly large (Besag and Clifford 1991).

    Where there are too many clusters to make `most_draws`, the tail of those that can be made is
    extended as an exponential, which is how a sum of squared normals ends.
    """
    draws = min(most_draws, max(MIN_DRAWS, MAX_CLUSTER_DRAWS // test.size))
    threshold, hits, done, largest = _threshold(test), 0, 0, np.empty(0)
    for batch in _batches(test, draws, seed):
        extreme = np.flatnonzero(batch >= threshold)
        if hits + len(extreme) >= ENOUGH_HITS:
            needed = done + int(extreme[ENOUGH_HITS - hits - 1]) + 1
            return SequentialResult(max(test.smallest_p, ENOUGH_HITS / needed), final=True)
        hits, done = hits + len(extreme), done + len(batch)
        largest = np.sort(np.concatenate([largest, batch]))[-TAIL_DRAWS:]
    p = (hits + 1) / (draws + 1)
    if draws < most_draws and not hits and (scale := largest[1:].mean() - largest[0]) > 0:
        tail = TAIL_DRAWS / draws * math.exp((largest[0] - threshold) / scale)
        p = min(p, max(tail, 1 / (most_draws + 1)))
    return SequentialResult(max(test.smallest_p, p), final=bool(p <= test.smallest_p))


def _threshold(test: RandomisedTest) -> float:
    """Just under the observed statistic, so that the same arrangement counts as a tie."""
    observed = test.observed()
    return observed - TOLERANCE * abs(observed)


def _batches(test: RandomisedTest, draws: int, seed: int) -> Iterator[Floats]:
    random, count = np.random.default_rng(seed), FIRST_BATCH
    while draws:
        check_cancelled()
        count = min(count, draws, max(1, VALUES_AT_ONCE // max(test.size, FIRST_BATCH)))
        yield test.draw(random, count)
        draws, count = draws - count, 2 * count


def _strata(others: Floats) -> Ints:
    """A number for each combination of the two-valued columns, unless most are unique."""
    others = others.round(9)
    lowest = others == others.min(axis=0)
    two_valued = (lowest | (others == others.max(axis=0))).all(axis=0)
    strata = _row_numbers(lowest[:, two_valued])
    alone = np.count_nonzero(np.bincount(strata) == 1)
    return strata if 2 * alone <= len(strata) else np.zeros_like(strata)


def _row_numbers(rows: np.ndarray) -> Ints:
    """A number for each row, the same for equal rows."""
    numbers = np.zeros(len(rows), np.int64)
    order = np.lexsort(rows.T)
    numbers[order[1:]] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1).cumsum()
    return numbers


def _row_products(first: Floats, second: Floats) -> Floats:
    """Each row's outer product, flattened."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def _ratio(values: Floats, scales: Floats) -> Floats:
    return np.divide(values, scales, out=np.zeros_like(values), where=scales > 0)
