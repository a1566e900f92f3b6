"""Counting token lists and choosing the words to keep, by gensim's rules."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

# Given a word, its count and the minimum count, a rule answers DISCARD, KEEP or anything else.
TrimRule = Callable[[Any, int, int], int | None]
DISCARD, KEEP = 1, 2
Sentences = Iterable[Sequence[Any]]
COUNTED_AT_ONCE = 256

log = logging.getLogger("nearword")


def count_words(
    sentences: Sentences, most_words: int | None, rule: TrimRule | None, progress_per: int
) -> tuple[Counter[Any], int, int]:
    """Each word's count, and the number of words and of sentences.

    Whenever there are more than `most_words`, the rarest are dropped, by a rising threshold.
    """
    counts: Counter[Any] = Counter()
    words = seen = 0
    threshold, unread = 1, iter(sentences)
    # Each sentence is copied, since a corpus may yield the same list again with other words in it.
    while batch := [_copied(s) for s in islice(unread, 1 if most_words else COUNTED_AT_ONCE)]:
        if not seen and isinstance(batch[0], str):
            log.warning("Each sentence should be a list of words. A string is read as its letters.")
        counts.update(chain.from_iterable(batch))
        words, seen = words + sum(map(len, batch)), seen + len(batch)
        if most_words and len(counts) > most_words:
            counts, threshold = Counter(kept_words(counts, threshold, rule)), threshold + 1
        if seen % progress_per < len(batch):
            log.info(f"Counted {words:,} words in {seen:,} sentences.")
    return counts, words, seen


def kept_words(counts: Mapping[Any, int], min_count: int, rule: TrimRule | None) -> dict[Any, int]:
    """The words that the rule keeps or, where it does not say, that are common enough."""
    if rule is None:
        return {word: count for word, count in counts.items() if count >= min_count}
    return {
        word: count
        for word, count in counts.items()
        if (verdict := rule(word, count, min_count)) == KEEP
        or (verdict != DISCARD and count >= min_count)
    }


def count_that_leaves(counts: Mapping[Any, int], most_words: int | None) -> int:
    """The lowest minimum count that leaves no more than `most_words`."""
    if most_words is None or len(counts) <= most_words:
        return 0
    return 1 + sorted(counts.values(), reverse=True)[most_words]


def _copied(sentence: Sequence[Any]) -> Sequence[Any]:
    return sentence if isinstance(sentence, str) else tuple(sentence)
