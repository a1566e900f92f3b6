"""Why two words are close, or how one is used: the passages behind the vectors."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import AskedModel
from nearword.questions.passages import Passage, is_one_sentence, quote
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Word
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space

# Two words are together when they are on one line, at most this many kept words apart.
COOCCURRENCE_WINDOW = 20
# A commoner word is judged by a random sample of this many of its occurrences.
MAX_OCCURRENCES = 20_000
PASSAGES_PER_CONTEXT = 2
# Some places cannot be quoted, and some are in a passage that is already chosen.
CANDIDATES_PER_PASSAGE, SPARE_CANDIDATES = 3, 20
# Tokens this far apart do not fit in one passage.
SENTENCE_TOKENS = 200


@dataclass(frozen=True)
class SharedContext:
    """A word seen near both. `contribution` is its share, from 0 to 1, of all that they share."""

    word: str
    contribution: float
    count_a: int
    count_b: int
    passages_a: list[Passage]
    passages_b: list[Passage]


@dataclass(frozen=True)
class Evidence(Tabular):
    """What the corpus shows of one word or two: counts, passages and shared contexts.

    `together` counts the rarer word's occurrences that have the other within 20 words.

    With `sampled`, a word was too common to read every occurrence: the contexts' counts are the
    sample's, and `together` is an estimate if both were. With one word, the fields of `b` are null.
    """

    a: str
    b: str | None
    count_a: int
    count_b: int | None
    together: int | None
    sampled: bool
    passages: list[Passage]
    contexts: list[SharedContext]


@dataclass(frozen=True)
class _Occurrences:
    """Occurrences of one word. `windows` holds the rows around each of `positions`."""

    positions: Ints
    windows: Ints

    def pairs_with(self, row: int) -> Ints:
        """The positions of the word and of the nearest `row`, for each occurrence that has one."""
        radius = self.windows.shape[1] // 2
        offsets = np.arange(-radius, radius + 1)
        nearest_first = np.argsort(abs(offsets), kind="stable")
        found = self.windows[:, nearest_first] == row
        positions, found = self.positions[found.any(axis=1)], found[found.any(axis=1)]
        return np.column_stack(
            [positions, positions + offsets[nearest_first][found.argmax(axis=1)]]
        )

    def apart_from(self, row: int, radius: int) -> "_Occurrences":
        """The occurrences that do not have `row` near, with their windows cut to `radius`."""
        apart, centre = ~(self.windows == row).any(axis=1), self.windows.shape[1] // 2
        windows = self.windows[apart, centre - radius : centre + radius + 1]
        return _Occurrences(self.positions[apart], windows)

    def counts(self) -> tuple[Ints, Ints]:
        return np.unique(self.windows[self.windows != NO_WORD], return_counts=True)


@operation
def evidence(
    model: AskedModel,
    a: Word,
    b: Annotated[Word | None, "A second word. Without it, a concordance of `a`."] = None,
    *,
    k: Annotated[int, "How many passages to give.", Ge(1), Served(200)] = 10,
    contexts: Annotated[int, "How many shared contexts to give.", Ge(0), Served(50)] = 10,
) -> Evidence:
    """Why two words are close: passages with both, and the contexts that they share when apart.

    With one word, its occurrences from all over the corpus. The model must keep its text.
    """
    stored, space = model.opened(StoredText), model.space
    row_a = space.row(a, "a")
    a, count_a = space.vocabulary[row_a], int(stored.counts[row_a])
    if b is None:
        positions = stored.positions(row_a, CANDIDATES_PER_PASSAGE * k + SPARE_CANDIDATES)
        found = _passages(stored, space, positions[:, None], k)
        return Evidence(a, None, count_a, None, None, False, found, [])
    row_b = space.row(b, "b")
    if row_a == row_b:
        raise InvalidRequest(f"`a` and `b` are both {a!r}. Leave `b` out for its concordance.", "b")
    b, count_b = space.vocabulary[row_b], int(stored.counts[row_b])
    near_a, near_b = (
        _occurrences(stored, row, MAX_OCCURRENCES, COOCCURRENCE_WINDOW) for row in (row_a, row_b)
    )
    rarer, other = (near_a, row_b) if row_a > row_b else (near_b, row_a)
    pairs = rarer.pairs_with(other)
    together = round(len(pairs) * min(count_a, count_b) / len(rarer.positions))
    window = min(
        model.snapshot.manifest.origin.settings.get("window") or COOCCURRENCE_WINDOW,
        COOCCURRENCE_WINDOW,
    )
    apart = near_a.apart_from(row_b, window), near_b.apart_from(row_a, window)
    return Evidence(
        *(a, b, count_a, count_b, together),
        sampled=max(count_a, count_b) > MAX_OCCURRENCES,
        passages=_passages(stored, space, pairs, k, window),
        contexts=_contexts(stored, space, *apart, contexts),
    )


def _contexts(
    stored: StoredText, space: Space, first: _Occurrences, second: _Occurrences, k: int
) -> list[SharedContext]:
    return [
        SharedContext(
            *(space.vocabulary[row], share, count_a, count_b),
            passages_a=_passages(stored, space, first.pairs_with(row), PASSAGES_PER_CONTEXT),
            passages_b=_passages(stored, space, second.pairs_with(row), PASSAGES_PER_CONTEXT),
        )
        for row, share, count_a, count_b in _rank_shared_contexts(stored, first, second, k)
    ]


def _passages(
    stored: StoredText, space: Space, places: Ints, k: int, window: int = COOCCURRENCE_WINDOW
) -> list[Passage]:
    """A fixed random choice of `places`, in the corpus's order, preferring words in one window."""
    places = np.random.default_rng(0).permutation(places)
    places = places[np.argsort(np.ptp(places, axis=1) > window, kind="stable")]
    chosen: dict[tuple[int, ...], Passage] = {}
    for place in places[: CANDIDATES_PER_PASSAGE * k + SPARE_CANDIDATES].tolist():
        if len(chosen) == k:
            break
        # A sentence that has a word twice is quoted once, with both uses marked.
        for earlier in [other for other in chosen if abs(other[0] - place[0]) < SENTENCE_TOKENS]:
            both = tuple(sorted({*earlier, *place}))
            if (passage := quote(stored, space, both)) and is_one_sentence(passage):
                del chosen[earlier]
                chosen[both] = passage
                break
        else:
            if passage := quote(stored, space, place):
                chosen[tuple(place)] = passage
    return [chosen[positions] for positions in sorted(chosen)]


