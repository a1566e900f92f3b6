"""Error bars, from the spread of a score over models of resampled documents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats, Ints, Mask
from nearword.errors import MissingPart
from nearword.space import Space

if TYPE_CHECKING:
    from nearword.model import Model

PART = "replicates"
LEVEL = 0.95


@dataclass(frozen=True)
class Interval:
    """The score plus or minus Student's t times its standard deviation over `n` replicates."""

    low: float
    high: float
    level: float
    n: int


def replicates_of(model: Model) -> list[Space]:
    """Each has the model's own rows and counts. Their axes differ, so compare only cosines."""
    return model.opened(_open)


def required_replicates(model: Model, param: str) -> list[Space]:
    if not (replicates := replicates_of(model)):
        raise MissingPart(
            f"{param} needs replicates, and the model {model.name!r} has none. "
            "Train it with `nearword train --replicates 10`.",
            param,
        )
    return replicates


def saw(replicate: Space, rows: int | slice | list[int] | Ints) -> Mask:
    """A word that was in none of a replicate's documents is stored as a zero vector."""
    return replicate.norms[rows] > 0


def seen_unit(replicate: Space, rows: list[int] | Ints) -> Floats:
    """Unit vectors, with NaN for a word never seen, so that `interval` leaves its scores out."""
    return np.where(saw(replicate, rows)[..., None], replicate.unit(rows), np.nan)


def interval(score: float | None, replicated: Sequence[float | None] | Floats) -> Interval | None:
    """None and NaN among the replicates' scores are left out. Fewer than two give no interval."""
    values = np.array(replicated, np.float64)
    values = values[np.isfinite(values)]
    if score is None or len(values) < 2:
        return None
    from scipy.special import stdtrit

    reach = float(stdtrit(len(values) - 1, (1 + LEVEL) / 2) * values.std(ddof=1))
    return Interval(float(score) - reach, float(score) + reach, LEVEL, len(values))


def interval_of(
    model: Model, score: float | None, measure: Callable[[Space], float | None]
) -> Interval | None:
    """Around `score`, from the same `measure` taken on each replicate."""
    return interval(score, [measure(replicate) for replicate in replicates_of(model)])


def _open(model: Model) -> list[Space]:
    snapshot, space = model.snapshot, model.space
    replicates: list[Space] = []
    while snapshot.has(PART, f"values-{len(replicates)}"):
        vectors = snapshot.array(PART, f"values-{len(replicates)}")
        norms = snapshot.array(PART, f"norms-{len(replicates)}")
        if (vectors.shape, norms.shape) != (space.vectors.shape, space.norms.shape):
            raise snapshot.damaged("its replicates do not match its vectors")
        replicates.append(replace(space, vectors=vectors, norms=norms))
    return replicates
