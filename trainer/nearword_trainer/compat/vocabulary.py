"""Choosing the words of token lists by gensim's rules, and encoding the lists for training.

The corpus reader cannot do this: it takes text, and gensim's keys are any objects, whose order of
first use breaks ties between counts.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.progress import silent
from nearword_trainer.corpus.encode import write_stream
from nearword_trainer.corpus.encoded import TOKEN, EncodedCorpus
from nearword_trainer.corpus.segments import BATCH_NUMBERS
from nearword_trainer.kernels.chunks import ENDS_DOCUMENT

# Given a word, its count and the minimum count, a rule answers DISCARD, KEEP or anything else.
TrimRule = Callable[[Any, int, int], int | None]
DISCARD, KEEP = 1, 2
Sentences = Iterable[Sequence[Any]]

log = logging.getLogger("nearword")


def scan(
    sentences: Sentences, max_words: int | None, rule: TrimRule | None, progress_per: int
) -> tuple[Counter[Any], int, int]:
    """Each word's count, and the number of words and of sentences.

    Whenever there are more than `max_words`, the rarest are dropped, by a rising threshold.
    """
    counts: Counter[Any] = Counter()
    words, seen, threshold = 0, 0, 1
    for seen, sentence in enumerate(sentences, 1):
        if seen == 1 and isinstance(sentence, str):
            log.warning("Each sentence should be a list of words. A string is read as its letters.")
        counts.update(iter(sentence))
        words += len(sentence)
        if max_words and len(counts) > max_words:
            counts, threshold = Counter(kept_words(counts, threshold, rule)), threshold + 1
        if seen % progress_per == 0:
            log.info(f"Counted {words:,} words in {seen:,} sentences.")
    return counts, words, seen


def kept_words(counts: Mapping[Any, int], min_count: int, rule: TrimRule | None) -> dict[Any, int]:
    """The words that the rule keeps or, where it does not say, that are common enough."""
    return {
        word: count
        for word, count in counts.items()
        if (verdict := rule and rule(word, count, min_count)) == KEEP
        or (verdict != DISCARD and count >= min_count)
    }


def min_count_for(counts: Mapping[Any, int], max_words: int | None) -> int:
    """The lowest minimum count that leaves no more than `max_words`."""
    if max_words is None or len(counts) <= max_words:
        return 0
    return 1 + sorted(counts.values(), reverse=True)[max_words]


def encode(sentences: Sentences, rows: Mapping[Any, int], path: Path) -> tuple[EncodedCorpus, int]:
    """A corpus of the known words, with a document for each sentence, and the count of unknowns."""
    unknown = len(rows)
    counts = np.zeros(unknown + 1, np.int64)

    def known(batch: list[int]) -> Ints:
        block = np.array(batch, TOKEN)
        np.add.at(counts, block[block >= 0], 1)
        return block[block != unknown]

    def blocks() -> Iterator[Ints]:
        batch: list[int] = []
        for sentence in sentences:
            batch += map(rows.get, sentence, repeat(unknown))
            batch.append(ENDS_DOCUMENT)
            if len(batch) >= BATCH_NUMBERS:
                yield known(batch)
                batch = []
        yield known(batch)

    starts, _ = write_stream(blocks(), path, 0, silent)
    return EncodedCorpus(path, [], counts[:unknown], starts), int(counts[unknown])
