"""Documents' metadata columns, read as categories, numbers, periods or clusters."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from nearword.files.columns import column_key, list_columns
from nearword.files.numbers import POINT, Numbers, bare_numbers, decimal_mark, number, read_numbers
from nearword.files.periods import holds_years, natural_order, period_of, read_dates
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest, MissingPart, abridged, check_at_least

MISSING = -1
# How R, pandas, Stata, Excel and databases write a missing value.
MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "."})
# With more distinct numbers than this, a column's few words, such as `unknown`, are not categories.
FEW_NUMBERS = 10
# R's way to say that a column's numbers are codes, and patsy's.
FACTOR = re.compile(r"(?:factor|C)\((.+)\)")
LATEST_YEAR = 2100
DAYS_A_YEAR = 365.2425


@dataclass(frozen=True)
class Column:
    """A metadata column: its distinct `values`, and for each document an index into them."""

    name: str
    values: list[str]
    codes: Ints


@dataclass(frozen=True)
class Covariate:
    """A column as sorted `levels`. `codes` gives each document's, or MISSING.

    If it is numeric, `numbers` holds each level's value, and `doubt` says if their unit is a guess.
    """

    column: Column
    levels: list[str]
    codes: Ints
    numbers: Floats | None = None
    doubt: str | None = None

    @property
    def name(self) -> str:
        return self.column.name


def columns_of(model: LoadedModel) -> list[Column]:
    """Every metadata column of the kept text. Call it through `model.opened`."""
    stored = model.opened(StoredText)
    numberings: list[dict[str, int]] = [{} for _ in stored.columns]
    codes = np.empty((len(stored.columns), len(stored.document_starts) - 1), np.int32)
    for document in range(codes.shape[1] if stored.columns else 0):
        check_cancelled()
        cells = zip(numberings, stored.metadata(document).values(), strict=True)
        codes[:, document] = [seen.setdefault(cell.strip(), len(seen)) for seen, cell in cells]
    return list(map(Column, stored.columns, map(list, numberings), codes))


def key_column(model: LoadedModel) -> Column | None:
    """The first column that tells every document apart, as an id or a title does."""
    distinct = (c for c in model.opened(columns_of) if len(c.values) == len(c.codes))
    # Measurements differ too, but name nothing.
    return next((c for c in distinct if not _last_number(c) % 1), None)


def _last_number(column: Column) -> float:
    return number(column.values[-1], decimal_mark(column.values) or POINT) or 0


def without_factor(model: LoadedModel, name: str) -> str:
    """The column's name in `factor(NAME)`, or else `name` itself."""
    wrapped = FACTOR.fullmatch(name)
    return wrapped[1] if wrapped and name not in model.opened(StoredText).columns else name


def named_column(model: LoadedModel, name: str, param: str) -> Column:
    columns = model.opened(columns_of)
    if not columns:
        raise MissingPart(
            f"The model {model.name!r} has no metadata to group its documents by. Train it with "
            "`keep_text=True`, and `metadata=...` or `metadata_table=...`.",
            param,
        )
    exact = [column for column in columns if column.name == name]
    if found := exact or [c for c in columns if column_key(c.name) == column_key(name)]:
        return found[0]
    raise InvalidRequest(
        f"The model {model.name!r} has no column {name!r}. Its columns are: "
        f"{list_columns([column.name for column in columns])}.",
        param,
    )


def read_covariates(
    columns: Sequence[Column], period: int | None, factors: Collection[str] = ()
) -> list[Covariate]:
    """The columns as numbers where they hold numbers or dates, and otherwise as categories.

    `period` turns the columns of dates into periods of that many years. If there are none, it
    bands the columns of whole numbers, such as ages. Those named in `factors` are categories.
    """
    read = {column.name: categories(column) for column in columns if column.name in factors}
    if period is not None:
        check_at_least("period", period, 1)
        banded = [c for c in columns if c.name not in factors] or columns
        for column in _dated(list(map(_without_grouping, banded))):
            labels = [period_of(value, period, column.name) for value in column.values]
            read[column.name] = categories(column, labels)
    return [read.get(column.name) or _numbers_or_categories(column) for column in columns]


