"""A study's design: the covariates and clusters of a word's uses, and what they cannot answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.covariates import (
    MISSING,
    Column,
    Covariate,
    categories,
    columns_of,
    key_column,
    named_column,
    read_covariates,
    without_factor,
)
from nearword.questions.groups.options import DOCUMENT, NO_CLUSTER, StudyOptions
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest, TooLarge, abridged
from nearword.stats.regression import Sample, basis

SIGNIFICANCE = 0.05
MAX_COEFFICIENTS = 100
MAX_NAMED = 100
MAX_DOMINATED = 3
# A column with fewer values is a rival explanation, and not a unit that was sampled.
MIN_UNITS = 6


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
    """A column of the design matrix: a numeric covariate, or one `level` against `reference`."""

    covariate: Covariate
    level: int | None = None
    reference: int | None = None

    @property
    def name(self) -> str:
        name = self.covariate.name
        return name if self.level is None else f"{name}_{self.covariate.levels[self.level]}"

    def values(self, documents: Ints) -> Floats:
        """The term in each document. Numbers are centred, so that years are not near collinear."""
        codes, numbers = self.covariate.codes[documents], self.covariate.numbers
        return (codes == self.level) * 1.0 if numbers is None else numbers[codes] - numbers.mean()


@dataclass(frozen=True)
class Design:
    """The covariates of a question, and its unit: `document`, `none` or the column `units`.

    `key` is a column that names the documents.
    """

    covariates: list[Covariate]
    cluster: str
    units: Covariate | None
    key: Column | None = None

    @classmethod
    def read(
        cls,
        model: LoadedModel,
        on: str | Sequence[str],
        options: StudyOptions,
        param: str,
    ) -> "Design":
        on, cluster = [on] if isinstance(on, str) else on, options.cluster or NO_CLUSTER
        columns, factors = {}, set()
        for asked in on:
            column = named_column(model, name := without_factor(model, asked), param)
            columns[column.name] = column
            if name != asked:
                factors.add(column.name)
        covariates = read_covariates(list(columns.values()), options.period, factors)
        if cluster.lower() in (DOCUMENT, NO_CLUSTER):
            return cls(covariates, cluster.lower(), None, key_column(model))
        units = categories(named_column(model, cluster, "cluster"))
        return cls(covariates, units.name, units, key_column(model))

    def complete(self, documents: Ints) -> Mask:
        """Which uses, given by their documents, have every value that the design needs."""
        return np.all([column.codes[documents] != MISSING for column in self._needed()], axis=0)

    def dropped(self, documents: Ints) -> list[Dropped]:
        """What `complete` leaves out."""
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
        if self.units:
            return self.units.codes[documents]
        return documents if self.cluster == DOCUMENT else places

    def terms(self, documents: Ints) -> list[Regressor]:
        """The design matrix's columns after the intercept, for the levels that occur."""
        terms = []
        for covariate in self.covariates:
            first, *others = np.unique(covariate.codes[documents]).tolist()
            if covariate.numbers is None:
                terms += [Regressor(covariate, level, first) for level in others]
            elif others:
                terms.append(Regressor(covariate))
        if len(terms) > MAX_COEFFICIENTS:
            widest = max(self.covariates, key=lambda c: len(c.levels) * (c.numbers is None))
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
        clusters = self.clusters(documents, places)
        keys = [covariate.codes[documents] for covariate in self.covariates]
        firsts, sizes, means = cell_means([clusters, *keys], vectors)
        numbered = np.unique(clusters[firsts], return_inverse=True)[1]
        return Sample(means, design_matrix(terms, documents[firsts]), sizes, numbered)

    def check_identified(self, terms: list[Regressor], documents: Ints, subject: str) -> None:
        """Refuse a covariate that never varies, or that others determine."""
        for covariate in self.covariates:
            if not columns_for(covariate, terms):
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

    def unit_warnings(self, model: LoadedModel, documents: Ints) -> Iterator[str]:
        """Warn where the clusters are probably not independent of each other."""
        if self.cluster == NO_CLUSTER:
            yield (
                "Each use counts as independent. Uses in one document are not, so p-values are "
                "too small and intervals too narrow, unless a document has only one."
            )
        if self.cluster != DOCUMENT:
            return
        origin = model.snapshot.manifest.origin
        read = origin.corpus or {}
        by_file = origin.settings.get("metadata_table") and not origin.settings.get("text_column")
        if by_file and read.get("documents", 0) > read.get("files", 0):
            yield (
                "Documents are parts of files, but the metadata is the files', so p-values are too "
                "small. Give `cluster` the column of file names, or train with "
                '`document="file"`.'
            )
        documents, tested = np.unique(documents), self.covariates[0]
        levels, nested = tested.codes[documents].astype(np.int64), []
        for column in model.opened(columns_of):
            codes = column.codes[documents]
            count = len(np.unique(codes))
            if MIN_UNITS <= count <= len(documents) / 2 and count > len(np.unique(levels)):
                pairs = len(np.unique(levels * len(column.values) + codes))
                nested += [column.name] * (pairs <= 1.1 * count and column is not tested.column)
        if nested:
            yield (
                f"Documents count as independent, but those with the same {' or '.join(nested[:3])}"
                f" share their {tested.name}. If they are alike in other ways too, that passes for "
                f"an effect of {tested.name}: check with `cluster={nested[0]!r}`."
            )

    def dominance_warnings(self, covariate: Covariate, documents: Ints) -> Iterator[str]:
        """Warn of the groups in which one cluster has most of the uses."""
        if self.cluster == NO_CLUSTER or (covariate.numbers is not None and covariate.levels[2:]):
            return
        clusters = self.units.codes[documents] if self.units else documents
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
        if self.units is None:
            return self._document_name(cluster)
        return f"{self.cluster} {self.units.levels[cluster]}"

    def _document_name(self, document: int) -> str:
        value = self.key and self.key.values[self.key.codes[document]]
        return f"{self.key.name} {value}" if self.key and value else f"document {document}"

    def _needed(self) -> list[Covariate]:
        if self.units is None or any(self.units.column is c.column for c in self.covariates):
            return self.covariates
        return [*self.covariates, self.units]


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
