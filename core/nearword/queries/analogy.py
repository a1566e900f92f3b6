"""Word analogies: a is to b as c is to what?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from nearword.index.search import top_k
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arguments import type_checked
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import check_at_least, check_choice
from nearword.vectors.space import Space, Term, composed_words, normalised, unit_vectors

METHODS = ("add", "mul")


@dataclass(frozen=True)
class ScoredWord:
    """A word and its score."""

    word: str
    score: float


@dataclass(frozen=True)
class Controls:
    """The answers to simpler, baseline questions (Linzen 2016). Each score is a cosine.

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
    """The answers to an analogy question.

    The best answers first. The question's own three words are never among them.

    `offset_mattered` says whether the best answer differs from both `only_c` and `ignore_a`. It
    and `controls` are null unless they were asked for. `composed` lists the question's words that
    are outside the vocabulary, whose vectors were made from their n-grams.
    """

    answers: list[ScoredWord]
    controls: Controls | None = None
    offset_mattered: bool | None = None
    composed: list[str] = field(default_factory=list)


@type_checked
def analogy(
    model: LoadedModel,
    a: str,
    b: str,
    c: str,
    k: int = 10,
    *,
    method: str = "add",
    controls: bool = False,
) -> Analogy:
    """Answer "a is to b as c is to what?" by 3CosAdd or 3CosMul.

    The search is always exact: the index's recall is measured on words, not offsets.
    """
    check_at_least("k", k, 1)
    check_choice("method", method, METHODS)
    space = model.space
    question = [space.term(a, "a"), space.term(b, "b"), space.term(c, "c")]
    scores = _scores(space, question, method)
    rows = top_k(scores, k, exclude=_rows(question))
    answers = [ScoredWord(space.vocabulary[row], float(scores[row])) for row in rows]
    if not (controls and answers):
        return Analogy(answers, composed=composed_words(question))
    found = _controls(space, question, int(rows[0]))
    mattered = answers[0].word not in (found.only_c.word, found.ignore_a.word)
    return Analogy(answers, found, mattered, composed_words(question))


def _rows(terms: Sequence[Term]) -> list[int]:
    return [term.row for term in terms if term.row is not None]


def _scores(space: Space, question: list[Term], method: str) -> Floats:
    if method == "add":
        a, b, c = unit_vectors(question)
        return space.cosines(normalised(b - a + c))
    a, b, c = (1 + space.cosines(unit_vectors(question)).clip(-1, 1)) / 2
    return b * c / (a + 1e-6)


def _controls(space: Space, question: list[Term], answer: int) -> Controls:
    (a, b, c), x, asked = unit_vectors(question), space.unit(answer), _rows(question)
    targets = normalised(np.array([b - a + c, c, b + c, c - (b - a), a - b + x]))
    unrestricted, only_c, ignore_a, opposite, backwards = space.cosines(targets)
    # A tiny vocabulary may hold no other word, and then c, which repeats a or b, stays in.
    asked_backwards = {*_rows(question[:2]), answer}
    if len(asked_backwards) == len(space):
        asked_backwards.remove(answer if question[2].row is None else question[2].row)
    return Controls(
        unrestricted=_top_word(space, unrestricted, ()),
        only_c=_top_word(space, only_c, asked),
        ignore_a=_top_word(space, ignore_a, asked),
        opposite=_top_word(space, opposite, asked),
        reversed=_top_word(space, backwards, asked_backwards),
    )


def _top_word(space: Space, scores: Floats, exclude: Collection[int]) -> ScoredWord:
    (row,) = top_k(scores, 1, exclude)
    return ScoredWord(space.vocabulary[row], float(scores[row]))
