"""Questions about a word's contexts: their probabilities (softmax) or their weights (HAL)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nearword.parts.contexts import context_vectors, named_dimensions
from nearword.parts.loaded import AskedModel
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Count,
    Word,
)
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import top_k


@dataclass(frozen=True)
class Context:
    """A context word and its probability."""

    word: str
    probability: float


@dataclass(frozen=True)
class Contexts(Tabular):
    """A word's likeliest contexts, in order. Over the vocabulary the probabilities add up to 1."""

    word: str
    contexts: list[Context]


@operation
def contexts(model: AskedModel, word: Word, k: Count = 10) -> Contexts:
    """The likeliest words around a word, each with P(context given word), in a softmax model."""
    outputs, space = model.opened(context_vectors), model.space
    row = space.row(word)
    scores = np.einsum("ij,j->i", outputs, space.vectors[row], dtype=np.float64)
    weights = np.exp(scores - scores.max())
    probabilities = weights / weights.sum()
    found = [
        Context(space.vocabulary[at], float(probabilities[at])) for at in top_k(probabilities, k)
    ]
    return Contexts(space.vocabulary[row], found)


@dataclass(frozen=True)
class Dimension:
    """One dimension of a HAL vector.

    `weight` is how often, and how near, `context` stood on that `side` of the word.
    """

    context: str
    side: Literal["before", "after"]
    weight: float


@dataclass(frozen=True)
class Explanation(Tabular):
    """A word's strongest dimensions, in order. Those of weight 0 are left out."""

    word: str
    dimensions: list[Dimension]


@operation
def explain(model: AskedModel, word: Word, k: Count = 10) -> Explanation:
    """The context words that weigh most in a word's vector, in a HAL model."""
    contexts, after = model.opened(named_dimensions)
    vocabulary, row = model.space.vocabulary, model.space.row(word)
    weights = model.space.vectors[row]
    dimensions = [
        Dimension(vocabulary[contexts[at]], "after" if after[at] else "before", float(weights[at]))
        for at in top_k(weights, k)
        if weights[at] > 0
    ]
    return Explanation(vocabulary[row], dimensions)
