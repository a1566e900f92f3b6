"""Reading a table of rated word pairs."""

import logging
import re
from collections.abc import Sequence
from itertools import combinations, dropwhile

from nearword.evaluation.reading import RATING_HEADING
from nearword.files import Source, open_table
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
    tidy_row,
    without_title,
)
from nearword.files.tables import JSON_SUFFIXES, PARQUET_SUFFIXES
from nearword.runtime.errors import InvalidFile
from nearword.studies.judgements import Rating

NO_RATING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"}
NUMBERED = re.compile(r"[^\W\d]{3,}[12]")

log = logging.getLogger("nearword")


def read_ratings(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    group_by: Sequence[str] = (),
    encoding: str = "utf-8",
) -> list[Rating]:
    """`columns` names the two words and the rating, where the table leaves that in doubt."""
    source, names = find_selection(path)
    rows, names = _rows(source, encoding), list(columns or names)
    group_by = [group_by] if isinstance(group_by, str) else group_by
    grouping = chosen_columns(source.name, rows, group_by)[0]
    if names and len(names) != 3:
        raise InvalidFile(f"{source.name}: name three columns: the two words and the rating.")
    places = chosen_columns(source.name, rows, names)[0] or _guess(source.name, rows, grouping)
    header = rows[0].cell(places[2])
    has_header = number(header) is None and header.casefold() not in NO_RATING
    width = len(rows[0].cells) if has_header else None
    spellings: dict[str, str] = {}
    ratings, unrated = [], []
    for row in rows[has_header:]:
        a, b, written = map(row.cell, places)
        if row.cells == rows[0].cells and has_header:
            continue
        if width and len(row.cells) > width:
            raise _bad_row(source.name, row, f"it has {len(row.cells)} cells, the header {width}")
        if written.casefold() in NO_RATING or not (a and b):
            unrated.append(f"line {row.line:,}")
        elif (rating := number(written)) is None:
            raise _bad_row(source.name, row, f"the rating {written!r} is not a number")
        else:
            group = " / ".join(map(row.cell, grouping)) if grouping else "all"
            ratings.append(Rating(a, b, rating, spellings.setdefault(group.casefold(), group)))
    if not ratings:
        raise _no_ratings(source.name)
    if unrated:
        log.warning(f"{source.name}: left out {some(unrated)}: a word or the rating is missing.")
    return ratings


def _rows(source: Source, encoding: str) -> list[Row]:
    if source.suffix in JSON_SUFFIXES + PARQUET_SUFFIXES:
        table = open_table(source, encoding=encoding)
        return [tidy_row(*row) for row in enumerate([table.columns, *table.rows(table.columns)])]
    rows = without_title(split_rows(read_text(source, encoding), source.name, spaces=True))
    if rows := list(dropwhile(lambda row: sum(map(bool, row.cells)) < 3, rows)):
        return rows
    raise _no_ratings(source.name)


def _guess(name: str, rows: list[Row], grouping: list[int]) -> list[int]:
    """Two columns of words, or two headed alike as `animal1` and `animal2`; and one of numbers."""
    words, numbers = ([at for at in kind if at not in grouping] for kind in column_kinds(rows))
    if len(words) < 2 or not numbers:
        raise _no_ratings(name)
    keys = [column_key(rows[0].cell(at)) for at in range(max(words + numbers) + 1)]
    twins = [(i, j) for i, j in combinations(words, 2) if _are_twins(keys[i], keys[j])]
    pair = twins[0] if len(twins) == 1 else words
    rating = [at for at in numbers if RATING_HEADING.fullmatch(keys[at])]
    # Numbers before the words are usually row numbers.
    rating = rating or [at for at in numbers if at > pair[0]] or numbers
    headed = all(number(rows[0].cell(at)) is None for at in numbers)
    # With `animal2` and no `animal1`, the other column of words is a label.
    numbered = [keys[at][:-1] for at in pair if NUMBERED.fullmatch(keys[at])]
    lone = headed and len(numbered) == 1 and numbered[0] not in keys
    if lone or len(pair) != 2 or len(rating) != 1:
        raise InvalidFile(
            f"{name} begins: {list_columns(rows[0].cells)}. Say which are the two words and the "
            "rating, by heading or by number, as in --columns 1,2,3."
        )
    if headed and len(words) + len(numbers) > 3:
        a, b, rated = (rows[0].cell(at) for at in (*pair, *rating))
        log.info(f"{name}: took the words under {a} and {b}, and the ratings under {rated}.")
    return [*pair, *rating]


def _are_twins(first: str, second: str) -> bool:
    return first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "21", "ab", "ba")


def _bad_row(name: str, row: Row, fault: str) -> InvalidFile:
    return InvalidFile(f"{name}, line {row.line:,}: {fault}. Mend or remove the row.")


def _no_ratings(name: str) -> InvalidFile:
    return InvalidFile(f"{name} holds no ratings. Each row needs two words and a number.")
