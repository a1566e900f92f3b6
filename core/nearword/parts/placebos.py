"""The `placebos` part: the models that a group would have had if it had been drawn at random.

`train --split-by` deals the documents at random into groups of the real ones' sizes, several times.
Each real model keeps the model of its own share of every deal.
"""

from dataclasses import replace

from nearword.parts.loaded import LoadedModel
from nearword.vectors.space import Space

PART = "placebos"


def placebos_of(model: LoadedModel) -> list[Space]:
    """The model's placebos, which may be none.

    Each has the model's rows and its own counts. A word that it lacks has a zero vector.
    """
    return model.opened(_open)


def paired_placebos(a: LoadedModel, b: LoadedModel) -> list[tuple[Space, Space]]:
    """The two models' placebos, deal by deal. None unless they are two groups of one split."""
    if not (a.snapshot.has(PART) and b.snapshot.has(PART)):
        return []
    first, second = a.snapshot.meta(PART), b.snapshot.meta(PART)
    if first.get("deals") != second.get("deals") or first.get("group") == second.get("group"):
        return []
    return list(zip(placebos_of(a), placebos_of(b), strict=False))


def _open(model: LoadedModel) -> list[Space]:
    snapshot, space = model.snapshot, model.space
    placebos: list[Space] = []
    while snapshot.has(PART, f"values-{len(placebos)}"):
        vectors, norms, counts = (
            snapshot.array(PART, f"{role}-{len(placebos)}")
            for role in ("values", "norms", "counts")
        )
        if vectors.shape != space.vectors.shape or {norms.shape, counts.shape} != {(len(space),)}:
            raise snapshot.damaged("its placebos do not match its vectors")
        placebos.append(replace(space, vectors=vectors, norms=norms, counts=counts))
    return placebos
