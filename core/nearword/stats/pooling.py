"""Pooling squared errors across many words, as limma and DESeq2 pool them across genes."""

from dataclasses import dataclass

import numpy as np

from nearword.runtime.arrays import Floats

STEPS, DAMPING = 25, 0.7
# Each slope is drawn towards zero as if by this many observations, which steadies a tiny fit.
RIDGE = 5.0
# One observation counts as no more than this many times its expected value.
MAX_RATIO = 50.0
MIN_SQUARE = 1e-12


@dataclass(frozen=True)
class VarianceTrend:
    """A gamma regression with a log link: the squared error to expect, given some features."""

    centre: Floats
    slopes: Floats
    intercept: float

    @classmethod
    def fit(cls, features: Floats, squares: Floats) -> "VarianceTrend":
        """Fit by Fisher scoring. `features` has a row for each of the `squares`."""
        centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-6
        design = np.column_stack([np.ones(len(features)), (features - centre) / scale])
        penalty = np.diag([0, *[RIDGE] * len(centre)])
        inverse = np.linalg.inv(design.T @ design + penalty)
        squares = squares.clip(min=MIN_SQUARE)
        weights = np.zeros(len(penalty))
        weights[0] = np.log(squares.mean())
        for _ in range(STEPS):
            ratios = (squares / np.exp(design @ weights)).clip(max=MAX_RATIO)
            weights += DAMPING * inverse @ (design.T @ (ratios - 1) - penalty @ weights)
        return cls(centre, weights[1:] / scale, float(weights[0]))

    def __call__(self, features: Floats) -> Floats:
        return np.exp((features - self.centre) @ self.slopes + self.intercept)
