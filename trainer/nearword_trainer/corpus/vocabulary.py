"""Counting words, and choosing and ordering the ones to keep."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidRequest
from nearword.text.tokenizer import MAX_WORD_LENGTH
from nearword_trainer.corpus.segments import Segment

# Under `max_vocab`, this many words are counted at once: so many that the rare ones pruned
# on the way are not among the commonest.
MIN_COUNTED = 1 << 20
COUNTED_PER_WORD = 4


@dataclass(frozen=True)
class WordCounts:
    """Each word's count, and the total of tokens, which includes any words pruned."""

    counts: dict[str, int]
    tokens: int

    @cached_property
    def too_long(self) -> dict[str, int]:
        """The words that are too long to keep, with their counts."""
        return {word: count for word, count in self.counts.items() if len(word) > MAX_WORD_LENGTH}


def count_words(segments: Sequence[Segment], max_vocab: int | None) -> WordCounts:
    """Count words. Under `max_vocab`, rare ones are pruned on the way to bound memory."""
    limit = None if max_vocab is None else max(MIN_COUNTED, COUNTED_PER_WORD * max_vocab)
    counts: dict[str, int] = {}
    tokens, pruned = 0, False
    for words, weights in _word_counts(segments):
        tokens += int(weights.sum())
        count_of = counts.get
        for word, weight in zip(words, weights.tolist(), strict=True):
            counts[word] = count_of(word, 0) + weight
        if limit is not None and len(counts) > limit:
            counts, pruned = _commonest(counts, limit // 2), True
    return WordCounts(_recount(counts, segments) if pruned else counts, tokens)


def rank_words(words: Sequence[str], counts: Ints, min_count: int, advice: str = "") -> Ints:
    """The indices of the words seen `min_count` times, by falling count and then by spelling."""
    kept = np.flatnonzero(counts >= min_count).tolist()
    if not kept:
        raise InvalidRequest(
            f"No word occurs {min_count:,} times (`min_count`); the commonest occurs "
            f"{counts.max(initial=0):,}. {advice or 'Lower `min_count`, or give more text.'}",
            "min_count",
        )
    by_spelling = np.array(sorted(kept, key=words.__getitem__))
    return by_spelling[np.argsort(-counts[by_spelling], kind="stable")]


def _word_counts(segments: Sequence[Segment]) -> Iterator[tuple[list[str], Ints]]:
    for segment in segments:
        yield from segment.word_counts()


def _commonest(counts: dict[str, int], size: int) -> dict[str, int]:
    values = np.fromiter(counts.values(), np.int64, len(counts))
    words = list(counts)
    return {words[at]: int(values[at]) for at in np.argsort(-values, kind="stable")[:size].tolist()}


def _recount(words: Iterable[str], segments: Sequence[Segment]) -> dict[str, int]:
    counts = dict.fromkeys(words, 0)
    for chunk_words, weights in _word_counts(segments):
        for word, weight in zip(chunk_words, weights.tolist(), strict=True):
            if word in counts:
                counts[word] += weight
    return counts
