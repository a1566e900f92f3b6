"""A study's design: the covariates and clusters of a word's uses, and what they cannot answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from nearword.files.columns import column_key
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.covariates import (
    MISSING,
    Column,
    Covariate,
    Periods,
    categories,
    interaction,
    key_column,
    named_column,
    read_covariates,
    unmarked,
)
from nearword.questions.groups.options import AUTO, DOCUMENT, NO_CLUSTER, StudyOptions, as_list
from nearword.questions.groups.selection import selected_documents
from nearword.questions.groups.timeline import Timeline
from nearword.questions.groups.units import FILE, Unit, find_unit
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest, TooLarge, abridged
from nearword.stats.cluster_tests import ClusterTest, cluster_test
from nearword.stats.regression import Sample, basis

SIGNIFICANCE = 0.05
MAX_COEFFICIENTS = 100
MAX_NAMED = 100
MAX_DOMINATED = 3


@dataclass(frozen=True)
class Dropped:
    """The uses left out because their documents have no value in `column`.

    `count` is how many documents those are. `documents` numbers the first 100, from 0 in the order
    of reading, and `values` is what they hold instead. `names` calls the same documents by a column
    of unique IDs, or else by number.
    """

    column: str
    uses: int
    count: int
    documents: list[int]
    values: list[str]
    names: list[str]


class Regressor(NamedTuple):
    """A column of the design matrix: a number, one `level` against `reference`, or a product."""

    covariate: Covariate
    level: int | None = None
    reference: int | None = None
    factors: tuple["Regressor", ...] = ()

    @property
    def name(self) -> str:
        if self.factors:
            return ":".join(factor.name for factor in self.factors)
        name = self.covariate.name
        return name if self.level is None else f"{name}_{self.covariate.levels[self.level]}"

    def values(self, documents: Ints) -> Floats:
        """The term in each document. Numbers are centred, so that years are not near collinear."""
        if self.factors:
            return np.prod([factor.values(documents) for factor in self.factors], axis=0)
        codes, numbers = self.covariate.codes[documents], self.covariate.numbers
        return (codes == self.level) * 1.0 if numbers is None else numbers[codes] - numbers.mean()


@dataclass(frozen=True)
class Design:
    """The covariates of a question, and its unit: `document`, `none` or the column `units`.

    A unit that the user left open is `found`. `key` is a column that names the documents, and only
    the `selected` ones take part. The question is about the covariate at `tested_at`.
    """

    covariates: list[Covariate]
    cluster: str
    units: Covariate | None
    key: Column | None = None
    selected: Mask | None = None
    found: Unit | None = None
    tested_at: int = 0

    @classmethod
    def read(
        cls,
        model: LoadedModel,
        on: str | Sequence[str],
        options: StudyOptions,
        param: str,
    ) -> "Design":
        selected, cluster = selected_documents(model, options), options.cluster or NO_CLUSTER
        covariates, tested_at = _covariates(model, as_list(on), options, selected, param)
        design = cls(
            covariates, cluster.lower(), None, key_column(model), selected, None, tested_at
        )
        if design.cluster == AUTO:
            found = find_unit(model, [c for c in covariates if not c.parts], design.usable)
            return replace(design, cluster=found.name, found=found)
        if design.cluster in (DOCUMENT, NO_CLUSTER):
            return design
        units = categories(named_column(model, cluster, "cluster"))
        return replace(design, cluster=units.name, units=units)

    @property
    def tested(self) -> Covariate:
        return self.covariates[self.tested_at]

    @property
    def controls(self) -> list[Covariate]:
        return [covariate for covariate in self.covariates if covariate is not self.tested]

    @cached_property
    def usable(self) -> Mask:
        """Which documents are selected, and have every value that the design needs."""
        known = np.all([column.codes != MISSING for column in self._needed()], axis=0)
        return known if self.selected is None else known & self.selected

    @cached_property
    def timeline(self) -> Timeline | None:
        return Timeline.of(self.tested, self.usable)

    def summary(self) -> str:
        """A sentence that names the controls and the unit."""
        unit = "each use" if self.cluster == NO_CLUSTER else self.cluster
        reason = f", {self.found.reason}" if self.found and self.found.reason else ""
        controls = " and ".join(covariate.name for covariate in self.controls)
        given = f" It controls for {controls}." if controls else ""
        return f"The test's independent unit is {unit}{reason}.{given}"

    def dropped(self, documents: Ints) -> list[Dropped]:
        """The uses, given by their documents, that lack a value."""
        found = []
        for needed in self._needed():
            lacking = needed.codes[documents] == MISSING
            if len(distinct := np.unique(documents[lacking])):
                codes = np.unique(needed.column.codes[distinct])[:MAX_NAMED]
                values = [needed.column.values[code] for code in codes]
                count = int(lacking.sum())
                named = distinct[:MAX_NAMED].tolist()
                names = list(map(self._document_name, named))
                found.append(Dropped(needed.name, count, len(distinct), named, values, names))
        return found

    def clusters(self, documents: Ints, places: Ints) -> Ints:
        """A number for each use's cluster."""
        if self.found:
            return self.found.clusters[documents]
        if self.units:
            return self.units.codes[documents]
        return documents if self.cluster == DOCUMENT else places

    def terms(self, documents: Ints) -> list[Regressor]:
        """The design matrix's columns after the intercept, for the levels that occur."""
        terms: list[Regressor] = []
        for covariate in self.covariates:
            levels = np.unique(covariate.codes[documents]).tolist()
            if covariate.parts:
                own = [[term for term in terms if term.covariate is p] for p in covariate.parts]
                pairs = islice(product(*own), MAX_COEFFICIENTS + 1)
                terms += [Regressor(covariate, factors=pair) for pair in pairs]
            elif covariate.numbers is None:
                first = covariate.reference if covariate.reference in levels else levels[0]
                terms += [Regressor(covariate, level, first) for level in levels if level != first]
            elif levels[1:]:
                terms.append(Regressor(covariate))
        if len(terms) > MAX_COEFFICIENTS:
            widest = max(self._needed(), key=lambda c: len(c.levels) * (c.numbers is None))
            raise TooLarge(
                f"That makes {len(terms):,} coefficients; the limit is {MAX_COEFFICIENTS}. "
                f"{widest.name} has {len(widest.levels):,} values ({abridged(widest.levels, 3)}). "
                "Use a coarser column, or group dates with `period`.",
                "on",
                limit=MAX_COEFFICIENTS,
                value=len(terms),
            )
        return terms

    def sample(
        self, terms: list[Regressor], documents: Ints, places: Ints, vectors: Floats
    ) -> Sample:
        """Complete uses as a regression's data."""
        return self.cells(terms, documents, places, vectors)[0]

    def cells(
        self, terms: list[Regressor], documents: Ints, places: Ints, vectors: Floats, *keys: Ints
    ) -> tuple[Sample, Ints]:
        """A sample whose cells are also split by `keys`, and a document of each cell."""
        clusters = self.clusters(documents, places)
        codes = [covariate.codes[documents] for covariate in self.covariates]
        firsts, sizes, means = cell_means([clusters, *codes, *keys], vectors)
        numbered = np.unique(clusters[firsts], return_inverse=True)[1]
        matrix = design_matrix(terms, documents[firsts])
        return Sample(means, matrix, sizes, numbered), documents[firsts]

    def check_identified(self, terms: list[Regressor], documents: Ints, subject: str) -> None:
        """Refuse a covariate that never varies, or that others determine."""
        for covariate in self.covariates:
            if not columns_for(covariate, terms) and not covariate.parts:
                level = covariate.levels[covariate.codes[documents[0]]]
                remedy = "Choose another column, or a commoner word."
                if len(covariate.levels) == 1 and (covariate.codes == MISSING).any():
                    remedy = "Empty cells are left out: to make them a group, give them a value."
                raise InvalidRequest(
                    f"{covariate.name} is {level!r} for all {subject}, so there is nothing to "
                    f"compare. {remedy}",
                    "on",
                )
        matrix = design_matrix(terms, np.unique(documents))
        if (rank := basis(matrix).shape[1]) < matrix.shape[1]:
            involved = []
            for covariate in self.covariates:
                own = columns_for(covariate, terms)
                if basis(np.delete(matrix, own, axis=1)).shape[1] + len(own) > rank:
                    involved.append(covariate.name)
            raise InvalidRequest(
                f"{' and '.join(involved)} are collinear in {subject}: one follows from the rest, "
                "so their effects cannot be told apart. Leave one out, or make it the `cluster`.",
                "on",
            )

    def unit_warnings(self, model: LoadedModel) -> Iterator[str]:
        """Warn where the clusters that the user chose are probably not independent."""
        if self.cluster == NO_CLUSTER:
            yield (
                "Each use counts as independent. Uses in one document are not, so p-values are "
                "too small and intervals too narrow, unless a document has only one."
            )
        elif self.cluster == DOCUMENT and not self.found:
            unit = find_unit(model, self._needed(), self.usable)
            if unit.reason:
                yield (
                    f"Each document counts as independent, so p-values may be too small. Without "
                    f"`cluster`, the unit is {unit.name}, {unit.reason}."
                )

    def dominance_warnings(self, covariate: Covariate, documents: Ints) -> Iterator[str]:
        """Warn of the groups in which one cluster has most of the uses."""
        quantity = covariate.numbers is not None and covariate.levels[2:]
        if self.cluster == NO_CLUSTER or quantity or covariate.parts:
            return
        clusters = self.clusters(documents, documents)
        levels, dominated = covariate.codes[documents], []
        for level in np.unique(levels):
            found, counts = np.unique(clusters[levels == level], return_counts=True)
            if 2 * counts.max() > counts.sum():
                dominated.append((covariate.levels[level], found[counts.argmax()], counts))
        for group, top, counts in dominated[:MAX_DOMINATED]:
            yield (
                f"One cluster, {self._cluster_name(top)}, holds most of the uses where "
                f"{covariate.name} is {group}: {counts.max():,} of {counts.sum():,}. "
                "It may not speak for the group."
            )
        if others := [group for group, *_ in dominated[MAX_DOMINATED:]]:
            yield (
                f"One cluster also holds most of the uses where {covariate.name} is "
                f"{abridged(others, 5)}. Use a coarser column, or a longer `period`."
            )

    def _cluster_name(self, cluster: int) -> str:
        if self.found and (column := self.found.column):
            return f"{column.name} {column.values[column.codes[cluster]]}"
        if self.units is None:
            return "the file of " * (self.cluster == FILE) + self._document_name(cluster)
        return f"{self.cluster} {self.units.levels[cluster]}"

    def _document_name(self, document: int) -> str:
        value = self.key and self.key.values[self.key.codes[document]]
        return f"{self.key.name} {value}" if self.key and value else f"document {document}"

    def _needed(self) -> list[Covariate]:
        columns = [covariate for covariate in self.covariates if not covariate.parts]
        if self.units is None or any(self.units.name == column.name for column in columns):
            return columns
        return [*columns, self.units]


