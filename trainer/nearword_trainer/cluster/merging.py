"""How the shards' changes to a row become one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nearword.arrays import Floats, Ints


class Change(NamedTuple):
    """What one shard did to `rows`. `pulls` says roughly how hard its text pulled on each."""

    rows: Ints
    steps: Floats
    pulls: Floats

    @classmethod
    def between(cls, old: Floats, new: Floats, pulls: Floats) -> "Change":
        rows = np.flatnonzero((old != new).any(axis=1))
        steps = new[rows]
        steps -= old[rows]
        return cls(rows.astype(np.int32), steps, pulls[rows])


Rule = Callable[[Floats, Sequence[Change]], None]

ROWS_AT_ONCE = 1024


def merge_changes(matrix: Floats, changes: Sequence[Change]) -> None:
    total = np.zeros_like(matrix)
    for change in changes:
        for start in range(0, len(change.rows), ROWS_AT_ONCE):
            rows, steps, pulls = (array[start : start + ROWS_AT_ONCE] for array in change)
            theirs = total[rows]
            overlap = np.einsum("ij,ij->i", steps, theirs)
            squared = np.einsum("ij,ij->i", theirs, theirs)
            repeated = (overlap / (squared + 1e-20)).clip(0, 1) * (pulls * len(changes)).clip(max=1)
            theirs *= 1 - repeated[:, None]
            theirs += steps
            total[rows] = theirs
    matrix += total
