"""a is to b as c is to what?"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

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
class Controls:
    """What simpler questions give (Linzen 2016). Each score is a cosine.

    `unrestricted` lets the question's own words win. `only_c` is the nearest word to c, `ignore_a`
    to b + c, and `opposite` to c - (b - a). `reversed` asks "b is to a as the answer is to what?",
    and should give c.
    """

    unrestricted: ScoredWord
    only_c: ScoredWord
    ignore_a: ScoredWord
    opposite: ScoredWord
    reversed: ScoredWord


@dataclass(frozen=True)
class Analogy:
    """The best answers first. The question's own three words are never among them.

    `offset_mattered` says whether the best answer differs from both `only_c` and `ignore_a`. It
    and `controls` are null unless they were asked for.
    """

    answers: list[ScoredWord]
    controls: Controls | None = None
    offset_mattered: bool | None = None


def analogy(
    model: Model,
    a: str,
    b: str,
    c: str,
    k: int = 10,
    *,
    method: str = "add",
    controls: bool = False,
) -> Analogy:
    """By 3CosAdd or 3CosMul. Always exact: the index's recall is measured on words, not offsets."""
    check_at_least("k", k, 1)
    check_choice("method", method, METHODS)
    space = model.space
    question = [space.row(a, "a"), space.row(b, "b"), space.row(c, "c")]
    scores = _scores(space, question, method)
    rows = best(scores, k, exclude=question)
    answers = [ScoredWord(space.vocabulary[row], float(scores[row])) for row in rows]
    if not (controls and answers):
        return Analogy(answers)
    found = _controls(space, question, int(rows[0]))
    return Analogy(answers, found, answers[0].word not in (found.only_c.word, found.ignore_a.word))


def _scores(space: Space, question: list[int], method: str) -> Floats:
    if method == "add":
        a, b, c = space.unit(question)
        return space.cosines(normalised(b - a + c))
    a, b, c = (1 + space.cosines(space.unit(question)).clip(-1, 1)) / 2
    return b * c / (a + 1e-6)


def _controls(space: Space, question: list[int], answer: int) -> Controls:
    a, b, c, x = space.unit([*question, answer])
    targets = normalised(np.array([b - a + c, c, b + c, c - (b - a), a - b + x]))
    unrestricted, only_c, ignore_a, opposite, backwards = space.cosines(targets)
    # A tiny vocabulary may hold no other word, and then c, which repeats a or b, stays in.
    asked_backwards = {*question[:2], answer}
    if len(asked_backwards) == len(space):
        asked_backwards.remove(question[2])
    return Controls(
        unrestricted=_winner(space, unrestricted, ()),
        only_c=_winner(space, only_c, question),
        ignore_a=_winner(space, ignore_a, question),
        opposite=_winner(space, opposite, question),
        reversed=_winner(space, backwards, asked_backwards),
    )


def _winner(space: Space, scores: Floats, exclude: Collection[int]) -> ScoredWord:
    (row,) = best(scores, 1, exclude)
    return ScoredWord(space.vocabulary[row], float(scores[row]))
