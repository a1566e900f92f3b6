"""Reading a dictionary for two models, whichever of its columns hold their languages."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from nearword.files.rows import column_kinds
from nearword.files.tables import find_selection
from nearword.files.wordlists import read_list, read_pairs, table_pairs
from nearword.parts.loaded import LoadedModel
from nearword.questions.bias.presets import Pair
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Encoding, File

SAMPLED_WORDS = 1000
# A column is a model's language only if it fits this much better than any other.
CLEAR_LEAD = 1.5
MAX_UNHEADED_WIDTH = 3

log = logging.getLogger("nearword")


@operation
def read_dictionary(
    path: Annotated[File, "A table with a word and its translation on each row."],
    a: Annotated[LoadedModel, "The model of one language."],
    b: Annotated[LoadedModel, "The model of the other."],
    *,
    columns: Annotated[Sequence[Column], "The two columns to read, in the models' order."] = (),
    encoding: Encoding = "utf-8",
) -> list[Pair]:
    """Read a bilingual dictionary as pairs of a word for `a` and a word for `b`.

    Unless `columns` names them, the columns are those that best fit each model's vocabulary.
    """
    source, names = find_selection(path)
    if columns or names:
        return read_pairs(path, columns=columns, encoding=encoding)
    table = read_list(source, (), 2, encoding)
    places = column_kinds(table.rows)[0]
    cells = ([row.cell(at) for row in table.rows[1:]] for at in places)
    if len(places) > 2 and (chosen := _language_columns(a, b, cells)):
        columns = [str(places[at] + 1) for at in chosen]
        for_a, for_b = (f"{places[at] + 1} ({table.rows[0].cell(places[at])})" for at in chosen)
        log.info(f"Took the column {for_a} for {a.name} and {for_b} for {b.name}.")
        # A pair with a note beside it may have no header. A table of languages always has one.
        table = replace(table, expects_header=len(places) > MAX_UNHEADED_WIDTH)
    pairs = table_pairs(table, columns)
    if _language_columns(a, b, zip(*pairs, strict=True)) == (1, 0):
        log.info(f"Took the second column for {a.name} and the first for {b.name}.")
        return [(second, first) for first, second in pairs]
    return pairs


def _language_columns(
    a: LoadedModel, b: LoadedModel, table: Iterable[Sequence[str]]
) -> tuple[int, int] | None:
    """Which columns hold the languages of `a` and `b`, or None if that is unclear."""
    samples = [column[:: 1 + len(column) // SAMPLED_WORDS] for column in table]
    chosen = []
    for model in (a, b):
        fits = sorted((_vocabulary_fit(model, sample), at) for at, sample in enumerate(samples))
        if fits[-1][0] <= CLEAR_LEAD * fits[-2][0]:
            return None
        chosen.append(fits[-1][1])
    return None if chosen[0] == chosen[1] else (chosen[0], chosen[1])


def _vocabulary_fit(model: LoadedModel, words: Sequence[str]) -> float:
    """How well the words fit a model, weighted by frequency: its foreign words are rare."""
    return sum(math.log((len(model) + 1) / (row + 1)) for row in model.space.known(words).rows)