def _covariates(
    model: LoadedModel, on: list[str], options: StudyOptions, selected: Mask, param: str
) -> tuple[list[Covariate], int]:
    """The covariates that `on` names, interactions last, and the place of the one asked first."""
    as_codes: dict[str, bool | None] = {}
    columns, asked = {}, []
    for term in on:
        names = [term] if term in model.opened(StoredText).columns else term.split("*")
        if len(names) > (2 if param == "on" else 1):
            raise InvalidRequest(f"{term!r} joins too many columns for `{param}`.", param)
        own = []
        for name, marked in (unmarked(model, name.strip()) for name in names):
            column = named_column(model, name, param)
            columns[column.name] = column.without_times()
            as_codes[column.name] = as_codes.get(column.name) if marked is None else marked
            own.append(column.name)
        asked.append(tuple(dict.fromkeys(own)))
    read = read_covariates(list(columns.values()), _periods(options), as_codes, selected)
    named = {covariate.name: covariate.within(selected) for covariate in read}
    for reference in as_list(options.reference):
        covariate = _with_reference(list(named.values()), reference)
        named[covariate.name] = covariate
    for pair in (pair for pair in asked if pair[1:]):
        named[":".join(pair)] = interaction(named[pair[0]], named[pair[1]])
    return list(named.values()), list(named).index(":".join(asked[0]))


