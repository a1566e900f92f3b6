"""Telling text that was wrapped at a fixed width from text that has a record on each line."""

from collections import Counter
from itertools import pairwise

import regex

SAMPLES = 8
SAMPLE_LENGTH = 1 << 11
WIDTHS = range(30, 135)
WIDE = regex.compile(r"[\p{ea=W}\p{ea=F}]")
CLOSERS = r"""["'_*\p{Pf}\p{Pe}]*"""
NEW_SENTENCE = regex.compile(
    rf"[\p{{Ll}}\p{{Lo}}]\p{{M}}*\p{{STerm}}{CLOSERS} +[\"'\p{{Pi}}¿¡]?[\p{{Lu}}\p{{Lo}}]|。\w"
)
SENTENCE_END = regex.compile(rf"(?r)[\p{{STerm}}…]{CLOSERS}$")
# Hand-wrapped and typeset lines stop up to this many columns early.
SLACK = 12
MIN_PROSE_LINES = 3
MIN_OTHER_LINES = 8


def looks_wrapped(text: str) -> bool:
    """Whether most lines stop in mid-sentence, just where the next word would not fit."""
    pairs = _sampled_pairs(text)
    broken = [(line, following) for line, following in pairs if not SENTENCE_END.search(line)]
    if len(broken) < max(MIN_PROSE_LINES, len(pairs) / 2):
        return False
    widths = sorted(_width(line) for line, _ in broken)
    if (usual := widths[len(widths) * 9 // 10]) not in WIDTHS:
        return False
    needed = [_width(f"{line} {_first_word(following)}") for line, following in broken]
    # In prose, sentences start inside lines. Titles and verses start theirs with a capital.
    sentences = sum(bool(NEW_SENTENCE.search(line)) for line, _ in pairs)
    continued = sum(after[0].isalpha() and not after[0].isupper() for _, after in broken)
    if sentences > len(pairs) / 20 and continued > 0.4 * len(broken):
        return sum(width > usual - SLACK for width in needed) > 0.75 * len(broken)
    # Anything else must be filled exactly, and not just have so many items on every line.
    items = Counter(len(line.split()) for line, _ in broken)
    return (
        len(broken) >= MIN_OTHER_LINES
        and max(items.values()) <= 0.9 * len(broken)
        and sum(width > usual for width in needed) > 0.9 * len(broken)
    )


def _sampled_pairs(text: str) -> list[tuple[str, str]]:
    """Consecutive lines from all over the text, since a book starts with its title and contents."""
    if len(text) <= SAMPLES * SAMPLE_LENGTH:
        samples = [text.split("\n")]
    else:
        starts = range(0, len(text), len(text) // SAMPLES)
        samples = [text[at : at + SAMPLE_LENGTH].split("\n")[1:-1] for at in starts]
    pairs = (pair for lines in samples for pair in pairwise(lines))
    return [(a.rstrip(), b.strip()) for a, b in pairs if a.strip() and b.strip()]


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(WIDE.findall(line))


def _first_word(line: str) -> str:
    return line[0] if WIDE.match(line) else line.split(maxsplit=1)[0]
