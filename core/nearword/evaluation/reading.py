"""Analogy and word-pair files, told apart by what they hold."""

import logging
import re
from dataclasses import dataclass

from nearword.errors import InvalidFile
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

RATING_HEADING = re.compile(r"simlex999|(human)?\(?mean\)?|score|sim(ilarity)?|rating|relatedness")
QUESTION_HEADING = re.compile(r"abc(d|expected|answer)|(word[1-4a-d]){3}.*")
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
    words, numbers = column_kinds(body)
    if names and body:
        return _rated_pairs(source.name, *chosen_columns(source.name, body, names))
    sectioned = any(_category(row) is not None for row in rows)
    if sorted(words + numbers) == [0, 1, 2, 3] and (sectioned or not numbers):
        return _analogies(source.name, rows)
    if len(words) >= 2 and numbers:
        rating = _rating_column(source.name, body[0], words, numbers)
        return _rated_pairs(source.name, [*words[:2], rating], body)
    raise _not_a_test(source.name)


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
    if len(places) != 3:
        raise InvalidFile(f"{name}: name three columns: the two words and the rating.")
    pairs, bad = [], []
    for row in rows:
        a, b, written = map(row.cell, places)
        if a and b and (rating := number(written)) is not None:
            pairs.append((a, b, rating))
        elif row is not rows[0]:  # The first may be a header.
            bad.append(row)
    _report(name, bad, len(pairs), "two words and a number")
    return RatedPairs(pairs)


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
