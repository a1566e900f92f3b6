"""Hierarchical clustering of unit vectors, with the number of clusters chosen by silhouette."""

import numpy as np

from nearword.runtime.arrays import Floats, Ints

# A clustering's quality is its silhouette less a penalty for each cluster. Words of one meaning
# also split, by grammar and topic, but seldom with this much quality.
CLUSTER_PENALTY, MIN_QUALITY = 0.02, 0.20
MAX_CLUSTERS = 6
# Passages that the model reads alike may differ by this much, and are never separated.
MIN_CUT_HEIGHT = 1e-3


def cluster(units: Floats, count: int | None) -> tuple[Ints, float | None]:
    """Cluster by Ward's method, which needs no seed, into `count` groups or the best number.

    Returns each row's group, numbered from the largest, and the silhouette if there are several.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    one_cluster = np.zeros(len(units), np.int64)
    if len(units) < 2:
        return one_cluster, None
    tree = linkage(units, "ward")
    distances = (1 - units @ units.T).clip(min=0)
    counts = [count] if count else range(2, MAX_CLUSTERS + 1)
    heights = (tree[-count, 2] if count < len(units) else 0 for count in counts)
    cuts = (
        relabel_by_size(fcluster(tree, max(height, MIN_CUT_HEIGHT), "distance"))
        for height in heights
    )
    splits = [(groups, silhouette(distances, groups)) for groups in cuts if groups.any()]
    accepted = [split for split in splits if count or _quality(split) >= MIN_QUALITY]
    return max(accepted, key=_quality) if accepted else (one_cluster, None)


def silhouette(distances: Floats, groups: Ints) -> float:
    """The mean silhouette (Rousseeuw 1987), from a matrix of distances.

    From -1 to 1: how much nearer rows are to their own group than to the next.
    """
    rows, sizes = np.arange(len(groups)), np.bincount(groups)
    sums = distances @ np.eye(len(sizes))[groups]
    own = (sums[rows, groups] - distances.diagonal()) / np.maximum(sizes[groups] - 1, 1)
    sums[rows, groups] = np.inf
    other = (sums / sizes).min(axis=1)
    widths = (other - own) / np.maximum(own, other).clip(min=np.finfo(np.float32).tiny)
    return float(np.mean(widths * (sizes[groups] > 1)))


def relabel_by_size(labels: Ints) -> Ints:
    """The same groups, numbered from the largest."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]


def _quality(split: tuple[Ints, float]) -> float:
    groups, separation = split
    sizes = np.bincount(groups)
    # One odd use is not a sense.
    return separation - CLUSTER_PENALTY * len(sizes) if sizes.min() > 1 else -1
