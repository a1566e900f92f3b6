"""What the audit's figures would be on random axes."""

from dataclasses import dataclass

import numpy as np

from nearword.bias.axis import NEGLIGIBLE, Axis, components, offsets
from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import Space, normalised

MOST_DRAWS = 1_000
FEWEST_DRAWS = 100
# An axis of many pairs gets fewer draws, so that about this many pairs are drawn.
DRAWN_PAIRS = 10_000
# A stand-in's rank is within a factor of two of its word's, and at least this far either side.
NEAREST_RANKS = 100
DIRECTIONS_AT_ONCE = 50
SEED = 0


@dataclass(frozen=True)
class Baseline:
    """The direct bias on each random axis. `p_value` is the share that reach the real one."""

    values: list[float]
    mean: float
    p_value: float


@dataclass(frozen=True)
class Chance:
    """`directions` are uniform on the sphere. Word vectors are not, so `pairs` is the harder test.

    It replaces each word of the axis with a random one about as common. `spectrum` is the mean
    variance spectrum of those pairs.
    """

    directions: Baseline
    pairs: Baseline
    spectrum: list[float]


def chance(space: Space, axis: Axis, rows: Ints, direct_bias: float) -> Chance:
    random = np.random.default_rng(SEED)
    uniform = normalised(random.standard_normal((MOST_DRAWS, space.dim), np.float32))
    draws = min(MOST_DRAWS, max(FEWEST_DRAWS, DRAWN_PAIRS // len(axis.rows)))
    axes = [_random_axis(space, axis.rows, random) for _ in range(draws)]
    directions, spectra = map(np.array, zip(*axes, strict=True))
    units = space.unit(rows)
    return Chance(
        _baseline(units, uniform, direct_bias),
        _baseline(units, directions, direct_bias),
        spectra.mean(axis=0).tolist(),
    )


def _random_axis(space: Space, rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
    low = np.minimum(rows // 2, rows - NEAREST_RANKS).clip(0)
    high = np.maximum(rows * 2, rows + NEAREST_RANKS).clip(max=len(space))
    differences = offsets(space, random.integers(low, high))
    # In a tiny vocabulary every word may be paired with itself.
    return components(differences if differences.any() else offsets(space, rows))


def _baseline(units: Floats, directions: Floats, observed: float) -> Baseline:
    blocks = np.array_split(directions, len(directions) // DIRECTIONS_AT_ONCE)
    values = np.concatenate([np.abs(block @ units.T).mean(axis=1) for block in blocks])
    p_value = (np.count_nonzero(values >= observed - NEGLIGIBLE) + 1) / (len(values) + 1)
    return Baseline(values.tolist(), float(values.mean()), float(p_value))
