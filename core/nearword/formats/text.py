"""Reading word2vec text, fastText's `.vec` and GloVe: on each line a word and its numbers."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from nearword.formats.collecting import BATCH_BYTES, VectorBatch
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile

NUMBER = re.compile(rb"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
# The end of `route 66`. A bare 0 or 1 is likelier to be a value.
WHOLE_NUMBER = re.compile(rb"[2-9]|\d\d+")
# Words may be codes such as 250.01, but those have no sign and few decimals.
NOT_A_CODE = re.compile(rb"^-|\.\d{4}")


def read_text(
    stream: BinaryIO, name: str, dim: int, line: int, most: int, dtype: DTypeLike = np.float32
) -> Iterator[VectorBatch]:
    """Read at most `most` rows from a stream that is at line number `line`."""
    while most and (lines := stream.readlines(BATCH_BYTES)):
        places = [at for at, text in enumerate(lines, line) if not text.isspace()][:most]
        rows = [lines[at - line] for at in places]
        if rows:
            parsed = _parse_fast(rows, dim, dtype)
            words, vectors = parsed or _parse_row_by_row(rows, dim, dtype, name, places)
            if line == 1:
                _check_has_words(words, name)
            yield VectorBatch(words, vectors, places)
            if not rows[-1].endswith(b"\n"):
                logging.getLogger("nearword").warning(
                    "%s, line %s: there is no line end. If the file is truncated, so is its last "
                    "number.",
                    *(name, places[-1]),
                )
        line, most = line + len(lines), most - len(rows)


def holds_values(word: bytes) -> bool:
    """Whether a word such as `web 2.0` could be mistaken for a shorter word and a value."""
    rest = word.split()[1:]
    return bool(rest and _is_value(rest[-1])) or _holds_a_row(word)


def _holds_a_row(word: bytes) -> bool:
    """Whether a word is really a whole row, whose line end was lost."""
    return b"\r" in word.strip() or sum(map(_is_value, word.split()[1:])) > 1


def _is_value(field: bytes) -> bool:
    return bool(NUMBER.fullmatch(field) and not WHOLE_NUMBER.fullmatch(field))


def _check_has_words(words: list[bytes], name: str) -> None:
    """Refuse a bare matrix, whose first column would pass for its words."""
    if all(map(NUMBER.fullmatch, words)) and any(map(NOT_A_CODE.search, words)):
        raise InvalidFile(
            f"{name} holds numbers but no words. Put each row's word before its numbers, or give "
            "a file with one word for each row: `words`."
        )


def _parse_fast(rows: list[bytes], dim: int, dtype: DTypeLike) -> tuple[list[bytes], Floats] | None:
    """Parse all rows at once, or return None unless every word is one field."""
    fields = [row.split(None, 1) for row in rows]
    with suppress(ValueError):
        vectors = _parse([numbers for _, numbers in fields], dtype)
        if vectors.shape == (len(rows), dim):
            return [word for word, _ in fields], vectors
    return None


def _parse_row_by_row(
    rows: list[bytes], dim: int, dtype: DTypeLike, name: str, places: Sequence[int]
) -> tuple[list[bytes], Floats]:
    """Parse rows whose words may hold spaces or be empty, and name any that is malformed."""
    words, vectors = [], np.empty((len(rows), dim), dtype)
    for at, row in enumerate(rows):
        fields = row.rsplit(None, dim)
        if len(fields) == dim and row[:1].isspace():
            fields.insert(0, b"")
        word, *numbers = fields
        try:
            if len(numbers) < dim or _takes_a_value(word, numbers):
                raise ValueError
            vectors[at] = _parse([b" ".join(numbers)], dtype)
        except ValueError:
            raise InvalidFile(f"{name}, line {places[at]:,}: {_diagnose(row, dim)}") from None
        words.append(word.strip())
    return words, vectors


def _takes_a_value(word: bytes, numbers: list[bytes]) -> bool:
    """Whether the end of the word is likelier to be a value of too long a vector."""
    *before, last = word.split() or [b""]
    among_whole = before and last.isdigit() and any(n.lstrip(b"-").isdigit() for n in numbers)
    return bool(among_whole) or holds_values(word)


def _parse(rows: list[bytes], dtype: DTypeLike) -> Floats:
    return np.loadtxt(rows, dtype, comments=None, ndmin=2, encoding="ascii")


def _diagnose(row: bytes, dim: int) -> str:
    """What is wrong with a row, and the remedy."""
    fields = row.split()[1:]
    numbers = list(takewhile(NUMBER.fullmatch, reversed(fields)))
    if len(numbers) == dim and _holds_a_row(row.rsplit(None, dim)[0]):
        return "it holds several rows. End each row with a line feed."
    if not row.endswith(b"\n") and len(fields) <= dim:
        return f"the file ends before this row's {dim} numbers do. It is truncated; copy it again."
    if any(b"," in number for number in numbers):
        return "the numbers have commas. Write them with decimal points, separated by spaces."
    if len(numbers) < dim <= len(fields):
        bad = fields[-len(numbers) - 1][:40].decode(errors="replace")
        return f"{bad!r} is not a number. Mend or remove the line."
    return f"expected a word and {dim} numbers, but found {len(numbers)}. Mend or remove the line."
