"""From a tag for each word to labelled spans."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

OUTSIDE = "O"
# The tag of what a tokenizer splits off one of the data's words, such as the `-mail` of `e-mail`.
SAME_WORD = "<same word>"
# A word's place in its span: begin, inside (or middle), end (or last), and single (or unit).
PLACE = "(?P<place>[BIMELSU])"
TYPED_SCHEMES = [re.compile(f"{PLACE}[-_](?P<label>.+)"), re.compile(f"(?P<label>.+)[-_]{PLACE}")]
# The label of spans whose tags are places alone, as in `B I I O`.
UNTYPED = "span"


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


@lru_cache(maxsize=16)
def chunk_tags(tags: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """The place and label of each tag such as `B-PER`, `B_PER`, `PER-B` or a bare `B`.

    The whole set of tags decides the scheme, since a part of speech may be called `S` or `VB-I`.
    """
    inside = set(tags) - {OUTSIDE, SAME_WORD}
    if all(re.fullmatch(PLACE, tag) for tag in inside) and inside & {"B", "I"}:
        return {tag: (tag, UNTYPED) for tag in inside}
    matches = max((list(filter(None, map(s.fullmatch, inside))) for s in TYPED_SCHEMES), key=len)
    has_spans = OUTSIDE in tags or any(match["place"] in "BI" for match in matches)
    if has_spans and 2 * len(matches) >= len(inside):
        return {match[0]: (match["place"], match["label"]) for match in matches}
    return {}


def join_spans(text: str, words: Iterable[TaggedWord], tags: Sequence[str]) -> list[Span]:
    """Join `B-PER I-PER` into one span and leave out `O`. A tag such as `NOUN` labels one word.

    Where `tags` hold `O`, a bare `PER` is taken for `I-PER`.
    """
    runs: list[tuple[str, list[TaggedWord]]] = []
    chunks, has_outside, is_open = chunk_tags(tuple(tags)), OUTSIDE in tags, False
    for word in _whole_words(words):
        place, label = chunks.get(word.tag, ("I" if has_outside else "S", word.tag))
        if is_open and place in "IMEL" and label == runs[-1][0]:
            runs[-1][1].append(word)
        else:
            runs.append((label, [word]))
        is_open = place in "BIM"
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
