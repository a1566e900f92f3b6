"""Documents' metadata columns, read as categories, numbers, periods or clusters."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from nearword.files.columns import column_key, list_columns
from nearword.files.numbers import (
    POINT,
    WHOLE,
    Numbers,
    bare_numbers,
    decimal_mark,
    number,
    read_numbers,
)
from nearword.files.periods import TIME, YEARS, holds_years, natural_order, period_of, read_dates
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidFile, InvalidRequest, MissingPart, abridged

MISSING = -1
# How R, pandas, Stata, Excel and databases write a missing value.
MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "."})
# With more distinct numbers than this, a column's few words, such as `unknown`, are not categories.
FEW_NUMBERS = 10
# Numbered from 0 or 1, as regions are, codes may be this many.
MAX_CODES = 20
# A few whole numbers that all lie in here are taken for ages or the like, and not for codes.
QUANTITIES = range(11, 100)
# R's way to say that a column's numbers are codes, patsy's, and the opposite.
MARKED = re.compile(r"(factor|C|number|numeric)\((.+)\)")
# This many of a column's values show what kind it is, where it may have a million.
SAMPLED_VALUES = 100
LATEST_YEAR = 2100
DAYS_A_YEAR = 365.2425


@dataclass(frozen=True)
class Column:
    """A metadata column: its distinct `values`, and for each document an index into them."""

    name: str
    values: list[str]
    codes: Ints

    def without_times(self) -> "Column":
        """The column without its dates' times of day, which may make every value distinct."""
        sampled = self.values[:SAMPLED_VALUES]
        if not (any(map(TIME.search, sampled)) and holds_years(sampled)):
            return self
        days: dict[str, int] = {}
        own = [days.setdefault(TIME.sub("", value).strip(), len(days)) for value in self.values]
        return Column(self.name, list(days), np.array(own)[self.codes])

    def years(self) -> list[list[int]]:
        """The years that each value names: one for a date, two for 1853-1855, or none."""
        found = (filter(None, (year.findall(value) for year in YEARS)) for value in self.values)
        return [list(map(int, next(years, []))) for years in found]


@dataclass(frozen=True)
class Covariate:
    """A column as sorted `levels`. `codes` gives each document's, or MISSING.

    If it is numeric, `numbers` holds each level's value, and `doubt` says if their unit is a guess.
    The others are compared with the level `reference`. An interaction is the product of `parts`.
    """

    column: Column
    levels: list[str]
    codes: Ints
    numbers: Floats | None = None
    doubt: str | None = None
    reference: int | None = None
    parts: tuple["Covariate", ...] = ()

    @property
    def name(self) -> str:
        return self.column.name

    def within(self, selected: Mask) -> "Covariate":
        """The covariate with only the levels that the selected documents have."""
        if selected.all():
            return self
        kept = np.setdiff1d(self.codes[selected], [MISSING])
        places = np.full(len(self.levels) + 1, MISSING)
        places[kept] = np.arange(len(kept))
        numbers = None if self.numbers is None else self.numbers[kept]
        levels = [self.levels[level] for level in kept]
        return replace(self, levels=levels, codes=places[self.codes], numbers=numbers)


@dataclass(frozen=True)
class Periods:
    """Periods of one `length` in years, or else those that start at each of `breaks`."""

    length: int | None
    breaks: Sequence[int] = ()

    def of(self, column: Column, selected: Mask | None, *, strict: bool = True) -> Covariate:
        """A column as periods, labelled within the years of the selected documents.

        Unless `strict`, a value that is no date is missing.
        """
        years = column.years()
        present = np.unique(column.codes if selected is None else column.codes[selected])
        seen = [year for code in present for year in years[code]] or [0]
        first, last, labels = min(seen), max(seen), [""] * len(years)
        if outside := [year for year in self.breaks if not first < year <= last]:
            raise InvalidRequest(
                f"{column.name} runs from {first} to {last}, so `breaks` cannot start a period in "
                f"{outside[0]}.",
                "breaks",
            )
        edges = [first, *self.breaks, last + 1]
        for code in present:
            value, own = column.values[code], years[code]
            if strict:  # This refuses what is no date, and what lies in two periods.
                period_of(value, self.length or 10**4, column.name)
            if own and self.length:
                start = own[0] // self.length * self.length
                stop = start + self.length
            elif own:
                start, stop = edges[bisect_right(edges, own[0]) - 1 :][:2]
            else:
                continue
            start, end = max(start, first), min(stop - 1, last)
            labels[code] = str(start) if start == end else f"{start}-{end}"
        return categories(column, labels)


def columns_of(model: LoadedModel) -> list[Column]:
    """Every metadata column of the kept text. Call it through `model.opened`."""
    return [Column(name, *read) for name, read in model.opened(StoredText).read_columns().items()]


def key_column(model: LoadedModel) -> Column | None:
    """The first column that tells every document apart, as an id or a title does."""
    distinct = (c for c in model.opened(columns_of) if len(c.values) == len(c.codes))
    # Measurements differ too, but name nothing.
    return next((c for c in distinct if not _last_number(c) % 1), None)


