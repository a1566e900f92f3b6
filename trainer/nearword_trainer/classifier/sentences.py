"""Sentences of other text to train on, kept apart from those that a classifier is scored on."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence

from nearword.text.markup import strip_markup
from nearword_trainer.classifier.dataset import LabelledDataset

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def split_sentences(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from filter(None, map(str.strip, SENTENCE_END.split(strip_markup(text))))


def held_out_test(dataset: LabelledDataset | None) -> Callable[[Sequence[str]], bool]:
    """A test of whether a sentence's terms are a dev or test text, or begin or end one.

    Marks are ignored, so it is also true of a sentence with no words.
    """
    wholes = [_words(example.terms) for example in dataset.dev + dataset.test] if dataset else []
    forwards, backwards = sorted(wholes), sorted(words[::-1] for words in wholes)

    def begins(ordered: list[str], words: str) -> bool:
        at = bisect_left(ordered, words)
        return at < len(ordered) and ordered[at].startswith(words)

    def is_held(terms: Sequence[str]) -> bool:
        words = _words(terms)
        return not words or begins(forwards, words) or begins(backwards, words[::-1])

    return is_held


def _words(terms: Sequence[str]) -> str:
    """The terms that are not marks, each between spaces."""
    return "".join(f" {term} " for term in terms if any(map(str.isalnum, term)))
