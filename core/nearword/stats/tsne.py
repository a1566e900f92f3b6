"""t-SNE (van der Maaten and Hinton 2008): a plane in which each point keeps its neighbours."""

import numpy as np
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.mds import principal_plane

PERPLEXITY = 15
# Attraction is first exaggerated, which lets groups pass through each other to their places.
EXAGGERATION, EXAGGERATED_STEPS, STEPS = 12, 60, 300
# Rows of the pairwise matrix that are held at once, so that they stay in the cache.
BLOCK = 128
LATER = np.triu(np.ones((BLOCK, BLOCK), np.float32), 1)
JUDGED_NEIGHBORS = 10


def neighbourly_plane(points: Floats) -> tuple[Floats, float | None]:
    """The map, and the share of each point's ten nearest that are among its ten nearest there."""
    size, start = len(points), principal_plane(points)[0]
    if size < 4 or not start.any():
        return start, None
    perplexity = min(PERPLEXITY, (size - 1) / 3)
    nearest, distances = _nearest(points, min(3 * PERPLEXITY, size - 1))
    affinities = _affinities(distances, perplexity) / size
    # The products are many and small, so threads would spend their time waiting for each other.
    with threadpool_limits(1):
        plane = principal_plane(_descend(start, nearest, affinities))[0]
    judged = min(JUDGED_NEIGHBORS, size - 1)
    kept = nearest[:, :judged, None] == _nearest(plane, judged)[0][:, None, :]
    return plane, float(kept.any(axis=2).mean())


def _descend(start: Floats, nearest: Ints, affinities: Floats) -> Floats:
    plane = (start * (1e-4 / start[:, 0].std())).astype(np.float32)
    velocity, gains = np.zeros_like(plane), np.ones_like(plane)
    for step in range(STEPS):
        pull, momentum = (EXAGGERATION, 0.5) if step < EXAGGERATED_STEPS else (1, 0.8)
        gradient = pull * _attraction(plane, nearest, affinities) - _repulsion(plane)
        gains = np.where(gradient * velocity < 0, gains + 0.2, gains * 0.8).clip(min=0.01)
        velocity = momentum * velocity - (len(plane) / pull / 2) * gains * gradient
        plane += velocity
    return plane


def _nearest(points: Floats, k: int) -> tuple[Ints, Floats]:
    """Each point's `k` nearest others, nearest first, and their squared distances."""
    squares, rows, distances = (points**2).sum(axis=1), [], []
    for start in range(0, len(points), BLOCK):
        own = slice(start, start + BLOCK)
        block = squares[own, None] + squares - 2 * points[own] @ points.T
        np.fill_diagonal(block[:, own], np.inf)
        found = np.argpartition(block, k - 1, axis=1)[:, :k]
        found = np.take_along_axis(found, np.take_along_axis(block, found, 1).argsort(axis=1), 1)
        rows.append(found)
        distances.append(np.take_along_axis(block, found, 1))
    return np.vstack(rows), np.vstack(distances)


def _affinities(distances: Floats, perplexity: float) -> Floats:
    """A Gaussian over each row, whose width is bisected until it has this perplexity."""
    excess = distances.astype(np.float64) - distances[:, :1]
    low, high = np.full((len(excess), 1), -10.0), np.full((len(excess), 1), 20.0)
    for _ in range(20):
        middle = (low + high) / 2
        energy = np.exp(middle) * excess
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        too_wide = entropy > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return (weights / total).astype(np.float32)


def _attraction(plane: Floats, nearest: Ints, affinities: Floats) -> Floats:
    """Each link pulls on both of its ends, half on each, which makes the affinities symmetric."""
    offsets = [values[:, None] - values[nearest] for values in np.ascontiguousarray(plane.T)]
    strength = affinities / (2 * (1 + offsets[0] ** 2 + offsets[1] ** 2))
    pulls = (strength * offset for offset in offsets)
    forces = [p.sum(axis=1) - np.bincount(nearest.ravel(), p.ravel(), len(plane)) for p in pulls]
    return np.column_stack(forces).astype(np.float32)


def _repulsion(plane: Floats) -> Floats:
    """Exact, over every pair. A block meets only later points, and pushes in both directions."""
    squares, ones = (plane**2).sum(axis=1), np.ones(len(plane), np.float32)
    # The product of these two is 1 plus the squared distance.
    left, right = (
        np.column_stack([-2 * plane, squares + 1, ones]),
        np.vstack([*plane.T, ones, squares]),
    )
    weighted = np.column_stack([plane, ones])
    sums, total = np.zeros_like(weighted), 0.0
    for start in range(0, len(plane), BLOCK):
        own = slice(start, start + BLOCK)
        kernel = left[own] @ right[:, start:]
        np.reciprocal(kernel, out=kernel)
        kernel[:, :BLOCK] *= LATER[: len(kernel), : len(kernel)]
        total += 2 * float((kernel @ ones[start:]).sum())
        kernel *= kernel
        sums[own] += kernel @ weighted[start:]
        sums[start:] += kernel.T @ weighted[own]
    return (plane * sums[:, 2:] - sums[:, :2]) / total
