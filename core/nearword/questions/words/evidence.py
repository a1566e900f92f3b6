"""Why two words are close, or how one is used: the passages behind the vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.groups.uses import Target, TokenizedText, segments_near
from nearword.questions.passages import Passage, is_one_sentence, quote
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Word
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import top_k
from nearword.vectors.phrases import NO_PHRASES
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
# Stands in a window for the other word, which may be a pattern or have no row.
OTHER = -2

Quoter = Callable[[Sequence[int]], Passage | None]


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
    """Some of a word's `count` occurrences. `windows` holds the rows around each of `positions`."""

    count: int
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

    def apart(self, radius: int) -> "_Occurrences":
        """The occurrences without the other word near, with their windows cut to `radius`."""
        apart, centre = ~(self.windows == OTHER).any(axis=1), self.windows.shape[1] // 2
        windows = self.windows[apart, centre - radius : centre + radius + 1]
        return _Occurrences(self.count, self.positions[apart], windows)

    def counts(self) -> tuple[Ints, Ints]:
        return np.unique(self.windows[self.windows != NO_WORD], return_counts=True)


@operation
def evidence(
    model: AskedModel,
    a: Annotated[Word, "A word, a phrase or a pattern such as immigr*. It needs no vector."],
    b: Annotated[Word | None, "A second word. Without it, a concordance of `a`."] = None,
    *,
    k: Annotated[int, "How many passages to give.", Ge(1), Served(200)] = 10,
    contexts: Annotated[int, "How many shared contexts to give.", Ge(0), Served(50)] = 10,
) -> Evidence:
    """Why two words are close: passages with both, and the contexts that they share when apart.

    With one word, its occurrences from all over the corpus. The model must keep its text.
    """
    stored, space = model.opened(StoredText), model.space
    words = {"a": a} if b is None else {"a": a, "b": b}
    targets = [Target.parse(space, word) for word in words.values()]
    if b is not None and targets[0] == targets[1]:
        raise InvalidRequest(f"`a` and `b` are both {a!r}. Leave `b` out for its concordance.", "b")
    limit = MAX_OCCURRENCES if b else CANDIDATES_PER_PASSAGE * k + SPARE_CANDIDATES
    rows = [row for row in map(space.find, words.values()) if row is not None]
    if len(rows) == len(words):
        names, found, quoter = (
            [space.vocabulary[row] for row in rows],
            *_indexed(model, rows, limit),
        )
    else:
        names, found, quoter = list(map(str, targets)), *_scanned(model, targets, limit)
    for (param, word), own in zip(words.items(), found, strict=True):
        if not own.count:
            raise space.unknown(word, param)
    if b is None:
        passages = _passages(quoter, found[0].positions[:, None], k)
        return Evidence(names[0], None, found[0].count, None, None, False, passages, [])
    (a, b), count_a, count_b = names, found[0].count, found[1].count
    rarer = found[0] if count_a < count_b else found[1]
    pairs = rarer.pairs_with(OTHER)
    together = round(len(pairs) * rarer.count / len(rarer.positions))
    window = min(
        model.snapshot.manifest.origin.settings.get("window") or COOCCURRENCE_WINDOW,
        COOCCURRENCE_WINDOW,
    )
    apart = found[0].apart(window), found[1].apart(window)
    return Evidence(
        *(a, b, count_a, count_b, together),
        sampled=max(count_a, count_b) > MAX_OCCURRENCES,
        passages=_passages(quoter, pairs, k, window),
        contexts=_contexts(stored, space, quoter, *apart, contexts),
    )


def _contexts(
    stored: StoredText,
    space: Space,
    quoter: Quoter,
    first: _Occurrences,
    second: _Occurrences,
    k: int,
) -> list[SharedContext]:
    return [
        SharedContext(
            *(space.vocabulary[row], share, count_a, count_b),
            passages_a=_passages(quoter, first.pairs_with(row), PASSAGES_PER_CONTEXT),
            passages_b=_passages(quoter, second.pairs_with(row), PASSAGES_PER_CONTEXT),
        )
        for row, share, count_a, count_b in _rank_shared_contexts(stored, first, second, k)
    ]


def _passages(
    quoter: Quoter, places: Ints, k: int, window: int = COOCCURRENCE_WINDOW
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
            if (passage := quoter(both)) and is_one_sentence(passage):
                del chosen[earlier]
                chosen[both] = passage
                break
        else:
            if passage := quoter(place):
                chosen[tuple(place)] = passage
    return [chosen[positions] for positions in sorted(chosen)]


def _indexed(model: LoadedModel, rows: list[int], limit: int) -> tuple[list[_Occurrences], Quoter]:
    """Up to `limit` occurrences of each of some words of the vocabulary, from the stored index."""
    stored, found = model.opened(StoredText), []
    for row, other in zip(rows, rows[::-1], strict=True):
        positions = stored.positions(row, limit)
        windows = stored.around(positions, COOCCURRENCE_WINDOW)
        windows[windows == other] = OTHER
        windows[:, COOCCURRENCE_WINDOW] = NO_WORD
        found.append(_Occurrences(int(stored.counts[row]), positions, windows))
    return found, partial(quote, stored, model.space)


def _scanned(
    model: LoadedModel, targets: list[Target], limit: int
) -> tuple[list[_Occurrences], Quoter]:
    """The same for phrases, patterns and rare words, which are found in the text itself."""
    text = TokenizedText(model, segments_near(model, targets, COOCCURRENCE_WINDOW), NO_PHRASES)
    known = (model.space.vocabulary.find(word) for word in text.words)
    rows = np.array([NO_WORD if row is None else row for row in known], np.int32)[text.ids]
    spans, lengths, found = list(map(text.spans, targets)), np.ones(len(rows), np.int64), []
    for places, own in spans:
        lengths[places] = own
    for (places, _), (others, _) in zip(spans, spans[::-1], strict=True):
        marked = rows.copy()
        marked[others] = OTHER
        chosen = np.sort(np.random.default_rng(0).permutation(places)[:limit])
        offsets = np.arange(-COOCCURRENCE_WINDOW, COOCCURRENCE_WINDOW + 1)
        wanted = chosen[:, None] + offsets
        read = wanted.clip(0, len(rows) - 1)
        inside = (read == wanted) & (text.documents[read] == text.documents[chosen, None])
        inside &= (offsets < 0) | (offsets >= lengths[chosen, None])
        found.append(_Occurrences(len(places), chosen, np.where(inside, marked[read], NO_WORD)))
    return found, lambda places: text.quote(*((at, int(lengths[at])) for at in places))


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
