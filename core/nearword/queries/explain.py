"""What a word's vector is made of, in a model whose dimensions are context words."""

from dataclasses import dataclass
from typing import Literal

from nearword.index.scan import best
from nearword.parts.contexts import named_dimensions
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import check_at_least


@dataclass(frozen=True)
class Dimension:
    """One dimension of a HAL vector.

    `weight` is how often, and how near, `context` stood on that `side` of the word.
    """

    context: str
    side: Literal["before", "after"]
    weight: float


@dataclass(frozen=True)
class Explanation:
    """A word's strongest dimensions, in order. Those of weight 0 are left out."""

    word: str
    dimensions: list[Dimension]


def explain(model: LoadedModel, word: str, k: int = 10) -> Explanation:
    """The `k` strongest dimensions of a word's vector, in a HAL model, where each is a word."""
    check_at_least("k", k, 1)
    contexts, after = model.opened(named_dimensions)
    vocabulary, row = model.space.vocabulary, model.space.row(word)
    weights = model.space.vectors[row]
    dimensions = [
        Dimension(vocabulary[contexts[at]], "after" if after[at] else "before", float(weights[at]))
        for at in best(weights, k)
        if weights[at] > 0
    ]
    return Explanation(vocabulary[row], dimensions)