def _occurrences(stored: StoredText, row: int, limit: int, radius: int) -> _Occurrences:
    """Up to `limit` occurrences of a word, with their context windows."""
    positions = stored.positions(row, limit)
    windows = stored.around(positions, radius)
    windows[:, radius] = NO_WORD
    return _Occurrences(positions, windows)


def _rank_shared_contexts(
    stored: StoredText, first: _Occurrences, second: _Occurrences, k: int
) -> list[tuple[int, float, int, int]]:
    """Row, share of the PPMI vectors' cosine, and count beside each word, for the `k` largest."""
    (rows_a, counts_a), (rows_b, counts_b) = first.counts(), second.counts()
    rows, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    products = (
        _context_weights(stored, rows_a, counts_a)[in_a]
        * _context_weights(stored, rows_b, counts_b)[in_b]
    )
    top = top_k(products, k)[: np.count_nonzero(products)] if k else rows[:0]
    columns = rows[top], products[top] / products.sum(), counts_a[in_a[top]], counts_b[in_b[top]]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _context_weights(stored: StoredText, rows: Ints, counts: Ints) -> Floats:
    """Positive PMI, times the log of the count: PMI alone is highest for one-off contexts."""
    expected = counts.sum() * (stored.counts[rows] / stored.size)
    return np.log(counts / expected).clip(min=0) * np.log1p(counts)
