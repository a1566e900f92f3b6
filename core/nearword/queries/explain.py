"""What a word's vector is made of, in a model whose dimensions are context words."""

from dataclasses import dataclass
from typing import Literal

from nearword.index.scan import best
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Array
from nearword.runtime.errors import MissingPart, check_at_least

PART = "dimensions"


@dataclass(frozen=True)
class Dimension:
    """`weight` is how often, and how near, `context` stood on that `side` of the word."""

    context: str
    side: Literal["before", "after"]
    weight: float


@dataclass(frozen=True)
class Explanation:
    """The strongest dimensions first. Those of weight 0 are left out."""

    word: str
    dimensions: list[Dimension]


def explain(model: LoadedModel, word: str, k: int = 10) -> Explanation:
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


def named_dimensions(model: LoadedModel) -> tuple[Array, Array]:
    """For each dimension, the row of its context word and whether that stands after the word."""
    if not model.snapshot.has(PART):
        raise MissingPart(
            f"The dimensions of {model.name} are not words. "
            "`nearword train --algorithm hal` makes a model whose dimensions are."
        )
    contexts, after = (model.snapshot.array(PART, role) for role in ("contexts", "after"))
    fits = contexts.shape == after.shape == (model.space.dim,) and contexts.dtype.kind == "i"
    if not (fits and ((contexts >= 0) & (contexts < len(model))).all()):
        raise model.snapshot.damaged("its dimensions' names do not match its vectors")
    return contexts, after
