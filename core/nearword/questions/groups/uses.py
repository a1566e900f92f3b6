"""Finding the uses of a word, phrase or pattern in kept text.

The stored token stream lacks the rare words, which can be asked about, hold places in a window,
and may have borrowed vectors. So the text is tokenized again, but only near the uses. It is read
in segments: the text from one anchor to the next, which is a line or a part of a long one.
"""

import fnmatch
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count

import numpy as np

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.passages import Match, Passage, excerpt, occurrences
from nearword.runtime.arrays import Ints, Mask
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest, TooLarge
from nearword.vectors.phrases import Phrases
from nearword.vectors.space import Space

WILDCARD = "*"
# Stands for the wildcard while a pattern is tokenized, since any tokenizer keeps it in its word.
WILDCARD_LETTERS = "qxzjq"
MAX_TOKENS = 200_000_000
# Any comma but one between digits, as in 1,000.
LIST_COMMA = re.compile(r"(?<!\d),|,(?!\d{3})")

# A use's first place, and its number of tokens.
Span = tuple[int, int]


@dataclass(frozen=True)
class Target:
    """A word, phrase or pattern, as the tokens that a use of it must have in a row.

    A list is one target: its first item, which has the `others`.
    """

    tokens: tuple[str, ...]
    is_pattern: bool = False
    others: tuple["Target", ...] = ()

    @classmethod
    def parse(cls, space: Space, text: str | Sequence[str]) -> "Target":
        """The target that a user typed. It has no tokens if `text` is all punctuation."""
        if not isinstance(text, str):
            items = [item for part in text for item in cls.parse(space, part).items if item.tokens]
            first, *others = dict.fromkeys(items or [cls(())])
            return replace(first, others=tuple(others))
        if (row := space.find(text)) is not None:
            return cls.of_row(space, row)
        if len(parts := LIST_COMMA.split(text)) > 1:
            return cls.parse(space, [part.strip() for part in parts])
        marked = space.tokenizer.tokenize(text.replace(WILDCARD, WILDCARD_LETTERS))
        tokens = tuple(token.replace(WILDCARD_LETTERS, WILDCARD) for token in marked)
        if tokens and not "".join(tokens).strip(WILDCARD):
            raise InvalidRequest(f"{text!r} fits any word. Give some letters, as in immigr*.")
        return cls(tokens, WILDCARD in text)

    @classmethod
    def of_row(cls, space: Space, row: int) -> "Target":
        word = space.vocabulary[row]
        spaced = space.phrases.spaced(word)
        return cls((word,) if spaced == word else tuple(spaced.split()))

    @property
    def items(self) -> list["Target"]:
        return [replace(self, others=()), *self.others]

    def rows(self, space: Space) -> list[int]:
        """The rows of the items that are words of the vocabulary."""
        return space.known([str(item) for item in self.items]).rows

    def __str__(self) -> str:
        return ", ".join(" ".join(item.tokens) for item in self.items)


class TokenizedText:
    """Some segments of the kept text, with every token. A place is an index into `ids`.

    `ids` number the `words`. `context_ids` are the same, except that each token of one of
    `phrases` has the phrase's number.
    """

    def __init__(self, model: LoadedModel, segments: Ints, phrases: Phrases) -> None:
        self.stored = stored = model.opened(StoredText)
        self._tokenizer, self._segments = model.space.tokenizer, segments
        positions = stored.anchors[:, 0]
        _check_size(int((positions[segments + 1] - positions[segments]).sum()))
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids, context_ids, starts = array("i"), array("i"), [0]
        for text in _texts(stored, segments):
            tokens = self._tokenizer.tokenize(text)
            ids.extend(map(numbers.__getitem__, tokens))
            if phrases.pairs:
                context_ids.extend(map(numbers.__getitem__, phrases.covering(tokens)))
            starts.append(len(ids))
        self._numbers, self._starts = dict(numbers), np.array(starts)
        self.words = list(numbers)
        self.ids, self.context_ids = np.asarray(ids), np.asarray(context_ids or ids)
        documents = stored.document_starts.searchsorted(positions[segments], side="right") - 1
        self.documents = np.repeat(documents.astype(np.int32), np.diff(starts))

    def find(self, target: Target) -> Ints:
        """The place of each use's first token, in order."""
        return self.spans(target)[0]

    def spans(self, target: Target) -> tuple[Ints, Ints]:
        """Each use's place and length. Where a list's items overlap, the longer is the use."""
        items = sorted(target.items, key=lambda item: -len(item.tokens))
        found = [self._find_item(item) for item in items]
        lengths = np.repeat([len(item.tokens) for item in items], list(map(len, found)))
        if not target.others:
            return found[0], lengths
        places, firsts = np.unique(np.concatenate(found), return_index=True)
        ends = places + lengths[firsts]
        outer = ends > np.maximum.accumulate(np.r_[0, ends])[:-1]
        return places[outer], lengths[firsts][outer]

    def _find_item(self, target: Target) -> Ints:
        choices = [self._ids_of(token, target.is_pattern) for token in target.tokens]
        if not (choices and all(choices)):
            return np.empty(0, np.int64)
        order, starts = self._index
        places = np.sort(np.concatenate([order[starts[id] : starts[id + 1]] for id in choices[0]]))
        for offset, ids in enumerate(choices[1:], 1):
            places = places[places + offset < len(self.ids)]
            in_document = self.documents[places + offset] == self.documents[places]
            places = places[in_document & np.isin(self.ids[places + offset], ids)]
        return places

    def around(self, places: Ints, lengths: Ints, window: int) -> Ints:
        """The context ids on both sides of uses of some lengths; NO_WORD off the document."""
        wanted = places[:, None] + np.r_[-window:window]
        wanted[:, window:] += lengths[:, None]
        read = wanted.clip(0, len(self.ids) - 1)
        inside = (read == wanted) & (self.documents[read] == self.documents[places, None])
        return np.where(inside, self.context_ids[read], NO_WORD)

    def spelling(self, place: int, length: int) -> str:
        return " ".join(self.words[id] for id in self.ids[place : place + length])

    def quote(self, *spans: Span) -> Passage | None:
        """The passage around some uses, or None unless they lie in one segment."""
        first, last = min(spans), max(spans)
        at = int(self._starts.searchsorted(first[0], side="right")) - 1
        if sum(last) > self._starts[at + 1]:
            return None
        start, stop = self.stored.anchors[self._segments[at] + np.arange(2), 1].tolist()
        text = self.stored.lines[start:stop].decode(errors="replace")

        @cache
        def located(token: int) -> Match:
            earlier = np.count_nonzero(self.ids[self._starts[at] : token] == self.ids[token])
            return occurrences(self.words[self.ids[token]], text, self._tokenizer)[earlier]

        matches = [
            Match(
                self.spelling(place, length), located(place).start, located(place + length - 1).end
            )
            for place, length in sorted(spans)
        ]
        document = int(self.documents[first[0]])
        return excerpt(self.stored, self._tokenizer, start, stop, matches, document)

    def _ids_of(self, token: str, is_pattern: bool) -> list[int]:
        if not (is_pattern and WILDCARD in token):
            return [self._numbers[token]] if token in self._numbers else []
        fits = re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", token))).match
        return [id for id, word in enumerate(self.words) if fits(word)]

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """The places sorted by word, and where each word's places start."""
        counts = np.bincount(self.ids, minlength=len(self.words))
        return np.argsort(self.ids), np.concatenate([[0], counts.cumsum()])


