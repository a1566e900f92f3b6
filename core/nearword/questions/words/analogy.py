"""Word analogies: a is to b as c is to what?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from nearword.parts.loaded import AskedModel
from nearword.questions.scored_word import ScoredWord
from nearword.questions.words.filters import Among, MaxRank, MinCount, candidate_rows
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Count,
    Word,
)
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space, Term, composed_words, normalised, unit_vectors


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
class Analogy(Tabular):
    """The answers to an analogy question.

    The best answers first. The question's own three words are never among them.

    `offset_mattered` says whether the best answer differs from both `only_c` and `ignore_a`. It
    and `controls` are null if they were turned off. `composed` lists the question's words that
    are outside the vocabulary, whose vectors were made from their n-grams. `missing` lists the
    unknown words of `among`. `verdict` says in sentences what the controls show.
    """

    answers: list[ScoredWord]
    controls: Controls | None = None
    offset_mattered: bool | None = None
    composed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    verdict: str | None = None


@operation
def analogy(
    model: AskedModel,
    a: Annotated[Word, "Such as man."],
    b: Annotated[Word, "Such as king."],
    c: Annotated[Word, "Such as woman."],
    k: Count = 10,
    *,
    method: Annotated[Literal["add", "mul"], "3CosAdd or 3CosMul."] = "add",
    controls: Annotated[bool, "Add baselines, such as the word nearest to `c`."] = True,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
) -> Analogy:
    """Solve an analogy: a is to b as c is to what?

    A score is a cosine, except with 3CosMul. The filters apply to the controls too. The search is
    always exact, since the index's recall is measured on words and not on offsets.

    Example:
        >>> result = model.analogy("man", "king", "woman")
        >>> result.answers[0].word
        'queen'
    """
    space = model.space
    question = [space.term(a, "a"), space.term(b, "b"), space.term(c, "c")]
    candidates, missing = candidate_rows(space, max_rank, min_count, among)
    rows, scores = np.arange(len(space))[candidates], _scores(space, question, method, candidates)
    best = _best(rows, scores, k, _rows(question))
    answers = [ScoredWord(space.vocabulary[rows[at]], float(scores[at])) for at in best]
    if not (controls and answers):
        return Analogy(answers, composed=composed_words(question), missing=missing)
    found = _controls(space, question, int(rows[best[0]]), candidates)
    mattered = answers[0].word not in (found.only_c.word, found.ignore_a.word)
    verdict = _verdict(question, answers[0].word, found)
    return Analogy(answers, found, mattered, composed_words(question), missing, verdict)


def _verdict(question: list[Term], answer: str, controls: Controls) -> str:
    a, b, c = (term.word for term in question)
    if answer == controls.only_c.word:
        return f"The offset did not matter: {answer!r} is simply the nearest word to {c!r}."
    if answer == controls.ignore_a.word:
        return f"The offset did not matter: {b!r} + {c!r} gives {answer!r} too, without {a!r}."
    mattered = f"The offset mattered: without it the answer would be {controls.only_c.word!r}."
    if (back := controls.reversed.word) == c:
        return mattered
    return f"Doubt {answer!r}: asked backwards, it gives {back!r} and not {c!r}. {mattered}"


def cosmul(positive: Floats, negative: Floats) -> Floats:
    """3CosMul (Levy and Goldberg 2014), from a row of cosines for each word on either side."""
    above, below = (((1 + rows) / 2).prod(axis=0) for rows in (positive, negative))
    return above / (below + 1e-6)


def _rows(terms: Sequence[Term]) -> list[int]:
    return [term.row for term in terms if term.row is not None]


def _best(rows: Ints, scores: Floats, k: int, exclude: Collection[int]) -> Ints:
    """The positions of the `k` best scores whose rows are not excluded."""
    best = top_k(scores, k + len(exclude))
    return best[~np.isin(rows[best], list(exclude))][:k]


def _scores(space: Space, question: list[Term], method: str, candidates: slice | Ints) -> Floats:
    if method == "add":
        a, b, c = unit_vectors(question)
        return space.cosines(normalised(b - a + c), candidates)
    cosines = space.cosines(unit_vectors(question), candidates).clip(-1, 1)
    return cosmul(cosines[1:], cosines[:1])


def _controls(
    space: Space, question: list[Term], answer: int, candidates: slice | Ints
) -> Controls:
    (a, b, c), x, asked = unit_vectors(question), space.unit(answer), _rows(question)
    targets = normalised(np.array([b - a + c, c, b + c, c - (b - a), a - b + x]))
    # The question's own words must be able to win, even where a filter leaves them out.
    rows = np.concatenate([np.arange(len(space))[candidates], np.array(asked, np.int64)])
    scores = np.hstack([space.cosines(targets, among) for among in (candidates, asked)])

    def top_word(target: int, exclude: Collection[int]) -> ScoredWord:
        (at,) = top_k(np.where(np.isin(rows, list(exclude)), -np.inf, scores[target]), 1)
        return ScoredWord(space.vocabulary[rows[at]], float(scores[target, at]))

    # There may be no other word, and then c, which repeats a or b, stays in.
    asked_backwards = {*_rows(question[:2]), answer}
    if np.isin(rows, list(asked_backwards)).all():
        asked_backwards.remove(answer if question[2].row is None else question[2].row)
    return Controls(
        unrestricted=top_word(0, ()),
        only_c=top_word(1, asked),
        ignore_a=top_word(2, asked),
        opposite=top_word(3, asked),
        reversed=top_word(4, asked_backwards),
    )
