"""Tables of rated word pairs, for `evaluate` and for `read_ratings`."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise

from nearword.files.columns import column_key, list_columns
from nearword.files.header import RATING_HEADING, SmallTable, is_heading
from nearword.files.numbers import COMMA, MISSING_VALUE, read_numbers
from nearword.files.rows import Row, column_kinds
from nearword.runtime.errors import InvalidFile, abridged

PAIRED_HEADING = re.compile(r"(word|term|item|w)[12ab]")
NUMBERED_HEADING = re.compile(r"[^\W\d]{3,}[12]")
UNGROUPED = "all"

log = logging.getLogger("nearword")


def rated_pairs(
    table: SmallTable, names: Sequence[str], group_by: Sequence[str] = (), *, strict: bool
) -> list[tuple[str, str, float, str]]:
    """Each row's two words, rating and group. It is empty for a table of anything else.

    `names` chooses the columns of the words and the rating. A row with a value missing is left out
    with a warning. A malformed row or a doubtful choice of columns also gets a warning or, if
    `strict`, an error.
    """
    if names and len(names) != 3:
        raise InvalidFile(f"{table.file}: name three columns: the two words and the rating.")
    if not table.rows:
        return []
    grouping = table.places(group_by)
    places = table.places(names) or _guess_columns(table, grouping, strict=strict)
    if not places:
        return []
    width = len(table.rows[0].cells) if table.has_header(places[:2]) else None
    spellings: dict[str, str] = {}
    pairs, left_out = [], []
    rows = table.body(places[:2])
    cells = [row.cell(places[2]) for row in rows]
    ratings, doubt = read_numbers(
        cells, f"The ratings' column of {table.file}", table.separator, COMMA
    )
    if doubt:
        log.warning(doubt)
    for row, rating in zip(rows, ratings, strict=True):
        a, b, written = map(row.cell, places)
        if width and len(row.cells) > width:
            _check_extra_cells(table.file, row, places[2], width, strict=strict)
        if a and b and rating is not None:
            group = " / ".join(map(row.cell, grouping)) if grouping else UNGROUPED
            pairs.append((a, b, rating, spellings.setdefault(group.casefold(), group)))
        elif strict and a and b and not MISSING_VALUE.fullmatch(written):
            raise _bad_row(table.file, row, f"the rating {written!r} is not a number")
        else:
            left_out.append(f"line {row.line:,}")
    # Where malformed rows are let through, too many of them show that it is another kind of file.
    if not strict and len(pairs) <= len(left_out):
        return []
    if pairs and left_out:
        log.warning(f"{table.file}: left out {abridged(left_out)}: not two words and a number.")
    return pairs


def without_comments(rows: Sequence[Row]) -> list[Row]:
    """Drop the rows that start with `#`, unless they are as wide as the others, as `#tag` is."""
    widths = Counter(row.filled for row in rows if row.filled and row.cells[0][:1] != "#")
    usual = max(widths, key=widths.__getitem__, default=0)
    return [row for row in rows if row.cell(0)[:1] != "#" or row.filled == usual]


def _guess_columns(table: SmallTable, grouping: list[int], *, strict: bool) -> list[int]:
    """The places of the two words and the rating, or none if the table has no such columns."""
    first = table.rows[0]
    kinds = column_kinds(table.rows)
    words, numbers = ([at for at in kind if at not in grouping] for kind in kinds)
    if len(words) < 2:
        return []
    rating = [at for at in numbers if is_heading(first.cell(at), RATING_HEADING)]
    numbers = [at for at in numbers if at in rating or at > words[0] or not _is_index(table, at)]
    if not numbers:
        return []
    keys = list(map(column_key, first.cells)) if table.has_header(words[:2]) else []
    pair, doubtful = _word_columns(words, keys)
    # Numbers before the words are usually identifiers.
    between, after = ([at for at in numbers if at > place] for place in pair)
    if len(rating) != 1:
        rating = after or between or numbers
        doubtful |= len(between) > 1
    remedy = "Name the two words and the rating, by heading or by number, as in " + (
        "`columns=1,2,3`." if strict else f"'{table.file}#1,2,3'."
    )
    if len(rating) > 1 or (doubtful and strict):
        fault = "has several columns of numbers" if len(rating) > 1 else "has unclear columns"
        raise InvalidFile(
            f"{table.file} {fault}, and begins: {list_columns(first.cells)}. {remedy}"
        )
    if doubtful or len(words) + len(numbers) > 3:
        places = [*pair, *rating]
        choice = (
            f"{table.file}: took the words from columns {pair[0] + 1} and {pair[1] + 1} and the "
            f"rating from column {rating[0] + 1}, which begin: "
            f"{list_columns([first.cell(at) for at in places])}."
        )
        if doubtful:
            log.warning(f"{choice} {remedy}")
        else:
            log.info(choice)
    return [*pair, *rating]


def _word_columns(words: list[int], headings: list[str]) -> tuple[Sequence[int], bool]:
    """The two columns that hold the pair, and whether that choice is in doubt.

    They are those headed alike, as `animal1` and `animal2`, or else the first two of `words`.
    """
    key = Row(0, headings).cell
    usual = [at for at in words if PAIRED_HEADING.fullmatch(key(at))]
    alike = [(i, j) for i, j in combinations(words, 2) if _are_headed_alike(key(i), key(j))]
    if len(usual) == 2 or len(alike) == 1:
        return usual if len(usual) == 2 else alike[0], False
    # With `animal2` and no `animal1`, the other column of words is a label.
    numbered = [key(at)[:-1] for at in words if NUMBERED_HEADING.fullmatch(key(at))]
    return words[:2], len(words) > 2 or (len(numbered) == 1 and numbered[0] not in headings)


def _are_headed_alike(first: str, second: str) -> bool:
    return first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "21", "ab", "ba")


def _is_index(table: SmallTable, place: int) -> bool:
    """Whether a column only numbers the rows."""
    cells = [row.cell(place) for row in table.rows[1:]]
    return (
        len(cells) > 1
        and all(map(str.isdecimal, cells))
        and all(int(below) == int(above) + 1 for above, below in pairwise(cells))
    )


def _check_extra_cells(file: str, row: Row, rating: int, width: int, *, strict: bool) -> None:
    """Check a row that is wider than the header. An unquoted 7,35 in a CSV would be read as 7."""
    whole, fraction = row.cell(rating), row.cell(rating + 1)
    if rating == width - 1 and whole.lstrip("-").isdecimal() and fraction.isdecimal():
        raise InvalidFile(
            f"{file}, line {row.line:,}: {whole},{fraction} is two cells under one heading. "
            "Write the rating with a decimal point."
        )
    if strict:
        raise _bad_row(file, row, f"it has {len(row.cells)} cells, the header {width}")


def _bad_row(file: str, row: Row, fault: str) -> InvalidFile:
    return InvalidFile(f"{file}, line {row.line:,}: {fault}. Mend or remove the row.")
