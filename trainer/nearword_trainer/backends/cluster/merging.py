"""How the shards' changes to a row become one.

In a round a shard goes a share 1 - exp(-p) of the way to the row's best place, where p grows with
the word's visits and with the loss's curvature. One machine, taking n shards' text in turn, would
go 1 - exp(-np). So the sum of the steps is scaled by the ratio: 1 for a rare word, which averaging
would starve, and 1 / n for a common one, which summing would throw past its place.

The curvature is not the same in every direction. For an input row it follows the second moments of
the output rows that it meets, and the other way round, so each of their axes has its own p.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints

SAMPLED_ROWS = 4096
ROWS_AT_ONCE = 1024
LEAST_PULL = np.float32(1e-9)


class Change(NamedTuple):
    """What one shard did to `rows`. Along an axis, p is the row's pull times the moment."""

    rows: Ints
    steps: Floats
    pulls: Floats

    @classmethod
    def between(cls, old: Floats, new: Floats, pulls: Floats) -> "Change":
        """`old` is used up."""
        steps = np.subtract(new, old, out=old)
        rows = np.flatnonzero(steps.any(axis=1))
        return cls(rows.astype(np.int32), steps[rows], pulls[rows].astype(np.float32))


Rule = Callable[[Floats, Sequence[Change], Floats], None]


def second_moments(matrix: Floats, visits: Floats, spread: float) -> Floats:
    """Of the rows as often as they are visited. A mean of rows keeps `spread` of the variance."""
    ends = np.cumsum(visits)
    rows = matrix[ends.searchsorted((np.arange(SAMPLED_ROWS) + 0.5) / SAMPLED_ROWS * ends[-1])]
    mean = rows.mean(axis=0)
    return spread * (rows.T @ rows) / SAMPLED_ROWS + (1 - spread) * np.outer(mean, mean)


def merge_changes(matrix: Floats, changes: Sequence[Change], moments: Floats) -> None:
    """`moments` are those of the other matrix."""
    total, pulls, shards = np.zeros_like(matrix), np.zeros(len(matrix), np.float32), len(changes)
    for change in changes:
        pulls[change.rows] = change.pulls
        for chunk in _chunks(len(change.rows)):
            total[change.rows[chunk]] += change.steps[chunk]
    curvatures, axes = np.linalg.eigh(moments)
    for chunk in _chunks(len(matrix)):
        p = np.maximum(np.outer(pulls[chunk], curvatures), LEAST_PULL)
        scales = np.expm1(-shards * p) / (shards * np.expm1(-p))
        matrix[chunk] += (total[chunk] @ axes * scales) @ axes.T


def _chunks(rows: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE)]
