"""Exact search, by comparing with every candidate."""

from collections.abc import Collection

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import Space

# Scores held at once by a search for many queries.
SCORES_AT_ONCE = 1 << 24


def best(scores: Floats, k: int, exclude: Collection[int] = ()) -> Ints:
    """Positions of the `k` highest scores, best first, with ties going to the earlier one."""
    wanted = k + len(exclude)
    if wanted < len(scores):
        threshold = np.partition(scores, -wanted)[-wanted]
        positions = np.flatnonzero(scores >= threshold)
    else:
        positions = np.arange(len(scores))
    ranked = positions[np.argsort(-scores[positions], kind="stable")][:wanted]
    return ranked[~np.isin(ranked, list(exclude))][:k]


def scan(
    space: Space, queries: Floats, k: int, among: slice | Ints = slice(None)
) -> tuple[Ints, Floats]:
    """Exact search: for each unit query, the rows and cosines of its `k` nearest, or of all."""
    candidates = np.arange(len(space))[among]
    width = min(k, len(candidates))
    rows = np.empty((len(queries), width), np.int64)
    scores = np.empty((len(queries), width), np.float32)
    step = max(1, SCORES_AT_ONCE // max(1, len(candidates)))
    for start in range(0, len(queries), step):
        for query, cosines in enumerate(space.cosines(queries[start : start + step], among), start):
            positions = best(cosines, width)
            rows[query], scores[query] = candidates[positions], cosines[positions]
    return rows, scores


def without_self(rows: Ints, scores: Floats, own_rows: Ints) -> tuple[Ints, Floats]:
    """Drop one column of each result: the query's own row, or the last where that is absent."""
    keep = np.argsort(rows == own_rows[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, keep, 1), np.take_along_axis(scores, keep, 1)
