"""Analogy and word-pair files, told apart by what they hold."""

import logging
import re
from dataclasses import dataclass
from itertools import pairwise

from nearword.files.columns import column_key, list_columns
from nearword.files.finding import StrPath, some
from nearword.files.rows import (
    Row,
    chosen_columns,
    column_kinds,
    find_selection,
    number,
    read_text,
    split_rows,
    without_title,
)
from nearword.runtime.errors import InvalidFile

RATING_HEADING = re.compile(r"simlex999|(human)?\(?mean\)?|score|sim(ilarity)?|rating|relatedness")
QUESTION_HEADING = re.compile(r"abc(d|expected|answer)|(word[1-4a-d]){3}.*")
WORD_HEADING = re.compile(r"(word|term|item|w)[12ab]")
NO_RATING = re.compile(r"nan|n/?a|null|[-+]?inf|#.*", re.IGNORECASE)
UNNAMED = "all"


@dataclass(frozen=True)
class Analogies:
    """Each question is four words: a is to b as c is to d."""

    categories: dict[str, list[list[str]]]


@dataclass(frozen=True)
class RatedPairs:
    pairs: list[tuple[str, str, float]]


def read_test(file: StrPath, *, encoding: str = "utf-8") -> Analogies | RatedPairs:
    source, names = find_selection(file)
    rows = split_rows(read_text(source, encoding), source.name, spaces=True)
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    body = without_title([row for row in rows if _category(row) is None])
    if names and body:
        return _chosen(source.name, body, names)
    words, numbers = column_kinds(body)
    sectioned = any(_category(row) is not None for row in rows)
    if sorted(words + numbers) == [0, 1, 2, 3] and (sectioned or not numbers):
        return _analogies(source.name, rows)
    if len(words) < 2:
        raise _not_a_test(source.name)
    if ratings := [at for at in numbers if at > words[0] or not _counts_rows(body, at)]:
        pair = _word_columns(source.name, body[0], words)
        rating = _rating_column(source.name, body[0], pair, ratings)
        return _rated_pairs(source.name, [*pair, rating], body)
    if len(words) < 4 or len(body[0].cells) != len(body[-1].cells):
        raise _not_a_test(source.name)
    example = ",".join(str(at + 1) for at in words[-4:])
    raise InvalidFile(
        f"{source.name} has more columns than an analogy's four, and begins: "
        f"{list_columns(body[0].cells)}. Name the four, by heading or by number, as in "
        f"'{source.name}#{example}'."
    )


def _chosen(name: str, rows: list[Row], names: list[str]) -> Analogies | RatedPairs:
    places, rows = chosen_columns(name, rows, names)
    if len(places) == 4:
        return _analogies(name, [Row(row.line, list(map(row.cell, places))) for row in rows])
    if len(places) == 3:
        return _rated_pairs(name, places, rows)
    raise InvalidFile(f"{name}: name two words and a rating, or the four words of an analogy.")


def _counts_rows(rows: list[Row], place: int) -> bool:
    cells = [row.cell(place) for row in rows[1:]]
    return (
        len(cells) > 1
        and all(map(str.isdecimal, cells))
        and all(int(below) == int(above) + 1 for above, below in pairwise(cells))
    )


def _category(row: Row) -> str | None:
    text = " ".join(row.cells)
    return text[1:].strip() if text.startswith(":") and len(row.cells) != 4 else None


def _analogies(name: str, rows: list[Row]) -> Analogies:
    categories: dict[str, list[list[str]]] = {}
    current, bad = UNNAMED, []
    for row in rows:
        if (category := _category(row)) is not None:
            current = category or UNNAMED
        elif len(row.cells) != 4 or not all(row.cells):
            bad.append(row)
        elif categories or not QUESTION_HEADING.fullmatch(column_key("".join(row.cells))):
            categories.setdefault(current, []).append(row.cells)
    _report(name, bad, sum(map(len, categories.values())), "four words")
    return Analogies(categories)


def _word_columns(name: str, first: Row, words: list[int]) -> list[int]:
    headed = [at for at in words if WORD_HEADING.fullmatch(column_key(first.cell(at)))]
    if len(headed) == 2:
        return headed
    if len(words) > 2:
        logging.getLogger("nearword").warning(
            "%s: took the pairs from columns %s and %s, which begin: %s. To choose others, name "
            "the two words and the rating, as in '%s#2,3,4'.",
            *(name, words[0] + 1, words[1] + 1),
            *(list_columns([first.cell(at) for at in words[:2]]), name),
        )
    return words[:2]


def _rating_column(name: str, first: Row, words: list[int], numbers: list[int]) -> int:
    # Numbers before the words are usually row numbers.
    after = [at for at in numbers if at > words[1]] or numbers
    headed = [at for at in numbers if RATING_HEADING.fullmatch(column_key(first.cell(at)))]
    for places in (headed, after):
        if len(places) == 1:
            return places[0]
    raise InvalidFile(
        f"{name} has several columns of numbers, and begins: {list_columns(first.cells)}. Name "
        f"the two words and the rating, by heading or by number, as in '{name}#1,2,3'."
    )


def _rated_pairs(name: str, places: list[int], rows: list[Row]) -> RatedPairs:
    if rows and _is_header(rows[0], places[2]):
        _check_whole_ratings(name, rows, places[2])
        rows = rows[1:]
    pairs, bad = [], []
    for row in rows:
        a, b, written = map(row.cell, places)
        if a and b and (rating := number(written)) is not None:
            pairs.append((a, b, rating))
        else:
            bad.append(row)
    _report(name, bad, len(pairs), "two words and a number")
    return RatedPairs(pairs)


def _is_header(row: Row, rating: int) -> bool:
    """As opposed to a first pair with a fault, which is reported like any other."""
    cell = row.cell(rating)
    numberless = all(number(other) is None for other in row.cells) and not NO_RATING.fullmatch(cell)
    return numberless or bool(RATING_HEADING.fullmatch(column_key(cell)))


def _check_whole_ratings(name: str, rows: list[Row], rating: int) -> None:
    """An unquoted 7,35 in a comma-separated file would be read as 7."""
    if rating == len(rows[0].cells) - 1:
        for row in rows[1:]:
            if row.cell(rating).lstrip("-").isdecimal() and row.cell(rating + 1).isdecimal():
                raise InvalidFile(
                    f"{name}, line {row.line:,}: {row.cell(rating)},{row.cell(rating + 1)} is two "
                    "cells under one heading. Write the rating with a decimal point."
                )


def _report(name: str, bad: list[Row], good: int, expected: str) -> None:
    if good <= len(bad):
        raise _not_a_test(name)
    if bad:
        lines = some([f"line {row.line}" for row in bad])
        logging.getLogger("nearword").warning("%s: left out %s: not %s.", name, lines, expected)


def _not_a_test(name: str) -> InvalidFile:
    return InvalidFile(
        f"{name} is not an evaluation file. Each line should hold four words (an analogy), "
        "or two words and a rating."
    )
