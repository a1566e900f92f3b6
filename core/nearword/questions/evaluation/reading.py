"""Reading an evaluation file: analogy questions or rated word pairs, told apart by content."""

import logging
from dataclasses import dataclass

from nearword.files.columns import list_columns
from nearword.files.finding import StrPath
from nearword.files.header import SmallTable
from nearword.files.ratings import rated_pairs, without_comments
from nearword.files.rows import Row, column_kinds
from nearword.files.tables import find_selection, read_small
from nearword.runtime.errors import InvalidFile, abridged

DEFAULT_CATEGORY = "all"


@dataclass(frozen=True)
class Analogies:
    """Analogy questions by category. Each is four words: a is to b as c is to d."""

    categories: dict[str, list[list[str]]]


@dataclass(frozen=True)
class RatedPairs:
    """Pairs of words, each with the similarity that people gave it."""

    pairs: list[tuple[str, str, float]]


def read_test(file: StrPath, *, encoding: str = "utf-8") -> Analogies | RatedPairs:
    """Read a file of analogies or of rated pairs. `FILE#a,b,c` chooses its columns."""
    source, names = find_selection(file)
    if len(names) not in (0, 3, 4):
        raise InvalidFile(
            f"{source.name}: name two words and a rating, or the four words of an analogy."
        )
    table = read_small(source, names, encoding)
    rows = without_comments(table.rows)
    sections = {row.line: name for row in rows if (name := _category(row)) is not None}
    table = table.below_title([row for row in rows if row.line not in sections])
    if not table.rows:
        raise _not_a_test(source.name)
    words, numbers = column_kinds(table.rows)
    if len(names) == 4:
        return _analogies(table, table.places(names), sections)
    if not names and sorted(words + numbers) == [0, 1, 2, 3] and (sections or not numbers):
        return _analogies(table, None, sections)
    if pairs := rated_pairs(table, names, strict=False):
        return RatedPairs([pair[:3] for pair in pairs])
    first, last = table.rows[0], table.rows[-1]
    if names or len(words) < 4 or len(first.cells) != len(last.cells):
        raise _not_a_test(source.name)
    example = ",".join(str(at + 1) for at in words[-4:])
    raise InvalidFile(
        f"{source.name} has more columns than an analogy's four, and begins: "
        f"{list_columns(first.cells)}. Name the four, by heading or by number, as in "
        f"'{source.name}#{example}'."
    )


def _category(row: Row) -> str | None:
    """The category that a line such as `: family` starts."""
    if not row.cell(0).startswith(":") or len(cells := row.trimmed().cells) == 4:
        return None
    return " ".join(cells)[1:].strip() or DEFAULT_CATEGORY


def _analogies(table: SmallTable, places: list[int] | None, sections: dict[int, str]) -> Analogies:
    """The questions in the columns at `places`. `sections` holds the categories by line."""
    categories: dict[str, list[list[str]]] = {}
    current, left_out, starts = DEFAULT_CATEGORY, [], sorted(sections, reverse=True)
    for row in table.body(places or range(4)):
        while starts and starts[-1] < row.line:
            current = sections[starts.pop()]
        question = [row.cell(at) for at in places] if places else row.cells
        if len(question) != 4 or not all(question):
            left_out.append(f"line {row.line:,}")
        elif not question[0].startswith("#"):  # Otherwise it is commented out.
            categories.setdefault(current, []).append(question)
    if sum(map(len, categories.values())) <= len(left_out):
        raise _not_a_test(table.file)
    if left_out:
        logging.getLogger("nearword").warning(
            f"{table.file}: left out {abridged(left_out)}: not four words."
        )
    return Analogies(categories)


def _not_a_test(name: str) -> InvalidFile:
    return InvalidFile(
        f"{name} is not an evaluation file. Each line should hold four words (an analogy), "
        "or two words and a rating."
    )
