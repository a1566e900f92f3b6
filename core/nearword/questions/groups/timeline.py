"""A column of years or dates as points in time, and as periods."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nearword.files.periods import read_dates
from nearword.questions.groups.covariates import (
    MISSING,
    Covariate,
    Periods,
    surely_holds_years,
)
from nearword.runtime.arrays import Ints, Mask
from nearword.runtime.errors import InvalidFile

MONTHS = 12
# Dates that span fewer years are told apart by month.
MIN_YEARS = 10
# Unless the user gives periods, they have the first of these lengths that makes few enough.
PERIOD_LENGTHS, MAX_PERIODS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500), 6


@dataclass(frozen=True)
class Timeline:
    """Each document's time or MISSING, in units of which a year has `per_year`, and its period."""

    times: Ints
    per_year: int
    periods: Covariate

    @classmethod
    def of(cls, covariate: Covariate, selected: Mask) -> "Timeline | None":
        """The timeline of a covariate, if it holds years or dates."""
        column = covariate.column
        if covariate.parts or not surely_holds_years(column):
            return None
        times = np.array([years[0] if years else MISSING for years in column.years()])
        used = times[column.codes[selected & (covariate.codes != MISSING)]]
        if not (used != MISSING).any():
            return None
        span, per_year, periods = int(np.ptp(used[used != MISSING])), 1, covariate
        # Dates that cannot be read in full still have their years.
        with suppress(InvalidFile):
            if span < MIN_YEARS and (days := read_dates(column.values, column.name)):
                months = [day.year * MONTHS + day.month - 1 if day else MISSING for day in days]
                times, per_year = np.array(months), MONTHS
        if covariate.numbers is not None:
            length = next((n for n in PERIOD_LENGTHS if span < n * MAX_PERIODS), span)
            periods = Periods(length).of(column, selected, strict=False)
        return cls(times[column.codes], per_year, periods)

    def year(self, time: int) -> float:
        return time if self.per_year == 1 else round(time / self.per_year, 3)

    def label(self, time: int) -> str:
        return str(time) if self.per_year == 1 else f"{time // MONTHS}-{time % MONTHS + 1:02}"
