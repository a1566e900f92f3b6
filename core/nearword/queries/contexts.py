"""Questions about a word's contexts: their probabilities (softmax) or their weights (HAL)."""

from dataclasses import dataclass

import numpy as np

from nearword.index.scan import best
from nearword.parts.contexts import context_vectors
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import check_at_least


@dataclass(frozen=True)
class Context:
    """A context word and its probability."""

    word: str
    probability: float


@dataclass(frozen=True)
class Contexts:
    """A word's likeliest contexts, in order. Over the vocabulary the probabilities add up to 1."""

    word: str
    contexts: list[Context]


def contexts(model: LoadedModel, word: str, k: int = 10) -> Contexts:
    """The `k` highest of P(context given word), for a context drawn from the word's window."""
    check_at_least("k", k, 1)
    outputs, space = model.opened(context_vectors), model.space
    row = space.row(word)
    scores = np.einsum("ij,j->i", outputs, space.vectors[row], dtype=np.float64)
    weights = np.exp(scores - scores.max())
    probabilities = weights / weights.sum()
    found = [
        Context(space.vocabulary[at], float(probabilities[at])) for at in best(probabilities, k)
    ]
    return Contexts(space.vocabulary[row], found)
