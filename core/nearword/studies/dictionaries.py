"""Reading a dictionary for two models, whichever of its columns hold their languages."""

import logging
import math
from collections.abc import Iterable, Sequence

from nearword.bias.presets import Pair
from nearword.files.columns import column_key
from nearword.files.finding import StrPath
from nearword.files.rows import column_kinds, find_selection, read_text, split_rows, without_title
from nearword.files.tables import JSON_SUFFIXES
from nearword.files.wordlists import PAIR_HEADING, read_pairs
from nearword.parts.loaded import LoadedModel

SAMPLE = 1000
# A column is a model's language only if it fits this much better than any other.
CLEAR_LEAD = 1.5
WIDEST_UNHEADED = 3

log = logging.getLogger("nearword")


def read_dictionary(
    path: StrPath,
    a: LoadedModel,
    b: LoadedModel,
    *,
    columns: Sequence[str] = (),
    encoding: str = "utf-8",
) -> list[Pair]:
    """Pairs of a word for `a` and a word for `b`. Unless named, columns are chosen by fit."""
    source, names = find_selection(path)
    if columns or names:
        return read_pairs(path, columns=columns, encoding=encoding)
    if source.suffix not in JSON_SUFFIXES:
        rows = without_title(split_rows(read_text(source, encoding), source.name, spaces=True))
        if len(places := column_kinds(rows)[0]) > 2:
            table = [[row.cell(at) for row in rows[1:]] for at in places]
            if chosen := _languages(a, b, table):
                columns = [rows[0].cell(places[at]) for at in chosen]
                if not _are_headings(columns, len(places)):
                    columns = [str(places[at] + 1) for at in chosen]
                log.info(
                    f"Took the column {columns[0]} for {a.name} and {columns[1]} for {b.name}."
                )
    pairs = read_pairs(path, columns=columns, encoding=encoding)
    if _languages(a, b, zip(*pairs, strict=True)) == (1, 0):
        log.info(f"Took the second column for {a.name} and the first for {b.name}.")
        return [(second, first) for first, second in pairs]
    return pairs


def _are_headings(cells: Sequence[str], width: int) -> bool:
    """A pair with a note beside it may have no header. A table of languages always has one."""
    keys = list(map(column_key, cells))
    codes = all(len(key) == 2 and key.isalpha() for key in keys)
    return width > WIDEST_UNHEADED or codes or any(map(PAIR_HEADING.fullmatch, keys))


def _languages(
    a: LoadedModel, b: LoadedModel, table: Iterable[Sequence[str]]
) -> tuple[int, int] | None:
    samples = [column[:: 1 + len(column) // SAMPLE] for column in table]
    chosen = []
    for model in (a, b):
        fits = sorted((_fit(model, sample), at) for at, sample in enumerate(samples))
        if fits[-1][0] <= CLEAR_LEAD * fits[-2][0]:
            return None
        chosen.append(fits[-1][1])
    return None if chosen[0] == chosen[1] else (chosen[0], chosen[1])


def _fit(model: LoadedModel, words: Sequence[str]) -> float:
    """A corpus holds many foreign words, but they are rare in it."""
    return sum(math.log((len(model) + 1) / (row + 1)) for row in model.space.known(words).rows)
