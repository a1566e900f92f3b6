"""From positions in the token stream to a short passage of the original text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import regex

from nearword.parts.kept_text import StoredText
from nearword.text.tokenizer import VERBATIM, Tokenizer
from nearword.vectors.phrases import NO_PHRASES, Phrases
from nearword.vectors.space import Space

MARGIN = 100
MAX_PASSAGE_LENGTH = 1000
MAX_UTF8_BYTES = 4
# What Unicode normalisation may merge: a letter with its marks, or the parts of a syllable.
GRAPHEME = regex.compile(r"\X(?:\p{Cf}+\p{M}+)*")
SENTENCE_GAP = regex.compile(r"(?<=\p{Sentence_Terminal})\s|\n")
FIRST_PIECE, LAST_PIECE = regex.compile(r"\A\S*\s"), regex.compile(r"(?r)\s\S*\Z")


@dataclass(frozen=True)
class Match:
    """Where a word stands in a passage.

    `text[start:end]` is `word` as the corpus spells it. Offsets count Unicode code points.
    """

    word: str
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """Part of one line of the corpus. `document` counts from 0, in the order of reading.

    `cut_before` and `cut_after` say that the line goes on, on that side of `text`.
    """

    text: str
    matches: list[Match]
    document: int
    metadata: dict[str, str]
    cut_before: bool = False
    cut_after: bool = False


def quote(stored: StoredText, space: Space, positions: Sequence[int]) -> Passage | None:
    """The text around tokens of one line, or None if they lie too far apart for one passage."""
    first, last = stored.anchor_before(min(positions)), stored.anchor_before(max(positions))
    if last - first > 1:
        return None
    (origin, start), (_, stop) = stored.anchors[[first, last + 1]].tolist()
    span_text = stored.lines[start:stop].decode(errors="replace")
    rows = stored.tokens[origin : max(positions)]
    matches = []
    for position in sorted(positions):
        row = int(stored.tokens[position])
        earlier = int(np.count_nonzero(rows[: position - origin] == row))
        found = occurrences(space.vocabulary[row], span_text, space.tokenizer, space.phrases)
        matches += found[earlier : earlier + 1]
    if len(matches) < len(positions):
        return None
    return excerpt(stored, space.tokenizer, start, stop, matches, stored.document(positions[0]))


def excerpt(
    stored: StoredText,
    tokenizer: Tokenizer,
    start: int,
    stop: int,
    matches: list[Match],
    document: int,
) -> Passage | None:
    """The text around `matches`, whose offsets are into the bytes from `start` to `stop`."""
    span_text = stored.lines[start:stop].decode(errors="replace")
    if matches[-1].end - matches[0].start > MAX_PASSAGE_LENGTH - 2 * MARGIN:
        return None
    # One character more than is shown tells whether the line goes on.
    margin_bytes = MAX_UTF8_BYTES * (MARGIN + 2)
    before = stored.lines[max(0, start - margin_bytes) : start].decode(errors="ignore")
    after = stored.lines[stop : stop + margin_bytes].decode(errors="ignore")
    line_before = (before + span_text[: matches[0].start]).rpartition("\n")[2]
    line_after = (span_text[matches[-1].end :] + after).partition("\n")[0]
    left, right = _margin_before(line_before), _margin_after(line_after)
    shift = len(left) - matches[0].start
    text = left + span_text[matches[0].start : matches[-1].end] + right
    return Passage(
        # A ready-made token's spaces are stored as symbols, which folding turns back.
        tokenizer.fold(text) if tokenizer.kind == VERBATIM else text,
        [Match(match.word, match.start + shift, match.end + shift) for match in matches],
        document,
        stored.metadata(document),
        cut_before=left != line_before.lstrip(),
        cut_after=right != line_after.rstrip(),
    )


def is_one_sentence(passage: Passage) -> bool:
    """Whether all of a passage's matches are in the same sentence."""
    return not SENTENCE_GAP.search(passage.text, passage.matches[0].end, passage.matches[-1].start)


def occurrences(
    word: str, text: str, tokenizer: Tokenizer, phrases: Phrases = NO_PHRASES
) -> list[Match]:
    """Where the tokenizer finds `word` in `text`, as offsets into the text before case folding."""
    folded, tokens, places, end = tokenizer.fold(text), tokenizer.tokenize(text), [], 0
    for token in tokens:
        start = folded.find(token, end)
        end = start + len(token)
        places.append((start, end))
    spans = [(first, last) for found, first, last in phrases.spans(tokens) if found == word]
    starts, ends = [places[at][0] for at, _ in spans], [places[at][1] for _, at in spans]
    if len(folded) == len(text) and folded in (text, text.lower()):
        return [Match(word, start, end) for start, end in zip(starts, ends, strict=True)]
    graphemes = GRAPHEME.findall(text)
    edges = [0, *accumulate(map(len, graphemes))]
    folded_edges = np.array([0, *accumulate(len(tokenizer.fold(part)) for part in graphemes)])
    firsts = folded_edges.searchsorted(starts, side="right") - 1
    lasts = folded_edges.searchsorted(ends).clip(max=len(graphemes))
    return [Match(word, edges[i], edges[j]) for i, j in zip(firsts, lasts, strict=True)]


def _margin_before(line: str) -> str:
    return (FIRST_PIECE.sub("", line[-MARGIN:]) if len(line) > MARGIN else line).lstrip()


def _margin_after(line: str) -> str:
    return (LAST_PIECE.sub("", line[:MARGIN]) if len(line) > MARGIN else line).rstrip()
