"""Least squares of vectors on covariates, with cluster-robust estimates of a coefficient's length.

After Rodriguez, Spirling and Stewart 2023, and Green et al. 2025.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.intervals import LEVEL, Interval, Z

# Relative to 1, anything smaller is rounding error.
TOLERANCE = 1e-9
BISECTIONS = 40


@dataclass(frozen=True)
class Sample:
    """Clustered observations, with those that share a cluster and covariates merged in one cell.

    Each array has a row for each cell: its mean outcome, its covariates with the intercept first,
    its number of observations, and its cluster. Clusters are numbered from 0, in order.
    """

    outcomes: Floats
    design: Floats
    sizes: Ints
    clusters: Ints

    @cached_property
    def starts(self) -> Ints:
        """Each cluster's first cell."""
        return np.flatnonzero(np.diff(self.clusters, prepend=-1))

    @cached_property
    def weights(self) -> Floats:
        """Each cell's share of its cluster, as a column. So every cluster weighs the same."""
        return (self.sizes / np.bincount(self.clusters, self.sizes)[self.clusters])[:, None]

    def cluster_sums(self, values: Floats) -> Floats:
        """Rows for cells, added up to a row for each cluster."""
        return values if len(self.starts) == len(values) else np.add.reduceat(values, self.starts)


def basis(columns: Floats) -> Floats:
    """Orthonormal columns with the same span. There are fewer if some are collinear."""
    lengths = np.linalg.norm(columns, axis=0)
    vectors, values, _ = np.linalg.svd(columns / np.where(lengths, lengths, 1), full_matrices=False)
    return vectors[:, values > TOLERANCE]


def residuals(values: Floats, span: Floats) -> Floats:
    """What is left of each column of `values` after regressing it on an orthonormal `span`."""
    return values - span @ (span.T @ values)


def own_span(columns: Floats, others: Floats) -> Floats:
    """An orthonormal basis of what `columns` add to the span of `others`."""
    vectors, values, _ = np.linalg.svd(residuals(basis(columns), others), full_matrices=False)
    return vectors[:, values > math.sqrt(TOLERANCE)]


class Fit:
    """A weighted least-squares fit. `coefficients` has a vector for each column of the design."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        root = np.sqrt(sample.weights)
        design, outcomes = root * sample.design, root * sample.outcomes
        lengths = np.linalg.norm(design, axis=0)
        self._span = basis(design)
        self._loadings = np.linalg.pinv(design / lengths, TOLERANCE) / lengths[:, None]
        self._residuals = residuals(outcomes, self._span)
        self.coefficients: Floats = self._loadings @ outcomes

    def squared_norm(self, column: int) -> float:
        """A coefficient's squared length, which noise alone makes positive."""
        return float(np.square(self.coefficients[column]).sum())

    def debiased(self, column: int) -> float:
        """`squared_norm` less the sum of the squared cluster-robust (CR1) standard errors."""
        clusters, observations = len(self._sample.starts), int(self._sample.sizes.sum())
        factor = clusters / (clusters - 1) * (observations - 1)
        factor /= observations - self._span.shape[1]
        return self.squared_norm(column) - factor * float(np.square(self._errors(column)).sum())

    def interval(self, column: int) -> Interval | None:
        """An interval for the true squared length, or None if a single cluster decides it.

        It holds each length at which the estimate would be unsurprising. The estimate's spread
        and skew grow with the true length, so a symmetric interval is too wide near zero.
        """
        sample, loadings = self._sample, self._loadings[column][:, None]
        shares = sample.cluster_sums(loadings**2)[:, 0]
        used = shares > TOLERANCE * shares.sum()
        fitted = np.square(sample.cluster_sums(loadings * self._span)).sum(axis=1)
        shares, free = shares[used], 1 - fitted[used] / shares[used]
        freedom = float(shares.sum() ** 2 / (shares**2 / free.clip(min=TOLERANCE)).sum())
        if free.min() < TOLERANCE or freedom < 1 - TOLERANCE:
            return None
        # Unlike CR1, dividing by leverage leaves no bias where a group has few clusters.
        errors = self._errors(column)[used] / np.sqrt(free)[:, None]
        noise, squared_norm = float(np.square(errors).sum()), self.squared_norm(column)
        estimate = self.debiased(column)
        low = high = squared_norm - noise
        if noise > TOLERANCE * squared_norm > 0:
            along = float(np.square(errors @ self.coefficients[column]).sum()) / squared_norm
            low, high = _bounds(low, noise, along, _concentration(errors, free.sum()), freedom)
        return Interval(
            float(min(low, estimate)), float(max(high, estimate)), LEVEL, len(sample.starts)
        )

    def _errors(self, column: int) -> Floats:
        """Each cluster's estimated contribution to a coefficient's error."""
        return self._sample.cluster_sums(self._loadings[column][:, None] * self._residuals)


def _concentration(errors: Floats, freedom: float) -> float:
    """One over the noise's effective number of dimensions: two errors' mean squared cosine."""
    lengths = np.linalg.norm(errors, axis=1)
    units = errors[lengths > 0] / lengths[lengths > 0, None]
    count, dim = units.shape
    if freedom < 1.5:
        return 1.0
    # `count` residuals span only `freedom` dimensions, which alone makes them overlap.
    overlap = float(np.square(units.T @ units).sum()) / count**2
    return max(1 / dim, (overlap * freedom - 1) / (freedom - 1))


def _bounds(
    estimate: float, noise: float, along: float, concentration: float, freedom: float
) -> tuple[float, float]:
    """The squared lengths for which an unbiased `estimate` is at either tail's quantile.

    `noise` is the coefficient's total variance, `along` its variance in its own direction, and
    `freedom` their degrees of freedom. Quantiles are Wilson and Hilferty's, from three cumulants.
    """
    from scipy.special import stdtrit

    student = (float(stdtrit(freedom, (1 + LEVEL) / 2)) / Z) ** 2

    def error_at(length: float, z: float) -> float:
        length = max(length, 0)
        variance = 2 * concentration * noise**2 * (1 + 1 / freedom) + 4 * length * along * student
        skew = (8 * concentration**2 * noise**3 + 24 * length * along**2) / variance**1.5
        return math.sqrt(variance) * 2 / skew * ((1 + skew * z / 6 - skew**2 / 36) ** 3 - 1)

    def bound(z: float) -> float:
        """The length whose quantile at `z` is the estimate, by bisection."""
        near, far = estimate, estimate - math.copysign(noise, z)
        while (far + error_at(far, z) - estimate) * z > 0:
            far += far - estimate
        for _ in range(BISECTIONS):
            middle = (near + far) / 2
            inside = (middle + error_at(middle, z) - estimate) * z > 0
            near, far = (middle, far) if inside else (near, middle)
        return near

    return bound(Z), bound(-Z)
