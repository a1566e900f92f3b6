"""Finding a word in a sentence as typed, and the part of a long text that a model gets to see."""

import unicodedata
from collections.abc import Iterable

import regex

from nearword.runtime.errors import InvalidRequest

Span = tuple[int, int]

# Scripts written without spaces do not show where a word ends, so there it may end anywhere.
UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
EDGE = rf"(?!\p{{M}}|(?<={LETTER}\p{{M}}*){LETTER})"
TYPED_ALIKE = ("'\u2019", "-\u2010\u2011")
SURROGATE = regex.compile(r"[\ud800-\udfff]")


def spans_of(word: str, text: str) -> list[Span]:
    """Each whole occurrence, in any letter case and Unicode form. `word` may be a phrase."""
    pattern = r"\s+".join("".join(map(_alike, regex.findall(r"\X", part))) for part in word.split())
    found = regex.finditer(EDGE + pattern + EDGE, text, regex.IGNORECASE | regex.VERSION1)
    return [match.span() for match in found]


def _alike(letter: str) -> str:
    forms = {letter, *(unicodedata.normalize(form, letter) for form in ("NFC", "NFD"))}
    forms.update(*(group for group in TYPED_ALIKE if letter in group))
    escaped = sorted(map(regex.escape, forms))
    return escaped[0] if len(escaped) == 1 else f"(?:{'|'.join(escaped)})"


def window_around(span: Span, length: int, room: int) -> Span:
    """At most `room` of `length` pieces, with `span` near their middle.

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
    if any(map(SURROGATE.search, texts)):
        raise InvalidRequest(f"{param} is not valid Unicode. Send text in UTF-8.", param)
