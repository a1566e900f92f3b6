"""Estimates with a jackknife over clusters: their intervals, and Welch's test that they agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.intervals import LEVEL, Interval


@dataclass(frozen=True)
class Estimate:
    """A value, the error that each of its `clusters` contributes, and its degrees of freedom."""

    value: float
    clusters: Ints
    errors: Floats
    freedom: float

    @classmethod
    def jackknifed(cls, values: Floats, clusters: Ints, freedom: float) -> "Estimate":
        """From the value without each cluster in turn, followed by the value with them all."""
        errors = (values[:-1].mean() - values[:-1]) * math.sqrt(1 - 1 / len(clusters))
        return cls(float(values[-1]), clusters, errors, freedom)

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors)

    def clipped(self, bound: float) -> "Estimate":
        """The estimate, moved if need be to lie between minus and plus `bound`."""
        return replace(self, value=float(np.clip(self.value, -bound, bound)))

    def interval(self, bound: float) -> Interval:
        """Student's t interval, kept between minus and plus `bound`."""
        from scipy.special import stdtrit

        half = float(stdtrit(self.freedom, (1 + LEVEL) / 2)) * math.sqrt(self.variance)
        low, high = max(self.value - half, -bound), min(self.value + half, bound)
        return Interval(float(low), float(high), LEVEL, len(self.clusters))


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """A linear combination of estimates that may share clusters, with Satterthwaite's freedom."""
    pairs = list(zip(estimates, weights, strict=True))
    clusters, places = np.unique(
        np.concatenate([estimate.clusters for estimate in estimates]), return_inverse=True
    )
    errors = np.bincount(places, np.concatenate([weight * e.errors for e, weight in pairs]))
    variances = np.array([weight**2 * estimate.variance for estimate, weight in pairs])
    spread = (variances**2 / [estimate.freedom for estimate in estimates]).sum()
    freedom = min(variances.sum() ** 2 / spread if spread else math.inf, len(clusters) - 1)
    value = sum(weight * estimate.value for estimate, weight in pairs)
    return Estimate(value, clusters, errors.astype(np.float64), float(freedom))


def welch_test(estimates: Sequence[Estimate]) -> float | None:
    """The p-value of Welch's test that some values are equal, or None if one has no variance.

    Unlike scipy's, it allows for the clusters that two estimates share.
    """
    from scipy.sparse import coo_array
    from scipy.special import fdtrc

    count, variances = len(estimates), np.array([estimate.variance for estimate in estimates])
    if count < 2 or not variances.all():
        return None
    rows = np.repeat(np.arange(count), [len(estimate.clusters) for estimate in estimates])
    _, columns = np.unique(np.concatenate([e.clusters for e in estimates]), return_inverse=True)
    errors = coo_array((np.concatenate([e.errors for e in estimates]), (rows, columns))).tocsr()
    contrasts = np.diff(np.eye(count), axis=0)
    gaps = contrasts @ [estimate.value for estimate in estimates]
    covariance = contrasts @ (errors @ errors.T).toarray() @ contrasts.T
    wald = gaps @ np.linalg.pinv(covariance, hermitian=True) @ gaps
    shares = 1 / variances / (1 / variances).sum()
    spread = ((1 - shares) ** 2 / [e.freedom for e in estimates]).sum() / (count**2 - 1)
    # Groups that share their clusters have less freedom than the sum of their own.
    freedom = min(1 / (3 * spread), errors.shape[1] - count + 1)
    if freedom <= 0:
        return None
    return float(fdtrc(count - 1, freedom, wald / (count - 1) / (1 + 2 * (count - 2) * spread)))
