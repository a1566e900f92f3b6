"""The `replicates` part: bootstrap models of resampled documents, which give error bars."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import MissingPart
from nearword.stats.intervals import BOOTSTRAP_CORRECTION, COSINE_BOUNDS, Interval, interval
from nearword.vectors.space import Space

PART = "replicates"
# These have no training noise, so their replicates understate even a plain cosine's spread.
COUNTING_ALGORITHMS = ("ppmi", "hal", "lsa")


def replicates_of(model: LoadedModel) -> list[Space]:
    """The model's bootstrap replicates, which may be none.

    Each has the model's own rows and counts. Their axes differ, so compare only cosines.
    """
    return model.opened(_open)


def required_replicates(model: LoadedModel, param: str) -> list[Space]:
    """The model's replicates, or a `MissingPart` error that blames the argument `param`."""
    if not (replicates := replicates_of(model)):
        raise MissingPart(
            f"{param} needs replicates, and the model {model.name!r} has none. "
            "Train it with `replicates=10`.",
            param,
        )
    return replicates


def has_vector(replicate: Space, rows: int | slice | list[int] | Ints) -> Mask:
    """Whether each word occurred in the replicate's documents. If not, its vector is zero."""
    return replicate.norms[rows] > 0


def unit_or_nan(replicate: Space, rows: list[int] | Ints) -> Floats:
    """Unit vectors, with NaN for a word never seen, so that `interval` leaves its scores out."""
    return np.where(has_vector(replicate, rows)[..., None], replicate.unit(rows), np.nan)


def cosine_interval(
    model: LoadedModel, score: float, measure: Callable[[Space], float]
) -> Interval | None:
    """The interval around two words' cosine, from the same `measure` taken on each replicate."""
    counted = model.snapshot.manifest.origin.algorithm in COUNTING_ALGORITHMS
    replicated = [measure(replicate) for replicate in replicates_of(model)]
    return interval(score, replicated, COSINE_BOUNDS, BOOTSTRAP_CORRECTION if counted else 1)


def _open(model: LoadedModel) -> list[Space]:
    snapshot, space = model.snapshot, model.space
    replicates: list[Space] = []
    while snapshot.has(PART, f"values-{len(replicates)}"):
        vectors = snapshot.array(PART, f"values-{len(replicates)}")
        norms = snapshot.array(PART, f"norms-{len(replicates)}")
        if (vectors.shape, norms.shape) != (space.vectors.shape, space.norms.shape):
            raise snapshot.damaged("its replicates do not match its vectors")
        replicates.append(replace(space, vectors=vectors, norms=norms))
    return replicates
