"""Dimensionality reduction to a plane: PCA, non-metric MDS and t-SNE."""

import numpy as np
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled

# Non-metric MDS.
SMACOF_ITERATIONS = 300
SMACOF_TOLERANCE = 1e-6
# Small maps have poor local minima, and are cheap to start again.
RESTARTS, MAX_POINTS_TO_RESTART = 8, 60
# Order alone can be kept perfectly by collapsing a cluster to a point, which shows nothing. So
# while too many pairs shrink to a fraction of their true distance, that distance gets more weight.
METRIC_WEIGHTS = (0.0, 0.25, 0.5, 0.75)
COLLAPSED_RATIO, MAX_COLLAPSED_SHARE = 0.25, 0.12

# t-SNE.
PERPLEXITY = 15
# Attraction is first exaggerated, which lets groups pass through each other to their places.
EXAGGERATION, EXAGGERATED_STEPS, TSNE_STEPS = 12, 60, 300
# Rows of the pairwise matrix that are held at once, so that they stay in the cache.
BLOCK = 128
UPPER_TRIANGLE = np.triu(np.ones((BLOCK, BLOCK), np.float32), 1)
SCORED_NEIGHBORS = 10


def pca(points: Floats) -> tuple[Floats, Floats]:
    """Coordinates on the first two principal components, and each one's share of the variance."""
    centred = points.astype(np.float64) - points.mean(axis=0, dtype=np.float64)
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    padding = max(0, 2 - len(singular))
    plane = np.pad(left[:, :2] * singular[:2], ((0, 0), (0, padding)))
    # A component's sign is arbitrary, so fix it: the furthest point is on the positive side.
    plane *= np.where(plane[abs(plane).argmax(axis=0), [0, 1]] < 0, -1, 1)
    variances = np.pad(singular**2, (0, padding))
    return plane, variances[:2] / (variances.sum() or 1)


def nonmetric_mds(points: Floats) -> tuple[Floats, float]:
    """Non-metric MDS: a map that keeps the order of the distances, and its Kruskal stress-1."""
    from scipy.spatial.distance import pdist

    start = pca(points)[0]
    if len(points) < 3 or not start.any():
        return start, 0.0
    true = pdist(points).astype(np.float64)
    true /= np.sqrt(np.mean(true**2))
    restarts = RESTARTS if len(points) <= MAX_POINTS_TO_RESTART else 0
    starts = [start, *np.random.default_rng(0).normal(size=(restarts, *start.shape))]
    for weight in METRIC_WEIGHTS:
        fits = (_smacof(plane, true, weight) for plane in starts)
        plane, _, stress = min(fits, key=lambda fit: round(fit[1], 4))
        distances = pdist(plane)
        collapsed = distances < COLLAPSED_RATIO * true * np.sqrt(np.mean(distances**2))
        if collapsed.mean() <= MAX_COLLAPSED_SHARE:
            break
    return pca(plane)[0], stress


def tsne(points: Floats) -> tuple[Floats, float | None]:
    """t-SNE (van der Maaten and Hinton 2008): a map in which each point keeps its neighbours.

    Also returns the share of each point's ten nearest that are among its ten nearest on the map.
    """
    size, start = len(points), pca(points)[0]
    if size < 4 or not start.any():
        return start, None
    perplexity = min(PERPLEXITY, (size - 1) / 3)
    nearest, distances = _nearest(points, min(3 * PERPLEXITY, size - 1))
    affinities = _affinities(distances, perplexity) / size
    # The products are many and small, so threads would spend their time waiting for each other.
    with threadpool_limits(1):
        plane = pca(_gradient_descent(start, nearest, affinities))[0]
    k = min(SCORED_NEIGHBORS, size - 1)
    kept = nearest[:, :k, None] == _nearest(plane, k)[0][:, None, :]
    return plane, float(kept.any(axis=2).mean())


def _smacof(plane: Floats, true: Floats, weight: float) -> tuple[Floats, float, float]:
    """SMACOF: fit rising disparities to the distances, then move the points towards them.

    The disparities are mixed with `weight` of the `true` distances. Gives the map, its loss to
    that mixture, and its stress.
    """
    from scipy.optimize import isotonic_regression
    from scipy.spatial.distance import pdist, squareform

    order, previous, disparities = np.argsort(true, kind="stable"), np.inf, np.empty(len(true))
    for remaining in reversed(range(SMACOF_ITERATIONS)):
        check_cancelled()
        distances = pdist(plane)
        disparities[order] = isotonic_regression(distances[order]).x
        targets = (1 - weight) * disparities + weight * true * (true @ distances) / len(true)
        stress, loss = (
            float(np.linalg.norm(distances - fitted) / np.linalg.norm(distances))
            for fitted in (disparities, targets)
        )
        if abs(previous - loss) < SMACOF_TOLERANCE or not remaining:
            break
        previous = loss
        targets /= np.sqrt(np.mean(targets**2))
        pull = squareform(targets / np.where(distances > 0, distances, np.inf))
        plane = (pull.sum(axis=1)[:, None] * plane - pull @ plane) / len(plane)
    return plane, loss, stress


def _gradient_descent(start: Floats, nearest: Ints, affinities: Floats) -> Floats:
    """Minimise t-SNE's loss, with momentum, adaptive gains and early exaggeration."""
    plane = (start * (1e-4 / start[:, 0].std())).astype(np.float32)
    velocity, gains = np.zeros_like(plane), np.ones_like(plane)
    for step in range(TSNE_STEPS):
        check_cancelled()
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
    """Neighbour probabilities: a Gaussian over each row, its width bisected to this perplexity."""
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
    """The attractive term of t-SNE's gradient.

    Each link pulls on both of its ends, half on each, which makes the affinities symmetric.
    """
    offsets = [values[:, None] - values[nearest] for values in np.ascontiguousarray(plane.T)]
    strength = affinities / (2 * (1 + offsets[0] ** 2 + offsets[1] ** 2))
    attractions = (strength * offset for offset in offsets)
    forces = [
        p.sum(axis=1) - np.bincount(nearest.ravel(), p.ravel(), len(plane)) for p in attractions
    ]
    return np.column_stack(forces).astype(np.float32)


def _repulsion(plane: Floats) -> Floats:
    """The repulsive term of t-SNE's gradient, exact over every pair.

    A block meets only later points, and pushes in both directions.
    """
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
        kernel[:, :BLOCK] *= UPPER_TRIANGLE[: len(kernel), : len(kernel)]
        total += 2 * float((kernel @ ones[start:]).sum())
        kernel *= kernel
        sums[own] += kernel @ weighted[start:]
        sums[start:] += kernel.T @ weighted[own]
    return (plane * sums[:, 2:] - sums[:, :2]) / total
