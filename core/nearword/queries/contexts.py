"""Which words a `softmax` model expects around a word."""

from dataclasses import dataclass

import numpy as np

from nearword.index.scan import best
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import MissingPart, check_at_least

PART = "context"


@dataclass(frozen=True)
class Context:
    word: str
    probability: float


@dataclass(frozen=True)
class Contexts:
    """The likeliest first. Over the whole vocabulary the probabilities add up to 1."""

    word: str
    contexts: list[Context]


def contexts(model: LoadedModel, word: str, k: int = 10) -> Contexts:
    """The `k` highest of P(context given word), for a context drawn from the word's window."""
    check_at_least("k", k, 1)
    outputs, space = model.opened(context_vectors), model.space
    row = space.row(word)
    scores = np.einsum("ij,j->i", outputs, space.vectors[row], dtype=np.float64)
    weights = np.exp(scores - scores.max())
    chances = weights / weights.sum()
    found = [Context(space.vocabulary[at], float(chances[at])) for at in best(chances, k)]
    return Contexts(space.vocabulary[row], found)


def context_vectors(model: LoadedModel) -> Floats:
    if not model.snapshot.has(PART):
        raise MissingPart(
            f"The model {model.name!r} gives no probabilities of contexts. "
            "`nearword train --algorithm softmax` makes one that does."
        )
    outputs = model.snapshot.array(PART, "values")
    if outputs.shape != model.space.vectors.shape or outputs.dtype != np.float32:
        raise model.snapshot.damaged("its context vectors do not match its words")
    return outputs
