"""Grouping unit vectors, and choosing how many groups they make."""

import numpy as np

from nearword.arrays import Floats, Ints

# Below this silhouette, the best split is no better than those of words with one meaning.
LEAST_SEPARATION = 0.25
MOST_CHOSEN = 6
# Copies of one passage may differ by this much, and are never parted.
ROUNDING = 1e-3


def cluster(units: Floats, count: int | None) -> tuple[Ints, float | None]:
    """Each row's group, numbered from the largest, and their silhouette unless there is but one.

    Ward's method, which needs no seed. Without a `count`, the one with the best silhouette.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    whole = np.zeros(len(units), np.int64)
    if len(units) < 2:
        return whole, None
    tree = linkage(units, "ward")
    distances = (1 - units @ units.T).clip(min=0)
    counts = [count] if count else range(2, MOST_CHOSEN + 1)
    heights = (tree[-count, 2] if count < len(units) else 0 for count in counts)
    cuts = (_by_size(fcluster(tree, max(height, ROUNDING), "distance")) for height in heights)
    scored = [(groups, silhouette(distances, groups)) for groups in cuts if groups.any()]
    if not count:
        scored = [(groups, score) for groups, score in scored if score >= LEAST_SEPARATION]
    return max(scored, key=lambda pair: pair[1], default=(whole, None))


def silhouette(distances: Floats, groups: Ints) -> float:
    """Rousseeuw's: from -1 to 1, how much nearer rows are to their own group than to the next."""
    rows, sizes = np.arange(len(groups)), np.bincount(groups)
    sums = distances @ np.eye(len(sizes))[groups]
    own = (sums[rows, groups] - distances.diagonal()) / np.maximum(sizes[groups] - 1, 1)
    sums[rows, groups] = np.inf
    other = (sums / sizes).min(axis=1)
    widths = (other - own) / np.maximum(own, other).clip(min=np.finfo(np.float32).tiny)
    return float(np.mean(widths * (sizes[groups] > 1)))


def _by_size(labels: Ints) -> Ints:
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]
