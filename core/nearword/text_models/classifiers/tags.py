"""From a tag for each word to labelled spans."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

OUTSIDE = "O"
# The tag of what a tokenizer splits off one of the data's words, such as the `-mail` of `e-mail`.
SAME_WORD = "<same word>"
# Begin, inside, end (or last), and single (or unit).
CHUNK_TAG = re.compile(r"([BIELSU])-(.+)")


@dataclass(frozen=True)
class Span:
    """A tagged word, or a run of words such as a name.

    `start` and `end` count Unicode code points of the text as sent. `score` is the mean probability
    of its words' tags.
    """

    text: str
    label: str
    start: int
    end: int
    score: float


class TaggedWord(NamedTuple):
    """A word's character offsets, its tag, and that tag's probability."""

    start: int
    end: int
    tag: str
    score: float = 1.0


def join_spans(text: str, words: Iterable[TaggedWord], tags: Sequence[str]) -> list[Span]:
    """Join `B-PER I-PER` into one span and leave out `O`. A tag such as `NOUN` labels one word.

    Where `tags` hold `O`, a bare `PER` is taken for `I-PER`.
    """
    runs: list[tuple[str, list[TaggedWord]]] = []
    has_outside, is_open = OUTSIDE in tags, False
    for word in _whole_words(words):
        chunk = CHUNK_TAG.fullmatch(word.tag)
        place, label = chunk.groups() if chunk else ("I" if has_outside else "S", word.tag)
        if is_open and place in "IEL" and label == runs[-1][0]:
            runs[-1][1].append(word)
        else:
            runs.append((label, [word]))
        is_open = place in "BI"
    spans = ((label, run[0].start, run[-1].end, run) for label, run in runs if label != OUTSIDE)
    return [
        Span(text[start:end], label, start, end, fmean(word.score for word in run))
        for label, start, end, run in spans
    ]


def _whole_words(words: Iterable[TaggedWord]) -> Iterator[TaggedWord]:
    last = None
    for word in words:
        if word.tag != SAME_WORD:
            if last:
                yield last
            last = word
        elif last:
            last = last._replace(end=word.end)
    if last:
        yield last
