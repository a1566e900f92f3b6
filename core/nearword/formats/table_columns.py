"""Which column of a table of vectors holds the words, and which hold the dimensions."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

from nearword.files.columns import column_key, list_columns
from nearword.files.header import WORD_HEADING, is_heading
from nearword.files.numbers import MISSING_VALUE, number
from nearword.runtime.errors import InvalidFile

# What pandas and R call a data frame's index.
INDEX_HEADING = re.compile(r"|unnamed:\d+|indexlevel\d+|index|row\.?names?|\.\.\.1")
KEY_HEADING = re.compile(r"id|key|name|label|item|node|\w+id")
COUNT_HEADING = re.compile(r"counts?|freq(uency)?|rank")
# `V1`, `dim_0` or just `0`, with what comes before the number.
NUMBERED_HEADING = re.compile(r"(\D*)\d+")
LIST_MARKS = str.maketrans("[],\n", "    ")


@dataclass(frozen=True)
class VectorColumns:
    """The places of a table's words, if it has any, and of its values.

    `in_one_cell` says that the one column of values holds whole vectors, as `[0.1, 0.2]`.
    """

    word: int | None
    values: list[int]
    in_one_cell: bool = False


def count_values(cell: str) -> int:
    """How many values a cell holds: one, a list of them, or none. `NA` is a value."""
    cell = cell.strip()
    items = cell.translate(LIST_MARKS).split() if cell[:1] == "[" else cell.split()
    fits = (
        number(item) is not None or MISSING_VALUE.fullmatch(item) or item == "..." for item in items
    )
    return len(items) if all(fits) else 0


def choose_columns(
    name: str, header: Sequence[str] | None, rows: Sequence[Sequence[str]], *, has_word_list: bool
) -> VectorColumns:
    """Choose a table's columns from a sample of rows of one width, and report any left out."""
    # Under the heading `word`, even numbers and blanks are words.
    headed = [0] if header and is_heading(header[0], WORD_HEADING) else []
    columns = enumerate(zip(*rows, strict=True))
    cells = {at: column for at, column in columns if any(column) or at in headed}
    sizes = {at: median_high(map(count_values, cells[at])) for at in cells}
    sizes |= dict.fromkeys(headed, 0)
    text = [at for at in cells if not sizes[at]]
    lists = [at for at in cells if sizes[at] > 1]
    if len(lists) > 1:
        raise InvalidFile(f"{name} has {len(lists)} columns of whole vectors. Keep one of them.")
    if header is not None:
        values = lists or _headed_values(header, list(cells), text)
    else:
        values = lists or [at for at in cells if at not in text]
        if values and not (lists or has_word_list) and _is_key(cells[values[0]], beside=bool(text)):
            values = values[1:]
    # One column of numbers is likelier to be a rating than a dimension.
    numbered = header and values and NUMBERED_HEADING.fullmatch(header[values[0]])
    if len(values) < 2 and not (lists or numbered or (values and has_word_list)):
        raise InvalidFile(
            f"{name} is not a vector file: a table needs a row for each word, and a column of "
            "numbers for each dimension. To learn vectors from text, use `nearword train`."
        )
    others = [at for at in cells if at not in values]
    labels = [at for at in others if at in text or not _is_row_numbers(cells[at])]
    candidates = labels or ([] if has_word_list else others)
    word = _word_column(name, header, candidates, text) if candidates else None
    if header and not (has_word_list or lists):
        _check_not_transposed(name, header, values, word, cells)
    log = logging.getLogger("nearword")
    if (
        word is not None
        and not labels
        and is_heading(header[word] if header else "", INDEX_HEADING)
    ):
        log.warning(f"{name}: took the rows' numbers for their words. Name them with `words`.")
    if left_out := [at for at in labels if word is not None and cells[at] != cells[word]]:
        log.warning(f"{name}: left out what is not a dimension: {_listed(header, left_out)}.")
    return VectorColumns(word, values, bool(lists))


def _check_not_transposed(
    name: str,
    header: Sequence[str],
    values: list[int],
    word: int | None,
    cells: Mapping[int, Sequence[str]],
) -> None:
    """Refuse a table whose columns have names, while its rows are only numbered, or not even."""
    if all(NUMBERED_HEADING.fullmatch(header[at]) for at in values):
        return
    if word is not None:
        labels = [NUMBERED_HEADING.fullmatch(cell.strip()) for cell in cells[word]]
        numbers = [label[0].removeprefix(label[1]) if label else "" for label in labels]
        is_key = any(is_heading(header[word], usual) for usual in (WORD_HEADING, KEY_HEADING))
        if is_key or not _is_row_numbers(numbers):
            return
    raise InvalidFile(
        f"{name} seems to have a column for each word: {_listed(header, values)}. Transpose it, "
        "so that each word has a row. If each has one already, head their column 'word', or "
        "name the rows with `words`."
    )


def _headed_values(header: Sequence[str], used: list[int], text: list[int]) -> list[int]:
    """The columns that are numbered alike, or else those of numbers that no heading explains."""
    stems = {at: found[1] for at in used if (found := NUMBERED_HEADING.fullmatch(header[at]))}
    stems = {at: stem for at, stem in stems.items() if not is_heading(header[at], INDEX_HEADING)}
    usual = INDEX_HEADING, WORD_HEADING, KEY_HEADING, COUNT_HEADING
    numeric = [at for at in used if at not in text]
    series = Counter(stems[at] for at in numeric if at in stems)
    if len(series) == 1 and 2 * series.total() > len(numeric):
        # pandas numbers a first column of words too, as R does.
        return [at for at in stems if stems[at] in series and (at in numeric or at > numeric[0])]
    # Dimensions may be named after context words, and those further in may be any word.
    ends = used[:2] + used[-1:]
    return [
        at for at in numeric if not (at in ends and any(is_heading(header[at], u) for u in usual))
    ]


def _is_key(cells: Sequence[str], *, beside: bool) -> bool:
    """Whether a first column of numbers labels the rows. `beside` words, only row numbers do."""
    if beside:
        return _is_row_numbers(cells)
    return len(set(cells)) == len(cells) and all(cell.strip().isalnum() for cell in cells)


def _is_row_numbers(cells: Sequence[str]) -> bool:
    numbers = [str(count) for count in range(len(cells) + 1)]
    return [cell.strip() for cell in cells] in (numbers[:-1], numbers[1:])


def _word_column(
    name: str, header: Sequence[str] | None, places: list[int], text: list[int]
) -> int:
    """The column that is headed as words, or else the only text, or else the index."""
    headings = {at: column_key(header[at]) for at in places} if header else {}
    for found in (
        [at for at in headings if WORD_HEADING.fullmatch(headings[at])],
        [at for at in places if at in text],
        [at for at in headings if at in text and INDEX_HEADING.fullmatch(headings[at])],
        [at for at in places if not COUNT_HEADING.fullmatch(headings.get(at, ""))],
    ):
        if len(found) == 1:
            return found[0]
    raise InvalidFile(
        f"{name} has no one column of words among: {_listed(header, places)}. "
        "Head the right one 'word', or remove the others."
    )


def _listed(header: Sequence[str] | None, places: list[int]) -> str:
    return list_columns([(header[at] if header else "") or f"column {at + 1}" for at in places])