def _last_number(column: Column) -> float:
    return number(column.values[-1], decimal_mark(column.values[-SAMPLED_VALUES:]) or POINT) or 0


def unmarked(model: LoadedModel, name: str) -> tuple[str, bool | None]:
    """The column's name in `factor(NAME)` or `number(NAME)`, and whether it is marked as codes."""
    marked = MARKED.fullmatch(name)
    if not marked or name in model.opened(StoredText).columns:
        return name, None
    return marked[2], marked[1] in ("factor", "C")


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
    columns: Sequence[Column],
    periods: Periods | None,
    as_codes: Mapping[str, bool | None] = {},
    selected: Mask | None = None,
) -> list[Covariate]:
    """The columns as numbers where they hold quantities or dates, and otherwise as categories.

    `periods` are for the columns of dates. If there are none, they band the columns of whole
    numbers, such as ages. `as_codes` says of some columns whether their numbers are codes.
    """
    read = {column.name: categories(column) for column in columns if as_codes.get(column.name)}
    if periods is not None:
        banded = [c for c in columns if as_codes.get(c.name) is None] or columns
        for column in _dated(list(map(_without_grouping, banded)), periods):
            read[column.name] = periods.of(column, selected)
    for column in columns:
        if column.name not in read:
            read[column.name] = _by_its_values(column, marked=as_codes.get(column.name) is False)
    return [read[column.name] for column in columns]


def reading_warnings(covariates: Sequence[Covariate]) -> Iterator[str]:
    """Warn of a column that may have been meant otherwise than it was read."""
    for covariate in covariates:
        name, levels = covariate.name, covariate.levels
        if covariate.doubt:
            yield covariate.doubt
        elif covariate.numbers is None and levels[FEW_NUMBERS:] and _holds_bare_dates(covariate):
            yield f"Each of {len(levels):,} dates in {name} is a category. Try `period`."


def interaction(first: Covariate, second: Covariate) -> Covariate:
    """The product of two covariates. Its levels are their combinations, and have no names."""
    pairs = first.codes.astype(np.int64) * (len(second.levels) + 1) + second.codes
    distinct, codes = np.unique(pairs, return_inverse=True)
    column = Column(f"{first.name}:{second.name}", [""] * len(distinct), codes)
    return Covariate(column, column.values, codes, parts=(first, second))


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


def _by_its_values(column: Column, marked: bool) -> Covariate:
    """A column as what its values look like, or as numbers if it is `marked` so."""
    read, name = _numbers_or_categories(column), column.name
    if marked and read.numbers is None:
        values = abridged(read.levels, 3)
        raise InvalidRequest(f"{name} holds {values}, which are not numbers.", "on")
    if marked or read.numbers is None or not 1 < len(read.levels) <= MAX_CODES:
        return read
    if not all(map(WHOLE.fullmatch, _filled(column))) or surely_holds_years(column):
        return read
    numbers, shown = read.numbers.astype(int).tolist(), abridged(read.levels, 3)
    few = len(numbers) <= FEW_NUMBERS
    # The last two may be codes for no answer, such as 98 and 99.
    counted = numbers[0] <= 1 and numbers[max(len(numbers) - 3, 0)] <= len(numbers)
    repeated = len(column.codes) >= 2 * len(numbers)
    if repeated and (counted or (few and not all(n in QUANTITIES for n in numbers))):
        doubt = f"{name} is read as codes ({shown}). If it is a quantity, give 'number({name})'."
        return replace(categories(column), doubt=doubt if numbers[2:] else None)
    doubt = f"{name} is read as a quantity ({shown}). If those are codes, give 'factor({name})'."
    return replace(read, doubt=doubt) if few and numbers[2:] else read


def _numbers_or_categories(column: Column) -> Covariate:
    try:
        dates = read_dates(column.values, column.name, least=FEW_NUMBERS + 1)
    except InvalidFile:
        years = [float(found[0]) if found else None for found in column.years()]
        if len(set(years) - {None}) <= FEW_NUMBERS:
            raise
        # Over so many years, the order of day and month hardly matters.
        doubt = f"Only the years of {column.name} are used, as its days and months are unclear."
        return _numeric(column, Numbers(years, doubt), dates=False)
    if dates and _are_enough(dates, column):
        read = Numbers([day.toordinal() / DAYS_A_YEAR if day else None for day in dates])
    elif not dates and _are_enough([number(cell) for cell in bare_numbers(column.values)], column):
        read = read_numbers(column.values, column.name)
    else:
        return categories(column)
    return _numeric(column, read, bool(dates))


def _numeric(column: Column, read: Numbers, dates: bool) -> Covariate:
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


def _dated(columns: Sequence[Column], periods: Periods) -> list[Column]:
    """The columns that a period is for."""
    for fits in (surely_holds_years, lambda c: holds_years(c.values), _holds_whole_numbers):
        if found := list(filter(fits, columns)):
            return found
    names = " or ".join(column.name for column in columns)
    param = "period" if periods.length else "breaks"
    raise InvalidRequest(f"`{param}` is for years or dates, and there are none in {names}.", param)


def surely_holds_years(column: Column) -> bool:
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
