"""Finding a word in a sentence as typed, and the part of a long text that a model gets to see."""

import unicodedata
from collections.abc import Iterable

import regex

from nearword.runtime.errors import InvalidRequest

Span = tuple[int, int]

# Scripts written without spaces do not show where a word ends, so there it may end anywhere.
UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
WORD_BOUNDARY = rf"(?!\p{{M}}|(?<={LETTER}\p{{M}}*){LETTER})"
INTERCHANGEABLE = ("'\u2019", "-\u2010\u2011")
SURROGATE = regex.compile(r"[\ud800-\udfff]")


def spans_of(word: str, text: str) -> list[Span]:
    """Find each whole occurrence of a word or phrase, in any letter case and Unicode form."""
    pattern = r"\s+".join(
        "".join(map(_letter_pattern, regex.findall(r"\X", part))) for part in word.split()
    )
    found = regex.finditer(
        WORD_BOUNDARY + pattern + WORD_BOUNDARY, text, regex.IGNORECASE | regex.VERSION1
    )
    return [match.span() for match in found]


def _letter_pattern(letter: str) -> str:
    """A pattern that matches a letter's Unicode forms and the marks typed in its place."""
    forms = {letter, *(unicodedata.normalize(form, letter) for form in ("NFC", "NFD"))}
    forms.update(*(group for group in INTERCHANGEABLE if letter in group))
    escaped = sorted(map(regex.escape, forms))
    return escaped[0] if len(escaped) == 1 else f"(?:{'|'.join(escaped)})"


def window_around(span: Span, length: int, room: int) -> Span:
    """Choose a context window of at most `room` of `length` tokens, with `span` near its middle.

    Windows start at multiples of half the room where they can, so that close uses share one.
    """
    first, stop = span
    centred, stride = (first + stop - room) // 2, max(1, room // 2)
    start = round(centred / stride) * stride
    if not stop - room <= start <= first:
        start = centred
    start = max(0, min(start, length - room))
    return start, min(length, start + room)


def check_unicode(param: str, texts: Iterable[str]) -> None:
    """Refuse texts that hold a lone surrogate, which JSON allows and UTF-8 cannot encode."""
    if any(map(SURROGATE.search, texts)):
        raise InvalidRequest(f"{param} is not valid Unicode. Send text in UTF-8.", param)