def all_segments(model: LoadedModel) -> Ints:
    return np.arange(len(model.opened(StoredText).anchors) - 1)


def segments_near(model: LoadedModel, targets: Sequence[Target], window: int) -> Ints:
    """The segments that may hold a use of a target, or a token of its window."""
    stored, space = model.opened(StoredText), model.space
    _, before = model.opened(_segment_places)
    targets = [item for target in targets for item in target.items]
    spans: list[Ints] = [np.empty((2, 0), np.int64)]
    unindexed = set()
    for target in filter(lambda target: target.tokens, targets):
        rows = [row for row in map(space.vocabulary.find, target.tokens) if row is not None]
        # The index misses a word where it is part of a phrase.
        if rows and not (target.is_pattern or space.phrases.pairs):
            _check_size(int(stored.counts[max(rows)]))
            spans.append(_spans_at(model, stored.positions(max(rows), MAX_TOKENS)))
        else:
            unindexed.add(max(WILDCARD.join(target.tokens).split(WILDCARD), key=len))
    if unindexed:
        _check_size(stored.size)
        folded = map(space.tokenizer.fold, _texts(stored, all_segments(model)))
        holding = np.flatnonzero([any(map(text.__contains__, unindexed)) for text in folded])
        spans.append(before[[holding, holding + 1]])
    reach = window + max((len(target.tokens) for target in targets), default=0)
    starts, stops = np.hstack(spans)
    return _covering(before, starts - reach, stops + reach)


def sampled_segments(
    model: LoadedModel, rows: Sequence[int], documents: Mask, limit: int, window: int
) -> Ints:
    """The segments around about `limit` uses of each word in some documents."""
    stored, (positions, before) = model.opened(StoredText), model.opened(_segment_places)
    wanted = round(limit / documents.mean())
    found = np.sort(np.concatenate([stored.positions(row, wanted) for row in rows]))
    owners = stored.document_starts.searchsorted(found, "right") - 1
    found, owners = found[documents[owners]], owners[documents[owners]]
    starts, stops = _spans_at(model, found)
    near = _covering(before, starts - window, stops + window)
    # A window ends with its document.
    return near[np.isin(stored.document_starts.searchsorted(positions[near], "right") - 1, owners)]


def _segment_places(model: LoadedModel) -> tuple[Ints, Ints]:
    """Each anchor's position, and how many tokens at least come before it."""
    positions = np.ascontiguousarray(model.opened(StoredText).anchors[:, 0])
    # A segment may end with a line's end.
    return positions, np.concatenate([[0], (np.diff(positions) - 1).clip(min=0).cumsum()])


def _spans_at(model: LoadedModel, found: Ints) -> Ints:
    """The starts and the stops of the tokens at some positions, counted without line ends."""
    positions, before = model.opened(_segment_places)
    segments = positions.searchsorted(found, side="right") - 1
    return before[segments] + found - positions[segments] + np.array([[0], [1]])


def _covering(edges: Ints, starts: Ints, stops: Ints) -> Ints:
    """The intervals between sorted `edges` that overlap any span from a start to its stop."""
    firsts = (edges.searchsorted(starts, side="right") - 1).clip(min=0)
    lasts = edges.searchsorted(stops).clip(max=len(edges) - 1)
    opened, closed = (np.bincount(ends, minlength=len(edges)) for ends in (firsts, lasts))
    return np.flatnonzero((opened - closed).cumsum())


def _texts(stored: StoredText, segments: Ints) -> Iterator[str]:
    starts, stops = (stored.anchors[ends, 1].tolist() for ends in (segments, segments + 1))
    for start, stop in zip(starts, stops, strict=True):
        check_cancelled()
        yield stored.lines[start:stop].decode(errors="replace")


def _check_size(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise TooLarge(
            f"This would read {tokens:,} tokens of kept text; the limit is {MAX_TOKENS:,}. Train "
            "on a part of the corpus with `where`, and borrow this model's vectors with `vectors`.",
            limit=MAX_TOKENS,
            value=tokens,
        )
