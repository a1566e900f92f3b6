"""Reading a typed sum, such as `paris - france + italy` or `mill -coal`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from nearword.runtime.errors import InvalidRequest

Sign = Literal["+", "-"]
# A word's row in the vocabulary, or None.
Find = Callable[[str], int | None]

# With the minus sign and the en dash, which word processors type.
SIGNS: dict[str, Sign] = {"+": "+", "-": "-", "−": "-", "–": "-"}
PIECE = re.compile(r'([-+−–]?)["“]([^"“”]+)["”](?!\w)|\S+')
INNER_PLUS = re.compile(r"(?<=\w)(\+)(?=\w)")
INNER_MINUS = re.compile(r"(?<=\w)([-−–])(?=\w)")
INNER_SIGN = re.compile(r"\w[-+−–]")


class _Piece(NamedTuple):
    """A sign, a word, a text in quotes, or the `end` of one of several typed texts."""

    kind: Literal["sign", "prefix", "word", "quoted", "end"]
    text: str = ""


def parse_sum(typed: str | Sequence[str], find: Find) -> list[tuple[Sign, str]]:
    """The terms of a sum, each with its sign. A term never spans two of several `typed` texts.

    A sign stands alone or directly before a word. What the model knows as one word, such as `c++`,
    is that word, and quotes keep a text whole. What could be read in two ways is an error.
    """
    texts = [typed] if isinstance(typed, str) else typed
    pieces = [piece for text in texts for piece in _pieces(text, find)]
    if any(piece.kind in ("sign", "prefix") for piece in pieces):
        for kind, text in pieces:
            if kind == "word" and INNER_SIGN.search(text) and find(text) is None:
                raise _ambiguous(
                    f"{text!r} may be a sum or a phrase. Put spaces around its sign, or put it in "
                    "double quotes."
                )
    return list(_terms(pieces))


def _pieces(text: str, find: Find) -> Iterator[_Piece]:
    for match in PIECE.finditer(text):
        if match[2] is not None:
            yield from [_Piece("prefix", match[1])] * bool(match[1])
            yield _Piece("quoted", match[2])
        else:
            for part in _split(match[0], find, unspaced=match[0] == text.strip()):
                yield from _signed(part, find)
    yield _Piece("end")


def _split(text: str, find: Find, *, unspaced: bool) -> list[str]:
    """Split at a plus between words. In a sum that has no space at all, a hyphen is a sign too."""
    parts = [text] if find(text) is not None else INNER_PLUS.split(text)
    if not (unspaced and parts[1:]):
        return parts
    return [
        p for part in parts for p in ([part] if find(part) is not None else INNER_MINUS.split(part))
    ]


def _signed(text: str, find: Find) -> list[_Piece]:
    """What stands between two spaces: a sign, a word, or a word after its sign."""
    sign, rest = text[0], text[1:]
    if text in SIGNS:
        return [_Piece("sign", text)]
    if sign not in SIGNS or rest[0] in SIGNS:
        return [_Piece("word", text)]
    if find(text) in (None, find(rest)):
        return [_Piece("prefix", sign), _Piece("word", rest)]
    if find(rest) is not None:
        raise _ambiguous(
            f"{text!r} and {rest!r} are both words. Put a space after the sign, or put the first "
            "in double quotes."
        )
    return [_Piece("word", text)]


def _terms(pieces: Sequence[_Piece]) -> Iterator[tuple[Sign, str]]:
    """Each run of words, and each quoted text, with the sign that stands before it."""
    sign, words = None, []
    for piece in pieces:
        if piece.kind == "word":
            words.append(piece.text)
            continue
        if words:
            if sign and sign.kind == "prefix" and words[1:]:
                raise _ambiguous(
                    f"The sign of {sign.text + words[0]!r} may cover {words[1]!r} too. Put a sign "
                    "before that, or put the phrase in double quotes."
                )
            yield SIGNS[sign.text if sign else "+"], " ".join(words)
            sign, words = None, []
        if piece.kind == "quoted":
            yield SIGNS[sign.text if sign else "+"], piece.text
            sign = None
        elif piece.kind != "end":
            if sign:
                raise _ambiguous(f"Two signs stand together, {sign.text} {piece.text}. Drop one.")
            sign = piece
    if sign:
        raise _ambiguous(f"The sum ends with {sign.text}. Add a word, or drop the sign.")


def _ambiguous(message: str) -> InvalidRequest:
    return InvalidRequest(message, "query")
