"""Points in a plane, from points in many dimensions."""

import numpy as np

from nearword.arrays import Floats, Ints

ITERATIONS = 300
TOLERANCE = 1e-6
# Small maps have poor local minima, and are cheap to start again.
RESTARTS, RESTARTED_UP_TO = 8, 60


def principal_plane(points: Floats) -> tuple[Floats, Floats]:
    """Coordinates on the first two principal components, and each one's share of the variance."""
    centred = points.astype(np.float64) - points.mean(axis=0, dtype=np.float64)
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    lacking = max(0, 2 - len(singular))
    plane = np.pad(left[:, :2] * singular[:2], ((0, 0), (0, lacking)))
    # A component's sign is arbitrary, so fix it: the furthest point is on the positive side.
    plane *= np.where(plane[abs(plane).argmax(axis=0), [0, 1]] < 0, -1, 1)
    variances = np.pad(singular**2, (0, lacking))
    return plane, variances[:2] / (variances.sum() or 1)


def nonmetric_plane(points: Floats) -> tuple[Floats, float]:
    """A map whose distances keep the order of the true ones, and its stress (Kruskal's first)."""
    from scipy.spatial.distance import pdist

    start = principal_plane(points)[0]
    if len(points) < 3 or not start.any():
        return start, 0.0
    order = np.argsort(pdist(points), kind="stable")
    restarts = RESTARTS if len(points) <= RESTARTED_UP_TO else 0
    starts = [start, *np.random.default_rng(0).normal(size=(restarts, *start.shape))]
    plane, stress = min((_majorise(s, order) for s in starts), key=lambda fit: round(fit[1], 4))
    return principal_plane(plane)[0], stress


def _majorise(plane: Floats, order: Ints) -> tuple[Floats, float]:
    """SMACOF: fit rising disparities to the distances, then move the points towards them."""
    from scipy.optimize import isotonic_regression
    from scipy.spatial.distance import pdist, squareform

    previous, disparities = np.inf, np.empty(len(order))
    for remaining in reversed(range(ITERATIONS)):
        distances = pdist(plane)
        disparities[order] = isotonic_regression(distances[order]).x
        stress = float(np.linalg.norm(distances - disparities) / np.linalg.norm(distances))
        if abs(previous - stress) < TOLERANCE or not remaining:
            break
        previous = stress
        disparities /= np.sqrt(np.mean(disparities**2))
        pull = squareform(disparities / np.where(distances > 0, distances, np.inf))
        plane = (pull.sum(axis=1)[:, None] * plane - pull @ plane) / len(plane)
    return plane, stress
