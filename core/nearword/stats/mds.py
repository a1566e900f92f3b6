"""Points in a plane, from points in many dimensions."""

import numpy as np

from nearword.runtime.arrays import Floats

ITERATIONS = 300
TOLERANCE = 1e-6
# Small maps have poor local minima, and are cheap to start again.
RESTARTS, RESTARTED_UP_TO = 8, 60
# Order alone can be kept perfectly by heaping a cluster on one spot, which shows nothing. So while
# too many pairs are squeezed to a sliver of their true distance, those distances get more say.
METRIC_WEIGHTS = (0.0, 0.25, 0.5, 0.75)
SLIVER, MOST_SQUEEZED = 0.25, 0.12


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
    true = pdist(points).astype(np.float64)
    true /= np.sqrt(np.mean(true**2))
    restarts = RESTARTS if len(points) <= RESTARTED_UP_TO else 0
    starts = [start, *np.random.default_rng(0).normal(size=(restarts, *start.shape))]
    for weight in METRIC_WEIGHTS:
        fits = (_majorise(plane, true, weight) for plane in starts)
        plane, _, stress = min(fits, key=lambda fit: round(fit[1], 4))
        distances = pdist(plane)
        if np.mean(distances < SLIVER * true * np.sqrt(np.mean(distances**2))) <= MOST_SQUEEZED:
            break
    return principal_plane(plane)[0], stress


def _majorise(plane: Floats, true: Floats, weight: float) -> tuple[Floats, float, float]:
    """SMACOF: fit rising disparities to the distances, then move the points towards them.

    The disparities are mixed with `weight` of the `true` distances. Gives the map, its misfit to
    that mixture, and its stress.
    """
    from scipy.optimize import isotonic_regression
    from scipy.spatial.distance import pdist, squareform

    order, previous, disparities = np.argsort(true, kind="stable"), np.inf, np.empty(len(true))
    for remaining in reversed(range(ITERATIONS)):
        distances = pdist(plane)
        disparities[order] = isotonic_regression(distances[order]).x
        aims = (1 - weight) * disparities + weight * true * (true @ distances) / len(true)
        stress, misfit = (
            float(np.linalg.norm(distances - fitted) / np.linalg.norm(distances))
            for fitted in (disparities, aims)
        )
        if abs(previous - misfit) < TOLERANCE or not remaining:
            break
        previous = misfit
        aims /= np.sqrt(np.mean(aims**2))
        pull = squareform(aims / np.where(distances > 0, distances, np.inf))
        plane = (pull.sum(axis=1)[:, None] * plane - pull @ plane) / len(plane)
    return plane, misfit, stress