def _periods(options: StudyOptions) -> Periods | None:
    years = [year.strip() for given in as_list(options.breaks) for year in given.split(",")]
    if not all(year.isdecimal() and len(year) < 8 for year in years):
        raise InvalidRequest("Give `breaks` as whole years, such as 1865,1945.", "breaks")
    breaks = sorted(set(map(int, years)))
    return Periods(options.period, breaks) if options.period or breaks else None


def _with_reference(covariates: list[Covariate], reference: str) -> Covariate:
    """The first covariate that has the group `reference`, which may name its column."""
    name, _, value = reference.partition("=")
    grouped = [covariate for covariate in covariates if covariate.numbers is None]
    for covariate in grouped:
        wanted = value if column_key(name) == column_key(covariate.name) and value else reference
        for level, label in enumerate(covariate.levels):
            if label.casefold() == wanted.strip().casefold():
                return replace(covariate, reference=level)
    known = "; ".join(f"{c.name} has {abridged(c.levels, 8)}" for c in grouped)
    raise InvalidRequest(
        f"`reference` is {reference!r}, which is no group: {known or 'every column is a number'}.",
        "reference",
    )


def covariate_test(covariate: Covariate, sample: Sample, columns: Sequence[int]) -> ClusterTest:
    """The test of some of a covariate's columns in the design matrix."""
    return cluster_test(sample, columns, product=bool(covariate.parts))


