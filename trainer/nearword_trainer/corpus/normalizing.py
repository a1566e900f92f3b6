"""Normalising prose and table cells to one layout, in pieces of bounded size.

In that layout no line is blank, and the last line of a document ends in DOCUMENT_END in place
of a newline. A piece never ends inside a word shorter than a piece.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

import regex

from nearword.text.spans import UNSPACED
from nearword_trainer.corpus.options import CorpusOptions

DOCUMENT_END = "\x1e"
PIECE = 1 << 20

BLANK_LINES = re.compile(r"\n\s*\n")
LINE_BREAKS = re.compile(r"\n(?:\s*\n)?")
LEADING_BLANK_LINES = re.compile(r"\A\s*\n")

# With the soft hyphen, and the signs that OCR and black-letter type have for a hyphen.
HYPHENS = r"\-\xad\u2010\xac\u2e17"
SPLIT_WORD = regex.compile(
    rf"[{HYPHENS}](?<=\p{{L}}\p{{M}}*.)[^\S\r\n]*(?:\r\n?|\n)[^\S\r\n]*+"
    rf"(?:(?=\p{{L}})(?!\p{{Lu}})|(?=\p{{Lu}}\p{{M}}*\p{{Lu}})(?<=\p{{Lu}}\p{{M}}*[{HYPHENS}]\s+))"
)
# A line break that stands for no space: after a hyphen, or in a script that has no spaces.
TIGHT_BREAK = regex.compile(
    rf"\n(?:(?<=\p{{L}}[{HYPHENS}]\n)(?=\p{{L}})|(?<=[{UNSPACED}]\n)(?=[{UNSPACED}]))"
)
LAST_WORD_END = regex.compile(rf"(?r)[^\s\x1c-\x1f{HYPHENS}](?=\s)")
LAST_PUNCTUATION = regex.compile(r"(?r)[^\s\x1c-\x1f](?=\p{P})")


class TextPiece(NamedTuple):
    """A piece of normalised text, and the metadata `values` of every document in it."""

    text: str
    values: tuple[str, ...] = ()


def text_blocks(file: TextIO) -> Iterator[str]:
    return iter(lambda: file.read(PIECE), "")


def prose_pieces(
    blocks: Iterable[str],
    reading: CorpusOptions,
    *,
    unwrap: bool,
    started: bool = False,
    last: bool = True,
) -> Iterator[str]:
    """Normalise a text file, whose documents are paragraphs, lines or the whole file.

    `started` and `last` are for a block of a file, which must end with a word.
    """
    document = reading.document or "paragraph"
    for piece in _cut_at_words(blocks):
        piece = piece.replace(DOCUMENT_END, " ")
        if not started:
            piece, started = LEADING_BLANK_LINES.sub("", piece, 1), True
        if reading.dehyphenate:
            piece = SPLIT_WORD.sub("", piece)
        if unwrap:
            piece = "\n\n".join(map(_unwrap, BLANK_LINES.split(piece)))
        if document == "line":
            yield LINE_BREAKS.sub(DOCUMENT_END, piece)
        else:
            yield BLANK_LINES.sub(DOCUMENT_END if document == "paragraph" else "\n", piece)
    if started and last:
        yield DOCUMENT_END


def paragraph_line(paragraph: str, *, dehyphenate: bool) -> str:
    """Normalise a paragraph that was extracted from a document as one line, without its end."""
    text = paragraph.replace(DOCUMENT_END, " ").replace("\r", " ").strip()
    return _unwrap(SPLIT_WORD.sub("", text) if dehyphenate else text)


def cell_pieces(cell: str, *, dehyphenate: bool) -> Iterable[str]:
    """Normalise a cell as a document of one line, in which a line break is a space."""
    if "\n" in cell or "\r" in cell or DOCUMENT_END in cell:
        cell = SPLIT_WORD.sub("", cell) if dehyphenate else cell
        cell = " ".join(filter(None, map(str.strip, cell.splitlines())))
    if len(cell) < PIECE:
        return (cell + DOCUMENT_END,)
    blocks = (cell[start : start + PIECE] for start in range(0, len(cell), PIECE))
    return (*_cut_at_words(blocks), DOCUMENT_END)


def _unwrap(text: str) -> str:
    """Join lines into one."""
    first, *others = text.split("\n")
    lines = "\n".join([first.rstrip(), *map(str.strip, others)])
    return TIGHT_BREAK.sub("", lines).replace("\n", " ")


def _cut_at_words(blocks: Iterable[str]) -> Iterator[str]:
    """Cut again so that each piece ends with a word, and no run of white space is divided."""
    held = ""
    for block in blocks:
        if len(held) >= PIECE:
            if cut := _last_cut(held):
                yield held[:cut]
                held = held[cut:]
            elif gap := held[: len(held) - len(held.lstrip())]:
                # Only the kind of gap matters, so a long one need not be held.
                held = ("\n" * min(2, gap.count("\n")) or " ") + held[len(gap) :]
        held += block
    if held := held.rstrip():
        yield held


def _last_cut(text: str) -> int:
    """Where to cut: at a line's end if possible, since a token pattern may match across a space."""
    found = (
        LAST_WORD_END.search(text, 0, text.rfind("\n") + 1)
        or LAST_WORD_END.search(text)
        or LAST_PUNCTUATION.search(text)
    )
    if found:
        return found.end()
    return len(text.rstrip()) if len(text.strip()) >= PIECE else 0
