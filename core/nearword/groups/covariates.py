"""Documents' metadata columns, read as categories, numbers, periods or clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.files.columns import column_key, list_columns
from nearword.files.periods import holds_years, natural_order, period_of
from nearword.files.rows import number
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest, MissingPart, check_at_least

MISSING = -1
# How R, pandas, Excel and databases write a missing value.
MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "<na>", "nat", "null"})
# With more distinct numbers than this, a column's few words, such as `unknown`, are not categories.
FEW_NUMBERS = 10


@dataclass(frozen=True)
class Column:
    """A metadata column: its distinct `values`, and for each document an index into them."""

    name: str
    values: list[str]
    codes: Ints


@dataclass(frozen=True)
class Covariate:
    """A column as sorted `levels`. `codes` gives each document's, or MISSING.

    If it is numeric, `numbers` holds each level's value.
    """

    column: Column
    levels: list[str]
    codes: Ints
    numbers: Floats | None = None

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


def named_column(model: LoadedModel, name: str, param: str) -> Column:
    columns = model.opened(columns_of)
    if not columns:
        raise MissingPart(
            f"The model {model.name!r} has no metadata to group its documents by. Train it with "
            "`nearword train --keep-text` and --metadata COLUMN or --metadata-table FILE.",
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


def read_covariates(columns: Sequence[Column], period: int | None) -> list[Covariate]:
    """The columns as numbers where they hold numbers, and otherwise as categories.

    `period` turns the columns of dates into periods of that many years. If there are none, it
    bands the columns of whole numbers, such as ages.
    """
    if period is None:
        return list(map(_numbers_or_categories, columns))
    check_at_least("period", period, 1)
    dated = [holds_years(column.values) for column in columns]
    if not any(dated):
        dated = [_holds_whole_numbers(column) for column in columns]
    if not any(dated):
        names = " or ".join(column.name for column in columns)
        raise InvalidRequest(
            f"period is for years or dates, and there are none in {names}.", "period"
        )
    return [
        categories(column, [period_of(value, period, column.name) for value in column.values])
        if has_dates
        else _numbers_or_categories(column)
        for column, has_dates in zip(columns, dated, strict=True)
    ]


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
    numbers = np.array([number(value) for value in column.values], float)
    is_number, filled = np.isfinite(numbers), _filled(column)
    count = np.count_nonzero(is_number)
    if not count or (count < len(filled) and (count <= FEW_NUMBERS or 2 * count <= len(filled))):
        return categories(column)
    distinct = np.unique(numbers[is_number])
    codes = np.where(is_number, distinct.searchsorted(numbers), MISSING)
    return Covariate(column, [f"{value:.12g}" for value in distinct], codes[column.codes], distinct)


def _filled(column: Column) -> list[str]:
    return [value for value in column.values if value and value.casefold() not in MISSING_MARKS]


def _holds_whole_numbers(column: Column) -> bool:
    return bool(filled := _filled(column)) and all(map(str.isdecimal, filled))
