"""`where`: choosing documents by their metadata's values or ranges."""

import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nearword.files.numbers import number, read_numbers
from nearword.files.periods import holds_years, natural_order, read_dates
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.covariates import Column, categories, named_column
from nearword.questions.groups.options import SourceOptions, as_list
from nearword.runtime.arrays import Mask
from nearword.runtime.errors import InvalidRequest, abridged

CONDITION = re.compile(r"(.+?)(==|!=|<=|>=|=|<|>)(.*)", re.DOTALL)
RANGE = re.compile(r"(.*)\.\.(.*)|(\d+) ?[-:\u2013] ?(\d+)")
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def selected_documents(model: LoadedModel, options: SourceOptions) -> Mask:
    """Which documents meet every condition. Of one column's `=` conditions, any will do."""
    selected = np.ones(len(model.opened(StoredText).document_starts) - 1, bool)
    allowed: dict[str, Mask] = {}
    for condition in as_list(options.where):
        if not (parsed := CONDITION.fullmatch(condition)):
            raise InvalidRequest(
                f"`where` is {condition!r}. Write it as party=R, year>=1945 or year=1945..1990.",
                "where",
            )
        name, sign, value = (part.strip() for part in parsed.groups())
        column = named_column(model, name, "where")
        if sign in COMPARISONS:
            selected &= _compared(column, COMPARISONS[sign], value)
        elif sign == "!=":
            selected &= ~_matching(column, value)
        else:
            allowed[column.name] = _matching(column, value) | allowed.get(column.name, False)
    selected = np.all([selected, *allowed.values()], axis=0)
    if not selected.any():
        conditions = " and ".join(as_list(options.where))
        raise InvalidRequest(f"No document has {conditions}. Widen `where`.", "where")
    return selected


def _matching(column: Column, value: str) -> Mask:
    """The documents that have a value, any of several, or one within a range."""
    folded = unicodedata.normalize("NFC", value).casefold()
    if (equal := np.array([cell.casefold() == folded for cell in column.values])).any():
        return equal[column.codes]
    if "," in value:
        return np.any([_matching(column, part.strip()) for part in value.split(",")], axis=0)
    if (ends := RANGE.fullmatch(value)) or number(value) is not None:
        low, high = (ends[1] or ends[3], ends[2] or ends[4]) if ends else (value, value)
        limits = (operator.ge, low), (operator.le, high)
        within = [_compared(column, compare, end.strip()) for compare, end in limits if end]
        if within and (found := np.all(within, axis=0)).any():
            return found
    known = abridged(sorted(set(filter(None, column.values)), key=natural_order), 8)
    raise InvalidRequest(f"No document has {column.name}={value}. It has {known}.", "where")


def _compared(column: Column, compare: Callable[[Any, Any], bool], limit: str) -> Mask:
    """The documents whose number, year or date compares so. A missing one never does."""
    values: Sequence[Any]
    column, bound = column.without_times(), number(limit)
    if bound is None and (day := read_dates([limit], "`where`")):
        values, bound = read_dates(column.values, column.name) or [], day[0]  # type: ignore[assignment]
    else:
        values = read_numbers(column.values, column.name).values
        if holds_years(column.values) and 2 * values.count(None) > len(categories(column).levels):
            values = [years[0] if years else None for years in column.years()]
    if bound is None or all(value is None for value in values):
        raise InvalidRequest(
            f"{column.name} holds {abridged(column.values[:3])}, which cannot be compared with "
            f"{limit!r}. Compare numbers with a number, and dates with a year or 1853-05-03.",
            "where",
        )
    return np.array([value is not None and compare(value, bound) for value in values])[column.codes]