def reading_warnings(covariates: Sequence[Covariate]) -> Iterator[str]:
    """Warn of a column that may have been meant otherwise than it was read."""
    for covariate in covariates:
        name, levels = covariate.name, covariate.levels
        if covariate.doubt:
            yield covariate.doubt
        elif covariate.numbers is None:
            if len(levels) > FEW_NUMBERS and _holds_bare_dates(covariate):
                yield f"Each of {len(levels):,} dates in {name} is a category. Try `period`."
        elif 2 < len(levels) <= FEW_NUMBERS and _holds_whole_numbers(covariate.column):
            yield (
                f"{name} is read as a quantity ({abridged(levels, 3)}). If those are codes for "
                f"categories, give 'factor({name})'."
            )


def categories(column: Column, labels: Sequence[str] | None = None) -> Covariate:
    """A column as categories, by its values or by a label for each. Letter case is ignored."""
    labels = column.values if labels is None else labels
    spellings = {label.casefold(): label for label in reversed(labels) if label}
    # Where `NA` is one of only two values, it must be a group: North America, say.
    if len(spellings.keys() - MISSING_MARKS) > 1:
        spellings = {key: label for key, label in spellings.items() if key not in MISSING_MARKS}
    keys = sorted(spellings, key=natural_order)
    places = {key: place for place, key in enumerate(keys)}
    codes = np.array([places.get(label.casefold(), MISSING) for label in labels])
    return Covariate(column, [spellings[key] for key in keys], codes[column.codes])


def _numbers_or_categories(column: Column) -> Covariate:
    dates = read_dates(column.values, column.name, least=FEW_NUMBERS + 1)
    if dates and _are_enough(dates, column):
        read = Numbers([day.toordinal() / DAYS_A_YEAR if day else None for day in dates])
    elif not dates and _are_enough([number(cell) for cell in bare_numbers(column.values)], column):
        read = read_numbers(column.values, column.name)
    else:
        return categories(column)
    numbers = np.array(read.values, float)
    is_number = np.isfinite(numbers)
    distinct = np.unique(numbers[is_number])
    codes = np.where(is_number, distinct.searchsorted(numbers), MISSING)
    levels = [
        date.fromordinal(round(value * DAYS_A_YEAR)).isoformat() if dates else f"{value:.12g}"
        for value in distinct.tolist()
    ]
    return Covariate(column, levels, codes[column.codes], distinct, read.doubt)


def _are_enough(read: Sequence[object], column: Column) -> bool:
    """Whether so many values were read that the column is numeric, and the others are missing."""
    count, filled = sum(value is not None for value in read), len(_filled(column))
    return count > 0 and (count >= filled or (count > FEW_NUMBERS and 2 * count > filled))


def _without_grouping(column: Column) -> Column:
    """The column with 1,523 as 1523, if it holds whole numbers."""
    bare = bare_numbers(column.values)
    mark = decimal_mark(bare)
    numbers = [number(value, mark) if mark else None for value in bare]
    if any(found % 1 or found < 0 for found in numbers if found):
        return column
    cells = zip(column.values, numbers, strict=True)
    return replace(column, values=[cell if n is None else f"{n:.0f}" for cell, n in cells])


def _dated(columns: Sequence[Column]) -> list[Column]:
    """The columns that a period is for."""
    for fits in (_surely_holds_years, lambda c: holds_years(c.values), _holds_whole_numbers):
        if found := list(filter(fits, columns)):
            return found
    names = " or ".join(column.name for column in columns)
    raise InvalidRequest(f"period is for years or dates, and there are none in {names}.", "period")


def _surely_holds_years(column: Column) -> bool:
    """Whether a column has years, and not counts or prices that often look like them."""
    numbers = [int(value) for value in column.values if value.isdecimal() and len(value) < 8]
    too_late = sum(found > LATEST_YEAR for found in numbers)
    return holds_years(column.values) and too_late <= 1  # One may stand for "unknown".


def _holds_bare_dates(covariate: Covariate) -> bool:
    """Whether the levels are the column's own dates, and neither periods nor plain years."""
    first = covariate.levels[0]
    own = first in covariate.column.values and not first.isdecimal()
    return own and holds_years(covariate.levels)


def _filled(column: Column) -> list[str]:
    return [value for value in column.values if value and value.casefold() not in MISSING_MARKS]


def _holds_whole_numbers(column: Column) -> bool:
    return bool(filled := _filled(column)) and all(map(str.isdecimal, filled))
