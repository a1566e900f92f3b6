"""The `replicates` part: bootstrap models of resampled documents, which give error bars."""

from dataclasses import replace

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import MissingPart
from nearword.vectors.space import Space

PART = "replicates"
SPREAD_POWER = 0.7


def replicates_of(model: LoadedModel) -> list[Space]:
    """The model's bootstrap replicates, which may be none.

    Each has the model's own rows and counts. Their axes differ, so compare only cosines.
    """
    return model.opened(_open)


def required_replicates(model: LoadedModel, param: str) -> list[Space]:
    """The model's replicates, or a `MissingPart` error that blames the argument `param`."""
    if not (replicates := replicates_of(model)):
        raise MissingPart(
            f"`{param}` needs replicates, and the model {model.name!r} has none. "
            "Train it with `replicates=10`.",
            param,
        )
    return replicates


def has_vector(replicate: Space, rows: int | slice | list[int] | Ints) -> Mask:
    """Whether each word occurred in the replicate's documents. If not, its vector is zero."""
    return replicate.norms[rows] > 0


def effective_documents(model: LoadedModel) -> Floats:
    """Over how many documents each word is spread: (Σ c)² / Σ c², for its count c in each.

    Older models do not record it, and get what is usual for the word's count.
    """
    snapshot, space = model.snapshot, model.space
    if not snapshot.has(PART, "documents"):
        return (np.ones(len(space)) if space.counts is None else space.counts) ** SPREAD_POWER
    return snapshot.array(PART, "documents")


def _open(model: LoadedModel) -> list[Space]:
    snapshot, space = model.snapshot, model.space
    if snapshot.has(PART, "documents") and effective_documents(model).shape != space.norms.shape:
        raise snapshot.damaged("its replicates do not match its vectors")
    replicates: list[Space] = []
    while snapshot.has(PART, f"values-{len(replicates)}"):
        vectors = snapshot.array(PART, f"values-{len(replicates)}")
        norms = snapshot.array(PART, f"norms-{len(replicates)}")
        if (vectors.shape, norms.shape) != (space.vectors.shape, space.norms.shape):
            raise snapshot.damaged("its replicates do not match its vectors")
        replicates.append(replace(space, vectors=vectors, norms=norms))
    return replicates
