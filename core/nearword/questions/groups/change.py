"""How much a word's use changes, how that ranks among its control words, and when it changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.controls import (
    CONTROL_USES,
    Frequencies,
    percentile_among,
    rounded_count,
)
from nearword.questions.groups.covariates import MISSING
from nearword.questions.groups.design import (
    Design,
    Regressor,
    can_reject,
    columns_for,
    design_matrix,
)
from nearword.questions.groups.embedding import UseEmbedder, Uses
from nearword.questions.groups.uses import Target
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import TooLarge
from nearword.stats.change import BreakSearch, change_size
from nearword.stats.cluster_tests import sequential_p_value
from nearword.stats.intervals import LEVEL, Interval
from nearword.stats.regression import Fit

CONTROLS = 100
# A transformer reads a thousand times more slowly.
ENCODED_CONTROLS, ENCODED_CONTROL_USES = 20, 100


@dataclass(frozen=True)
class Break:
    """The likeliest first year of a word's new use, with a 95% interval.

    Where dates span few years it is a month: `at` names it, `between` names the interval, and
    `year` has a fraction. `p_value` tests for no change at any time, allowing for the search. A
    gradual change also has a break.
    """

    at: str
    between: str
    year: float
    interval: Interval
    p_value: float


@dataclass(frozen=True)
class PeriodChange:
    """The `change` from one period to the next. It is null if either has under two clusters."""

    earlier: str
    later: str
    change: float | None


class Dated:
    """Gives a dataclass a last field, `break`. That is a keyword, so it is also `break_`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__annotations__["break"] = Break | None
        setattr(cls, "break", field(default=None, init=False, repr=False, compare=False))

    @property
    def break_(self) -> Break | None:
        return getattr(self, "break")

    def dated(self, found: Break | None) -> Self:
        vars(self)["break"] = found
        return self


class ChangeMeter:
    """Measures words' changes under one design."""

    def __init__(self, model: LoadedModel, design: Design, embedder: UseEmbedder) -> None:
        self._model, self._design, self._embedder = model, design, embedder
        # By row. A caller that measures every word adds theirs.
        self.changes: dict[int, float | None] = {}

    @cached_property
    def frequencies(self) -> Frequencies:
        return Frequencies(self._model, self._design.usable)

    def change(self, uses: Uses) -> float | None:
        """The size of a word's change, or None unless its uses are in two groups."""
        design = self._design
        terms = design.terms(uses.documents) if len(uses.places) else []
        if not (tested := columns_for(design.tested, terms)):
            return None
        directions = self._embedder.directions(uses)
        sample, documents = design.cells(terms, uses.documents, uses.places, directions)
        if self._drift:
            drift = design_matrix(self._drift[0], documents) @ self._drift[1]
            sample = replace(sample, outcomes=sample.outcomes - drift)
        return change_size(sample, tested, design.tested.codes[documents])

    @cached_property
    def _drift(self) -> tuple[list[Regressor], Floats] | None:
        """The design's terms, and how all contexts move with them, whatever word they surround."""
        if self._embedder.encoder:  # Its vectors are mostly of the word itself.
            return None
        documents, directions = self._embedder.background(self._design.usable)
        try:
            terms = self._design.terms(documents)
        except TooLarge:  # A rare word may be in few enough of very many groups.
            return None
        sample = self._design.sample(terms, documents, np.arange(len(documents)), directions)
        return terms, Fit(sample).coefficients

    def percentile(self, change: float | None, count: int, own: Sequence[int]) -> float | None:
        """Where a change stands among those of words as common, other than the rows `own`."""
        rows, limit = self.frequencies.like(count, CONTROLS, own), CONTROL_USES
        if self._embedder.encoder:
            rows = self.frequencies.like(rounded_count(count), ENCODED_CONTROLS, own)
            limit = ENCODED_CONTROL_USES
        if new := [row for row in rows if row not in self.changes]:
            embedder = self._embedder.for_rows(new, self._design.usable, limit)
            for row in new:
                target = Target.of_row(self._model.space, row)
                self.changes[row] = self.change(embedder.read(target, self._design.usable, limit))
        controls = [found for row in rows if (found := self.changes[row]) is not None]
        return None if change is None else percentile_among(change, controls)

    def steps(self, uses: Uses) -> Iterator[PeriodChange]:
        """The change between each two adjacent periods that use the word."""
        if (timeline := self._design.timeline) is None:
            return
        periods = timeline.periods
        design = replace(self._design, covariates=[periods, *self._design.controls], tested_at=0)
        codes, clusters = (
            periods.codes[uses.documents],
            design.clusters(uses.documents, uses.places),
        )
        meter = ChangeMeter(self._model, design, self._embedder)
        for pair in pairwise(np.unique(codes[codes != MISSING])):
            enough = all(len(np.unique(clusters[codes == level])) > 1 for level in pair)
            change = meter.change(uses.subset(np.isin(codes, pair))) if enough else None
            yield PeriodChange(periods.levels[pair[0]], periods.levels[pair[1]], change)

    def likeliest_break(self, uses: Uses, draws: int) -> Break | None:
        """The word's break, if the design is of time and its uses could show one."""
        if (timeline := self._design.timeline) is None or not draws:
            return None
        uses = uses.subset(timeline.times[uses.documents] != MISSING)
        design = replace(self._design, covariates=self._design.controls)
        times = timeline.times[uses.documents]
        if len(np.unique(times)) < 3:
            return None
        terms, directions = design.terms(uses.documents), self._embedder.directions(uses)
        sample, documents = design.cells(terms, uses.documents, uses.places, directions, times)
        search = BreakSearch(sample, timeline.times[documents])
        if not can_reject(search.smallest_p):
            return None
        found, p_value = search.locate(), sequential_p_value(search, draws, 0).p_value
        year, low, high = map(timeline.year, found)
        interval = Interval(low, high, LEVEL, len(sample.starts))
        between = f"{timeline.label(found.low)} to {timeline.label(found.high)}"
        return Break(timeline.label(found.time), between, year, interval, p_value)
