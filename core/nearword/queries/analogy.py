"""a is to b as c is to what?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nearword.arrays import Floats
from nearword.errors import check_at_least, check_choice
from nearword.index.scan import best
from nearword.space import Space, normalised

if TYPE_CHECKING:
    from nearword.model import Model

METHODS = ("add", "mul")


@dataclass(frozen=True)
class ScoredWord:
    word: str
    score: float


@dataclass(frozen=True)
class Analogy:
    """The best answers first. The question's own three words are never among them."""

    answers: list[ScoredWord]


def analogy(model: Model, a: str, b: str, c: str, k: int = 10, *, method: str = "add") -> Analogy:
    """By 3CosAdd or 3CosMul. Always exact: the index's recall is measured on words, not offsets."""
    check_at_least("k", k, 1)
    check_choice("method", method, METHODS)
    space = model.space
    question = [space.row(a, "a"), space.row(b, "b"), space.row(c, "c")]
    scores = _scores(space, question, method)
    rows = best(scores, k, exclude=question)
    return Analogy([ScoredWord(space.vocabulary[row], float(scores[row])) for row in rows])


def _scores(space: Space, question: list[int], method: str) -> Floats:
    if method == "add":
        a, b, c = space.unit(question)
        return space.cosines(normalised(b - a + c))
    a, b, c = (1 + space.cosines(space.unit(question)).clip(-1, 1)) / 2
    return b * c / (a + 1e-6)
