"""Grouping unit vectors, and choosing how many groups they make."""

import numpy as np

from nearword.runtime.arrays import Floats, Ints

# A split's merit is its silhouette less a cost for each group. Words of one meaning also split,
# by grammar and topic, but seldom with this much merit.
COST_A_GROUP, LEAST_MERIT = 0.02, 0.20
MOST_CHOSEN = 6
# Passages that the model reads alike may differ by this much, and are never parted.
ROUNDING = 1e-3


def cluster(units: Floats, count: int | None) -> tuple[Ints, float | None]:
    """Each row's group, numbered from the largest, and their silhouette unless there is but one.

    Ward's method, which needs no seed. Without a `count`, the one of most merit.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    whole = np.zeros(len(units), np.int64)
    if len(units) < 2:
        return whole, None
    tree = linkage(units, "ward")
    distances = (1 - units @ units.T).clip(min=0)
    counts = [count] if count else range(2, MOST_CHOSEN + 1)
    heights = (tree[-count, 2] if count < len(units) else 0 for count in counts)
    cuts = (by_size(fcluster(tree, max(height, ROUNDING), "distance")) for height in heights)
    splits = [(groups, silhouette(distances, groups)) for groups in cuts if groups.any()]
    worthy = [split for split in splits if count or _merit(split) >= LEAST_MERIT]
    return max(worthy, key=_merit) if worthy else (whole, None)


def _merit(split: tuple[Ints, float]) -> float:
    groups, separation = split
    sizes = np.bincount(groups)
    # One odd use is not a sense.
    return separation - COST_A_GROUP * len(sizes) if sizes.min() > 1 else -1


def silhouette(distances: Floats, groups: Ints) -> float:
    """Rousseeuw's: from -1 to 1, how much nearer rows are to their own group than to the next."""
    rows, sizes = np.arange(len(groups)), np.bincount(groups)
    sums = distances @ np.eye(len(sizes))[groups]
    own = (sums[rows, groups] - distances.diagonal()) / np.maximum(sizes[groups] - 1, 1)
    sums[rows, groups] = np.inf
    other = (sums / sizes).min(axis=1)
    widths = (other - own) / np.maximum(own, other).clip(min=np.finfo(np.float32).tiny)
    return float(np.mean(widths * (sizes[groups] > 1)))


def by_size(labels: Ints) -> Ints:
    """The same groups, numbered from the largest."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]
