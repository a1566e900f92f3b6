"""How far a score could move with another sample of questions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.runtime.arrays import Floats, Ints, Mask

LEVEL = 0.95
Z = 1.959964


@dataclass(frozen=True)
class Interval:
    """The score plus or minus Student's t times its standard deviation over `n` replicates."""

    low: float
    high: float
    level: float
    n: int


def interval(score: float | None, replicated: Sequence[float | None] | Floats) -> Interval | None:
    """None and NaN among the replicates' scores are left out. Fewer than two give no interval."""
    values = np.array(replicated, np.float64)
    values = values[np.isfinite(values)]
    if score is None or len(values) < 2:
        return None
    from scipy.special import stdtrit

    reach = float(stdtrit(len(values) - 1, (1 + LEVEL) / 2) * values.std(ddof=1))
    return Interval(float(score) - reach, float(score) + reach, LEVEL, len(values))


@dataclass(frozen=True)
class ScoreInterval:
    """`n` counts the word pairs behind the score."""

    low: float
    high: float
    level: float
    n: int


def accuracy_interval(right: Mask, questions: Ints) -> ScoreInterval:
    """Wilson's interval, on as many independent questions as these are worth.

    A set crosses a few word pairs with each other, and a hard pair fails wherever it stands, so
    the variance counts the covariance of any two questions that share a pair.
    """
    sides = questions.astype(np.int64).reshape(-1, 2)
    _, pairs = np.unique(sides[:, 0] << 32 | sides[:, 1], return_inverse=True)
    share = float(right.mean())
    errors = right - share
    by_pair = np.bincount(pairs, np.repeat(errors, 2))
    alone = float(errors @ errors)
    inflation = (by_pair @ by_pair - alone) / alone if alone else len(right) / len(by_pair)
    worth = len(right) / max(1.0, float(inflation))
    centre = share + Z**2 / (2 * worth)
    half = Z * math.sqrt(share * (1 - share) / worth + Z**2 / (4 * worth**2))
    low, high = ((centre + sign * half) / (1 + Z**2 / worth) for sign in (-1, 1))
    return ScoreInterval(max(0.0, min(low, share)), min(1.0, max(high, share)), LEVEL, len(by_pair))


def spearman_interval(rho: float, pairs: int) -> ScoreInterval | None:
    """Fisher's transformation, with the variance of Bonett and Wright 2000."""
    if pairs < 4 or abs(rho) >= 1:
        return None
    half = Z * math.sqrt((1 + rho**2 / 2) / (pairs - 3))
    centre = math.atanh(rho)
    return ScoreInterval(math.tanh(centre - half), math.tanh(centre + half), LEVEL, pairs)


def pearson(x: Floats, y: Floats) -> float | None:
    """None where either side does not vary."""
    if len(x) < 2 or x.min() == x.max() or y.min() == y.max():
        return None
    return float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])


def ranks(values: Floats) -> Floats:
    """Ties share their mean rank. Importing scipy.stats takes longer than a whole evaluation."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
