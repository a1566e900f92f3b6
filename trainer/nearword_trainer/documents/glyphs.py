"""A PDF page's lines of text, from the characters that PDFium finds and their places."""

from ctypes import c_double
from functools import partial
from itertools import groupby
from statistics import median
from typing import Any

import pypdfium2.raw as pdfium
import regex

from nearword_trainer.documents.interface import LOST
from nearword_trainer.documents.layout import TextLine

# PDFium writes \x02 for a hyphen at the end of a line.
WORD = regex.compile(r"[^\s\x02]+\x02?")
NO_LETTER = regex.compile(r"[\0\x01\x03-\x08\x0e-\x1f\ufffd]|(?<=\p{L})\p{Co}|\p{Co}(?=\p{L})")
ACCENTS = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛"
COMBINING_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
RIGHT_TO_LEFT = regex.compile(r"(?:[\p{Bidi_Class=R}\p{Bidi_Class=AL}]\p{M}*)+")
# PDFium spells these out itself, in the right order, where a font names them as one character.
ORDERED_LIGATURES = ("لا", "لأ", "لإ", "لآ", "الله")
# A wider space, in ems, parts columns. Justified type has spaces of up to about this.
MAX_SPACE = 3


def read_lines(page: Any) -> list[list[TextLine]]:
    """A text page's lines for each direction of writing, turned to run from left to right."""
    text = _mapped_text(page)
    letters = list(text)
    _attach_accents(page, letters)
    mirrored = _order_right_to_left(page, text, letters) > sum(map(str.isalpha, text)) / 2
    directions: dict[complex, list[list[TextLine]]] = {}
    for found in WORD.finditer(text):
        spelling = "".join(letters[found.start() : found.end()]).replace("\x02", "-")
        direction, word = _place(page, spelling, found.start(), found.end() - 1)
        if mirrored:
            word = word._replace(left=-word.right, right=-word.left)
        lines = directions.setdefault(direction, [])
        if not lines or not _continues(lines[-1], word):
            lines.append([])
        lines[-1].append(word)
    return [list(map(_join, lines)) for lines in directions.values()]


def _mapped_text(page: Any) -> str:
    """The page's characters, with LOST for each whose font does not say which letter it is."""
    places = range(page.count_chars())
    text = "".join([chr(pdfium.FPDFText_GetUnicode(page.raw, at)) for at in places])
    letters = list(NO_LETTER.sub(LOST, text))
    # An unmapped glyph comes as its code. TeX's bitmap fonts use ASCII, whose common letters show.
    unmapped = [at for at in places if pdfium.FPDFText_HasUnicodeMapError(page.raw, at) == 1]
    codes = [text[at] for at in unmapped if text[at] != " "]
    is_ascii = sum(code in "aeinorst" for code in codes) > max(10, 0.4 * len(codes))
    for at in unmapped:
        if not " " <= text[at] <= ("~" if is_ascii else " "):
            letters[at] = LOST
    return "".join(letters)


def _attach_accents(page: Any, letters: list[str]) -> None:
    """TeX draws an accent as a character of its own, over or under its letter."""
    for at in [at for at, letter in enumerate(letters) if letter in ACCENTS]:
        centre = sum(_corners(page, at)) / 2
        for near in (at + 1, at - 1, at + 2, at - 2):
            if 0 <= near < len(letters) and letters[near][:1].isalpha():
                low, high = _corners(page, near)
                if low.real < centre.real < high.real and abs(centre - low) < 2 * abs(high - low):
                    mark = COMBINING_ACCENTS[ACCENTS.index(letters[at])]
                    letters[near], letters[at] = letters[near].replace("ı", "i") + mark, ""
                    break


def _order_right_to_left(page: Any, text: str, letters: list[str]) -> int:
    """Turn the words and ligatures that PDFium leaves backwards. Returns the number of letters."""
    spans = [found.span() for found in RIGHT_TO_LEFT.finditer(text)]
    for start, end in spans:
        glyphs = groupby(range(start, end), partial(_corners, page))
        spelt = ["".join(text[at] for at in places) for _, places in glyphs]
        spelt = [glyph if glyph in ORDERED_LIGATURES else glyph[::-1] for glyph in spelt]
        step = _corners(page, end - 1)[0] - _corners(page, start)[0]
        is_backwards = (step / _type(page, start)[0]).real > 0.5
        letters[start:end] = "".join(reversed(spelt) if is_backwards else spelt)
    return sum(end - start for start, end in spans)


def _corners(page: Any, at: int) -> tuple[complex, complex]:
    left, bottom, right, top = page.get_charbox(at, loose=True)
    return complex(left, bottom), complex(right, top)


def _type(page: Any, at: int) -> tuple[complex, float]:
    """The direction of a character's baseline, as a power of i, and its size."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(page.raw, at, matrix)
    direction = max((1, 1j, -1, -1j), key=lambda turn: (complex(matrix.a, matrix.b) / turn).real)
    return direction, abs(pdfium.FPDFText_GetFontSize(page.raw, at) * complex(matrix.c, matrix.d))


def _place(page: Any, text: str, first: int, last: int) -> tuple[complex, TextLine]:
    """A word's direction of writing, and its place when that is turned to the right."""
    (direction, size), x, y = _type(page, first), c_double(), c_double()
    pdfium.FPDFText_GetCharOrigin(page.raw, first, x, y)
    low, high, *others = (*_corners(page, first), *_corners(page, last))
    size = max(size, abs(high - low) / 3, 0.1)  # A bitmap font may have any nominal size.
    step = (others[0] - low) / direction
    if -step.imag > max(0.8 * size, abs(step.real)):  # Upright letters in a column, as in Japanese
        direction *= -1j
    sides = [(corner / direction).real for corner in (low, high, *others)]
    top = (complex(x.value, y.value) / direction).imag + size
    return direction, TextLine(text, size, min(sides), max(sides), top)


def _continues(line: list[TextLine], word: TextLine) -> bool:
    """Whether a word is level with a line, and next to it on either side."""
    first, last = line[0], line[-1]
    gap = max(word.left - max(first.right, last.right), min(first.left, last.left) - word.right)
    size = max(word.size, last.size)
    return abs(word.top - last.top) < 0.7 * size and gap < MAX_SPACE * size


def _join(words: list[TextLine]) -> TextLine:
    texts, sizes, lefts, rights, tops = zip(*words, strict=True)
    # PDFium gives a character beyond U+FFFF as two surrogates.
    text = " ".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return TextLine(text, median(sizes), min(lefts), max(rights), median(tops))
