"""Finding the passages of the kept text that best match a question, by BM25."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.parts.kept_text import PART, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.vectors.index.search import top_k

# A passage is two strides of one document, and the next begins one stride later.
STRIDE = 60
SATURATION, LENGTH_WEIGHT = 0.9, 0.4  # BM25's k1 and b.
# A word this common says next to nothing of which passage is meant.
MAX_OCCURRENCES = 200_000
# A word too rare for the vocabulary has no postings, so the text itself is searched for it.
MAX_RARE_WORDS, MAX_RARE_OCCURRENCES, MAX_SEARCHED_BYTES = 8, 100, 1 << 28
MAX_PASSAGE_BYTES = 4_000
CUT_START, CUT_END = re.compile(r"\A\S{0,40}\s"), re.compile(r"\s\S{0,40}\Z")


class Retrieved(NamedTuple):
    """A passage, with the number and metadata of the document that it is from."""

    text: str
    document: int
    metadata: dict[str, str]


def retrieve(model: LoadedModel, question: str, count: int) -> list[Retrieved]:
    """The `count` best passages that do not overlap, the best first."""
    stored = model.opened(StoredText)
    edges = model.snapshot.array(PART, "documents")

    def documents_of(positions: Ints) -> Ints:
        return edges.searchsorted(positions, "right") - 1

    def stops_of(starts: Ints) -> Ints:
        return np.minimum(starts + 2 * STRIDE, edges[documents_of(starts) + 1])

    passages = len(edges) + len(stored.tokens) / STRIDE
    usual_length = min(2 * STRIDE, len(stored.tokens) / len(edges))
    matched, weights = [np.empty(0, np.int64)], [np.empty(0)]
    for positions in _occurrences(model, stored, question):
        check_cancelled()
        firsts = edges[documents_of(positions)]
        own = positions - (positions - firsts) % STRIDE
        starts, uses = np.unique(np.append(own, own[own > firsts] - STRIDE), return_counts=True)
        length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * (stops_of(starts) - starts) / usual_length
        rarity = np.log1p((passages - len(starts) + 0.5) / (len(starts) + 0.5))
        matched.append(starts)
        weights.append(rarity * uses / (uses + SATURATION * length))
    starts, places = np.unique(np.concatenate(matched), return_inverse=True)
    scores = np.bincount(places, np.concatenate(weights)).astype(np.float64)
    ranked = starts[top_k(scores, 3 * count)]
    chosen: list[tuple[int, int]] = []
    for start, stop in zip(ranked.tolist(), stops_of(ranked).tolist(), strict=True):
        if not any(first < stop and start < last for first, last in chosen):
            chosen.append((start, stop))
    return [_passage(stored, start, stop) for start, stop in chosen[:count]]


def _occurrences(model: LoadedModel, stored: StoredText, question: str) -> Iterator[Ints]:
    """The positions of each of the question's words, and of the model's phrases in it."""
    space, rare = model.space, []
    words = space.tokenizer.tokenize(question)
    for word in dict.fromkeys([*words, *space.phrases.joined(words)]):
        if (row := space.vocabulary.find(word)) is None:
            rare.append(word)
        elif stored.counts[row] <= MAX_OCCURRENCES:
            yield stored.positions(row, MAX_OCCURRENCES)
    for word in rare[:MAX_RARE_WORDS]:
        spellings = {word, word.title(), word.upper()}
        found = [at for spelling in spellings for at in _search(stored, spelling)]
        yield np.array([_across_anchors(stored, at, from_bytes=True) for at in found], np.int64)


def _search(stored: StoredText, word: str) -> Iterator[int]:
    """The first few bytes at which a word begins and ends as a whole."""
    wanted, at = word.encode(errors="replace"), -1
    for _ in range(MAX_RARE_OCCURRENCES):
        if (at := stored.lines.find(wanted, at + 1, MAX_SEARCHED_BYTES)) < 0:
            return
        end = at + len(wanted)
        if not (
            stored.lines[max(0, at - 1) : at].isalnum() or stored.lines[end : end + 1].isalnum()
        ):
            yield at


def _across_anchors(stored: StoredText, place: int, *, from_bytes: bool = False) -> int:
    """A position's byte, or the reverse: exact at the start of a line, and near within one."""
    given, wanted = stored.anchors.T[::-1] if from_bytes else stored.anchors.T
    # Not np.interp, which would first copy both columns.
    at = min(bisect_right(given, place), len(given) - 1) - 1
    width = max(1, int(given[at + 1] - given[at]))
    return int(wanted[at]) + (place - int(given[at])) * int(wanted[at + 1] - wanted[at]) // width


def _passage(stored: StoredText, start: int, stop: int) -> Retrieved:
    """The text between two positions, without the words that its ends cut through."""
    first = _across_anchors(stored, start)
    last = min(_across_anchors(stored, stop), first + MAX_PASSAGE_BYTES)
    text = stored.lines[first:last].decode(errors="ignore")
    if stored.lines[max(0, first - 1) : first].strip():
        text = CUT_START.sub("", text)
    document = stored.document(start)
    return Retrieved(CUT_END.sub("", text).strip(), document, stored.metadata(document))
