"""Answering analogy questions without ranking the vocabulary for each.

A word's score is a sum of its cosines with a, b and c, so the cosines of the few distinct
question words are computed once. An answer is correct unless another word scores as much as the
expected one, and an upper bound shared by all questions with the same a and b prunes nearly every
candidate.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.environment import usable_cores
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Matrix

# The weights of a and of b, beside c's weight of 1: 3CosAdd, then the baselines of Linzen 2016.
METHODS = {"add": (-1, 1), "only_c": (0, 0), "ignore_a": (0, 1), "opposite": (1, -1)}
# gensim gives up after this many answers that are case variants of the question's words. So such a
# variant that outscores the expected word uses one try, and any other word that does uses them all.
MAX_TRIES = 5
MAX_BATCH_WORDS = 512
MAX_BATCH_QUESTIONS = 8192
MAX_THREADS = 8
BLOCK = 1 << 15
# One candidate in this many is checked in a first pass.
FIRST_PASS_DIVISOR = 64


def canonical_rows(folded: Iterable[str]) -> tuple[dict[str, int], Ints]:
    """Each case-folded word's first row, and for each row that of its word."""
    rows: dict[str, int] = {}
    return rows, np.array([rows.setdefault(word, row) for row, word in enumerate(folded)])


def answered_correctly(space: Matrix, canonical: Ints, categories: Sequence[Ints]) -> list[Mask]:
    """Which questions are answered correctly: for each category, a mask of methods by questions.

    A question is the rows of a, b, c and d. `canonical` maps each candidate's row to that of its
    commonest case variant.
    """
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    def answer(questions: Ints) -> Mask:
        if not len(questions):
            return np.empty((len(METHODS), 0), bool)
        return np.hstack([_answer_batch(space, canonical, batch) for batch in _batches(questions)])

    # The matrix products are a small part of the work, so the cores take a category each.
    with threadpool_limits(1), ThreadPoolExecutor(min(usable_cores(), MAX_THREADS)) as pool:
        return list(pool.map(answer, categories))


def _batches(questions: Ints) -> Iterator[Ints]:
    """Split the questions until a batch's matrix of cosines is small enough."""
    if len(questions) <= MAX_BATCH_QUESTIONS and len(np.unique(questions)) <= MAX_BATCH_WORDS:
        yield questions
    else:
        for half in np.array_split(questions, 2):
            yield from _batches(half)


def _answer_batch(space: Matrix, canonical: Ints, questions: Ints) -> Mask:
    words, indices = np.unique(questions[:, :3], return_inverse=True)
    unit = space.unit(words)
    expected = np.flatnonzero(np.isin(canonical, questions[:, 3]))
    cosines = space.cosines(unit, expected)
    scorers = [
        _MethodScorer(questions, indices.reshape(-1, 3), weights, cosines, canonical[expected])
        for weights in METHODS.values()
    ]
    for start in range(0, len(canonical), BLOCK):
        cosines = space.cosines(unit, slice(start, min(start + BLOCK, len(canonical))))
        for columns, part in _closest_first(cosines):
            for scorer in scorers:
                scorer.check_candidates(part, start + columns, canonical[start + columns])
    return np.array([scorer.tries_used < MAX_TRIES for scorer in scorers])


def _closest_first(cosines: Floats) -> Iterator[tuple[Ints, Floats]]:
    """The columns of `cosines` in two passes, the likeliest answers before the rest.

    The few words near some question word decide most questions, which tightens the bound.
    """
    closest = top_k(cosines.max(axis=0), cosines.shape[1] // FIRST_PASS_DIVISOR + 1)
    yield closest, np.take(cosines, closest, axis=1)
    cosines[:, closest] = np.nan  # NaN passes no threshold, so no word is counted twice.
    yield np.arange(cosines.shape[1]), cosines


class _MethodScorer:
    """Tracks which questions one method still answers correctly, as candidates are checked.

    `indices` locates a, b and c in a matrix of cosines. It starts from the cosines with all the
    expected words, which are the likeliest to outscore each other.
    """

    def __init__(
        self, questions: Ints, indices: Ints, weights: tuple[int, int], cosines: Floats, words: Ints
    ) -> None:
        self._questions, self._indices, self._weights = questions, indices, weights
        a, b, c = indices.T
        scores = self._offset(cosines, a, b) + cosines[c]
        given, wanted = _roles(questions, words)
        self._threshold = np.where(wanted & ~given, scores, -np.inf).max(axis=1)
        beaten = ((scores >= self._threshold[:, None]) & ~given & ~wanted).any(axis=1)
        self.tries_used = MAX_TRIES * (beaten | np.isinf(self._threshold))

    def check_candidates(self, cosines: Floats, rows: Ints, words: Ints) -> None:
        """Check the undecided questions against these `rows`, whose canonical rows are `words`."""
        undecided = np.flatnonzero(self.tries_used < MAX_TRIES)
        if not len(undecided):
            return
        a, b, c = self._indices[undecided].T
        upper_bound = cosines[np.unique(c)].max(axis=0)
        offsets = abs(self._weights[0]) * a * MAX_BATCH_WORDS + abs(self._weights[1]) * b
        for shared in (offsets == offset for offset in np.unique(offsets)):
            group = undecided[shared]
            offset = self._offset(cosines, a[shared][0], b[shared][0])
            near = np.flatnonzero(offset + upper_bound >= self._threshold[group].min())
            scores = offset[near] + np.take(cosines, near, axis=1)[c[shared]]
            outscoring = np.flatnonzero(scores >= self._threshold[group, None])
            asked, candidate = np.divmod(outscoring, len(near))
            self._use_tries(group[asked], rows[near[candidate]], words[near[candidate]])

    def _use_tries(self, asked: Ints, rows: Ints, words: Ints) -> None:
        same = self._questions[asked] == words[:, None]
        case_variant = same[:, :3].any(axis=1) & (rows != words)
        np.add.at(self.tries_used, asked, np.where(same.any(axis=1), case_variant, MAX_TRIES))

    def _offset(self, cosines: Floats, a: Ints, b: Ints) -> Floats:
        return self._weights[0] * cosines[a] + self._weights[1] * cosines[b]


def _roles(questions: Ints, words: Ints) -> tuple[Mask, Mask]:
    """For each question and word: whether the question gives that word, and whether it wants it."""
    a, b, c, d = (column[:, None] == words for column in questions.T)
    return a | b | c, d
