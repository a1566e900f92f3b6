"""Confidence intervals for a score, a proportion and a rank correlation."""

import math
from dataclasses import dataclass

import numpy as np

from nearword.runtime.arrays import Ints, Mask

LEVEL = 0.95
# The normal quantile for a two-sided interval at that level.
Z = 1.959964
COSINE_BOUNDS = (-1, 1)
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Interval:
    """A confidence interval at `level`, from a sample of `n`.

    Unless the answer that holds it says otherwise, `n` counts replicates, and the interval is the
    score plus or minus Student's t times a standard error estimated from them, cut off where the
    score could go no further.
    """

    low: float
    high: float
    level: float
    n: int


def t_interval(
    score: float, standard_error: float, freedom: int, bounds: tuple[float, float], n: int
) -> Interval | None:
    """Student's t interval around `score`, within the `bounds` of what the score could be.

    There is none if the standard error is not a number. `n` is only reported.
    """
    if not math.isfinite(standard_error):
        return None
    from scipy.special import stdtrit

    half_width = float(stdtrit(freedom, (1 + LEVEL) / 2) * standard_error)
    # Rounding can take a score just past its bound.
    low = max(score - half_width, min(score, bounds[0]))
    high = min(score + half_width, max(score, bounds[1]))
    return Interval(float(low), float(high), LEVEL, n)


def wilson_interval(proportion: float, trials: float, n: int) -> Interval:
    """Wilson's score interval for a proportion of independent `trials`. `n` is only reported.

    scipy's takes whole counts only, and an effective number of trials is a fraction.
    """
    centre = proportion + Z**2 / (2 * trials)
    half_width = Z * math.sqrt(proportion * (1 - proportion) / trials + Z**2 / (4 * trials**2))
    low, high = ((centre + sign * half_width) / (1 + Z**2 / trials) for sign in (-1, 1))
    return Interval(max(0.0, min(low, proportion)), min(1.0, max(high, proportion)), LEVEL, n)


def accuracy_interval(correct: Mask, questions: Ints) -> Interval:
    """Wilson's interval for accuracy on analogies, at their effective sample size.

    A set crosses a few word pairs with each other, and a hard pair fails wherever it stands, so
    the variance counts the covariance of any two questions that share a pair.
    """
    sides = questions.astype(np.int64).reshape(-1, 2)
    _, pairs = np.unique(sides[:, 0] << 32 | sides[:, 1], return_inverse=True)
    accuracy = float(correct.mean())
    errors = correct - accuracy
    by_pair = np.bincount(pairs, np.repeat(errors, 2))
    squares = float(errors @ errors)
    design_effect = (
        (by_pair @ by_pair - squares) / squares if squares else len(correct) / len(by_pair)
    )
    return wilson_interval(accuracy, len(correct) / max(1.0, float(design_effect)), len(by_pair))


def spearman_interval(rho: float, pairs: int) -> Interval | None:
    """An interval for Spearman's correlation over independent `pairs`.

    By Fisher's transformation, with the variance of Bonett and Wright 2000.
    """
    if pairs < 4 or abs(rho) >= 1:
        return None
    half = Z * math.sqrt((1 + rho**2 / 2) / (pairs - 3))
    centre = math.atanh(rho)
    return Interval(math.tanh(centre - half), math.tanh(centre + half), LEVEL, pairs)
