"""What a word's vector is made of, in a model whose dimensions are context words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from nearword.errors import MissingPart, check_at_least
from nearword.index.scan import best

if TYPE_CHECKING:
    from nearword.model import Model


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


def explain(model: Model, word: str, k: int = 10) -> Explanation:
    check_at_least("k", k, 1)
    if not model.snapshot.has("dimensions"):
        raise MissingPart(
            f"The dimensions of {model.name} are not words. "
            "`nearword train --algorithm hal` makes a model whose dimensions are."
        )
    contexts, after = (model.snapshot.array("dimensions", role) for role in ("contexts", "after"))
    vocabulary, row = model.space.vocabulary, model.space.row(word)
    weights = model.space.vectors[row]
    dimensions = [
        Dimension(vocabulary[contexts[at]], "after" if after[at] else "before", float(weights[at]))
        for at in best(weights, k)
        if weights[at] > 0
    ]
    return Explanation(vocabulary[row], dimensions)