def can_reject(smallest_p: float) -> bool:
    """Whether a test's smallest possible p-value, less rounding error, is significant."""
    return round(smallest_p, 9) < SIGNIFICANCE


def columns_for(covariate: Covariate, terms: Sequence[Regressor]) -> list[int]:
    """A covariate's columns in the design matrix."""
    return [column for column, term in enumerate(terms, 1) if term.covariate is covariate]


def design_matrix(terms: Sequence[Regressor], documents: Ints) -> Floats:
    """A row for each document: the intercept, then each term."""
    return np.column_stack([np.ones(len(documents)), *(term.values(documents) for term in terms)])


def cell_means(keys: Sequence[Ints], vectors: Floats) -> tuple[Ints, Ints, Floats]:
    """For each combination of `keys`, in sorted order: one member, its size and its mean vector."""
    from scipy.sparse import csr_array

    order = np.lexsort(keys[::-1])
    starts = np.flatnonzero(np.any([np.diff(key[order], prepend=-1) for key in keys], axis=0))
    edges = np.append(starts, len(order))
    sizes = np.diff(edges)
    shares = csr_array((np.repeat(1 / sizes, sizes), order, edges), (len(sizes), len(order)))
    return order[starts], sizes, shares @ vectors


def dropped_warnings(dropped: Sequence[Dropped]) -> Iterator[str]:
    for found in dropped:
        values = [value for value in found.values if value]
        yield (
            f"Left out for a missing {found.column}"
            + (f" ({abridged(values, 3)})" if values else "")
            + f", {found.uses:,} uses in {found.count:,} documents: {abridged(found.names[:5])}"
            + (" and so on." if found.count > 5 else ".")
        )
