"""How far vectors change with a covariate, and where in time they change most."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.intervals import LEVEL
from nearword.stats.regression import TOLERANCE, Sample, basis, own_span, residuals

# Added to the squared length of a mean of unit vectors. The mean of a word that is used
# everywhere, such as `the`, is so short that any drift would turn it right round.
SHORT_MEAN = 0.02
# Each side of a break holds this share of the clusters, and at least this many.
MIN_SIDE_SHARE, MIN_SIDE = 0.05, 2
# The step's direction is estimated too, and other changes compete with it. Set on planted swaps.
OVERDISPERSION = 1.6
TESTED_SPLITS = 16
MAX_FLIPPED = 300


def change_size(sample: Sample, tested: Sequence[int], groups: Ints) -> float:
    """The cosine distance between the mean outcomes of two different groups, less its noise.

    It is averaged over pairs of clusters, so a thin group counts for little and none is the
    reference. The outcomes are means of unit vectors, and `groups` numbers each cell's.
    """
    root, clusters = np.sqrt(sample.weights), len(sample.starts)
    others = basis(root * np.delete(sample.design, tested, axis=1))
    own = own_span(root * sample.design[:, tested], others)
    outcomes = residuals(root * sample.outcomes, others)
    errors, span = residuals(outcomes, own), np.hstack([others, own])

    def by_cluster(values: Floats) -> Floats:
        sums = (sample.cluster_sums(column[:, None] * values) for column in own.T)
        return sum((np.square(found).sum(axis=1) for found in sums), np.zeros(clusters))

    free = 1 - by_cluster(span) / sample.cluster_sums(own**2).sum(axis=1).clip(min=TOLERANCE)
    noise = by_cluster(errors) / free.clip(min=TOLERANCE)
    if (alone := free < math.sqrt(TOLERANCE)).any():
        # A group of one cluster cannot show its noise, so all of its difference counts as that.
        noise[alone] = by_cluster(outcomes)[alone]
    unlike = clusters * (1 - np.square(np.bincount(groups, sample.weights[:, 0]) / clusters).sum())
    explained = np.square(own.T @ outcomes).sum()
    length = np.square((sample.weights * sample.outcomes).sum(axis=0) / clusters).sum()
    distance = (explained - noise.sum()) / (unlike * (length + SHORT_MEAN) + explained / 2)
    return max(float(distance), 0.0)


class Located(NamedTuple):
    """The likeliest first time of the later state, and the ends of its 95% interval."""

    time: int
    low: int
    high: int


def _long_run_squares(errors: np.ndarray) -> float:
    """The sum of squares of errors in time order, more if neighbours are alike (Newey-West)."""
    width = round(math.sqrt(len(errors)))
    return float(max(errors @ errors, np.square(np.convolve(errors, np.ones(width))).sum() / width))


class BreakSearch:
    """The search for one step in a sample's outcomes, whose design holds only the controls.

    As a test it takes the largest studentised step of several, and flips the sign of each
    cluster's contribution to them all, so that the p-value allows for the search.
    """

    def __init__(self, sample: Sample, times: Ints) -> None:
        self._root = root = np.sqrt(sample.weights)
        self._others = others = basis(root * sample.design)
        self._outcomes = residuals(root * sample.outcomes, others)
        self._times, self._moments = np.unique(times, return_inverse=True)
        clusters, later = len(sample.starts), self._later_sums(sample.weights)[:, 0]
        self._lengths = later - np.square(self._later_sums(root * others)).sum(axis=1)
        least = max(MIN_SIDE, MIN_SIDE_SHARE * clusters) - TOLERANCE
        usable = (np.minimum(later, clusters - later) >= least) & (self._lengths > 1e-6)
        self._splits = np.flatnonzero(usable)
        self.smallest_p = 0.5 ** (clusters - 1) if len(self._splits) else 1.0
        if len(self._splits):
            self._prepare_flips(sample)

    def locate(self) -> Located:
        """The step's place, with the central 95% of its likelihood over time."""
        steps = self._later_sums(self._root * self._outcomes)[self._splits]
        lengths, noise = self._lengths[self._splits], np.square(self._outcomes).sum(axis=1)
        explained = np.square(steps).sum(axis=1) / lengths
        # A short side of noisy clusters would otherwise pass for the step.
        for at, split in enumerate(self._splits.tolist()):
            explained[at] -= self._step_columns([split])[:, 0] ** 2 @ noise
        best = int(explained.argmax())
        direction = steps[best] / max(float(np.linalg.norm(steps[best])), TOLERANCE)
        along = residuals(self._outcomes @ direction, self._step_columns([self._splits[best]]))
        by_time = np.bincount(self._moments, self._root[:, 0] * along)
        variance = max(_long_run_squares(by_time) / (self._root**2).sum(), TOLERANCE)
        # A step between two observed times may have come at any time after the first.
        ends, starts = self._times[self._splits], self._times[self._splits - 1] + 1
        mass = np.exp((explained - explained[best]) / (2 * OVERDISPERSION * variance)) * (
            ends - starts + 1
        )
        tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        low, high = (mass.cumsum() / mass.sum()).searchsorted(tails)
        return Located(int(ends[best]), int(starts[min(low, best)]), int(ends[max(high, best)]))

    def observed(self) -> float:
        return float(self._statistics(np.ones((1, self._scores.shape[1])))[0])

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        return self._statistics(random.integers(2, size=(count, self._scores.shape[1])) * 2.0 - 1)

    def _prepare_flips(self, sample: Sample) -> None:
        from scipy.sparse import csr_array

        spread = np.linspace(0, len(self._splits) - 1, TESTED_SPLITS).round().astype(int)
        columns = self._step_columns(self._splits[np.unique(spread)])
        # Very many clusters are flipped in bundles, which is as valid and much quicker.
        bundles, cells = sample.clusters % MAX_FLIPPED, np.arange(len(columns))
        sums = [csr_array((column, (bundles, cells))) for column in columns.T]
        self._scores = np.array([summing @ self._outcomes for summing in sums])
        self._overlaps = np.array([summing @ self._others for summing in sums])
        products = self._scores @ self._scores.swapaxes(1, 2)
        own = np.einsum("tgg->tg", products)
        variances = np.square(products).sum(axis=(1, 2)) - np.square(own).sum(axis=1)
        self._own, self._scales = own.sum(axis=1), np.sqrt(variances.clip(min=TOLERANCE**2))
        self.size = own.size

    def _statistics(self, signs: Floats) -> Floats:
        unexplained = 1 - np.square(signs @ self._overlaps).sum(axis=2)
        totals = np.square(signs @ self._scores).sum(axis=2) / unexplained.clip(min=TOLERANCE)
        return ((totals.T - self._own) / self._scales).max(axis=1)

    def _step_columns(self, splits: Sequence[int] | Ints) -> Floats:
        """For each split, what being later adds to the controls, as a unit column."""
        later = self._root * (self._moments[:, None] >= splits)
        return residuals(later, self._others) / np.sqrt(self._lengths[splits])

    def _later_sums(self, values: Floats) -> Floats:
        """For each time, the sum of the rows at or after it."""
        sums = np.zeros((len(self._times), values.shape[1]))
        np.add.at(sums, self._moments, values)
        return sums[::-1].cumsum(axis=0)[::-1]
