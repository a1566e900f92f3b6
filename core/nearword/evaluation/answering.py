"""Which analogy questions a model gets right, without ranking the vocabulary for each.

A word's score is a sum of its cosines with a, b and c, so the cosines of the few distinct
question words are computed once. A question is right unless some rival scores as much as the
expected word, and a bound shared by all questions with the same a and b rules out nearly every
word as a rival.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nearword.index.scan import best
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.environment import usable_cores
from nearword.vectors.space import Space

# The weights of a and of b, beside c's weight of 1: 3CosAdd, then the baselines of Linzen 2016.
METHODS = {"add": (-1, 1), "only_c": (0, 0), "ignore_a": (0, 1), "opposite": (1, -1)}
# gensim gives up after this many answers that are other spellings of the question's words.
TRIES = 5
MOST_WORDS = 512
MOST_QUESTIONS = 8192
MOST_THREADS = 8
BLOCK = 1 << 15
CLOSEST_ONE_IN = 64


def answered_right(space: Space, first: Ints, categories: Sequence[Ints]) -> list[Mask]:
    """For each category, a row for each of `METHODS` and a column for each question.

    A question is the rows of a, b, c and d.
    """
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    def answer(questions: Ints) -> Mask:
        if not len(questions):
            return np.empty((len(METHODS), 0), bool)
        return np.hstack([_answer(space, first, batch) for batch in _batches(questions)])

    # The matrix products are a small part of the work, so the cores take a category each.
    with threadpool_limits(1), ThreadPoolExecutor(min(usable_cores(), MOST_THREADS)) as pool:
        return list(pool.map(answer, categories))


def _batches(questions: Ints) -> Iterator[Ints]:
    if len(questions) <= MOST_QUESTIONS and len(np.unique(questions)) <= MOST_WORDS:
        yield questions
    else:
        for half in np.array_split(questions, 2):
            yield from _batches(half)


def _answer(space: Space, first: Ints, questions: Ints) -> Mask:
    words, places = np.unique(questions[:, :3], return_inverse=True)
    unit = space.unit(words)
    expected = np.flatnonzero(np.isin(first, questions[:, 3]))
    cosines = space.cosines(unit, expected)
    contests = [
        _Contest(questions, places.reshape(-1, 3), weights, cosines, first[expected])
        for weights in METHODS.values()
    ]
    for start in range(0, len(first), BLOCK):
        cosines = space.cosines(unit, slice(start, min(start + BLOCK, len(first))))
        for columns, part in _closest_first(cosines):
            for contest in contests:
                contest.meet(part, start + columns, first[start + columns])
    return np.array([contest.strikes < TRIES for contest in contests])


def _closest_first(cosines: Floats) -> Iterator[tuple[Ints, Floats]]:
    """The few words near some question word decide most questions, which tightens the bound."""
    closest = best(cosines.max(axis=0), cosines.shape[1] // CLOSEST_ONE_IN + 1)
    yield closest, np.take(cosines, closest, axis=1)
    cosines[:, closest] = np.nan  # Which reaches no bar, so that no word is met twice.
    yield np.arange(cosines.shape[1]), cosines


class _Contest:
    """One method's questions. `places` locates a, b and c in a matrix of cosines.

    It starts from the cosines with all the expected words, which are each other's likeliest rivals.
    """

    def __init__(
        self, questions: Ints, places: Ints, weights: tuple[int, int], cosines: Floats, words: Ints
    ) -> None:
        self._questions, self._places, self._weights = questions, places, weights
        a, b, c = places.T
        scores = self._offset(cosines, a, b) + cosines[c]
        given, wanted = _roles(questions, words)
        self._bar = np.where(wanted & ~given, scores, -np.inf).max(axis=1)
        beaten = ((scores >= self._bar[:, None]) & ~given & ~wanted).any(axis=1)
        self.strikes = TRIES * (beaten | np.isinf(self._bar))

    def meet(self, cosines: Floats, rows: Ints, words: Ints) -> None:
        """Try the questions that still stand against these rows, which spell `words`."""
        standing = np.flatnonzero(self.strikes < TRIES)
        if not len(standing):
            return
        a, b, c = self._places[standing].T
        ceiling = cosines[np.unique(c)].max(axis=0)
        offsets = abs(self._weights[0]) * a * MOST_WORDS + abs(self._weights[1]) * b
        for shared in (offsets == offset for offset in np.unique(offsets)):
            group = standing[shared]
            offset = self._offset(cosines, a[shared][0], b[shared][0])
            near = np.flatnonzero(offset + ceiling >= self._bar[group].min())
            scores = offset[near] + np.take(cosines, near, axis=1)[c[shared]]
            asked, rival = np.divmod(np.flatnonzero(scores >= self._bar[group, None]), len(near))
            self._strike(group[asked], rows[near[rival]], words[near[rival]])

    def _strike(self, asked: Ints, rows: Ints, words: Ints) -> None:
        same = self._questions[asked] == words[:, None]
        respelt = same[:, :3].any(axis=1) & (rows != words)
        np.add.at(self.strikes, asked, np.where(same.any(axis=1), respelt, TRIES))

    def _offset(self, cosines: Floats, a: Ints, b: Ints) -> Floats:
        return self._weights[0] * cosines[a] + self._weights[1] * cosines[b]


def _roles(questions: Ints, words: Ints) -> tuple[Mask, Mask]:
    """For each question and word: whether the question gives that word, and whether it wants it."""
    a, b, c, d = (column[:, None] == words for column in questions.T)
    return a | b | c, d
