"""Finding what counts as independent in a corpus: a document, a file or a column's value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.covariates import (
    MISSING,
    MISSING_MARKS,
    Column,
    Covariate,
    columns_of,
)
from nearword.questions.groups.options import DOCUMENT
from nearword.runtime.arrays import Ints, Mask
from nearword.runtime.cancellation import check_cancelled

FILE = "file"
# A column with fewer values is a rival explanation, and not a unit that was sampled.
MIN_UNITS = 6
# A unit's documents may disagree this much as often as any two do: a few speakers change party.
MAX_DISAGREEMENT = 0.15
# Chance alone must have made this many documents disagree with their unit.
MIN_EXPECTED_DISAGREEMENTS = 6
DOCUMENTS_AT_ONCE = 1_000


class Unit(NamedTuple):
    """A unit that was found, and why. `clusters` has the first document of each one's cluster."""

    name: str
    reason: str
    clusters: Ints
    column: Column | None = None


def find_unit(model: LoadedModel, covariates: Sequence[Covariate], usable: Mask) -> Unit:
    """The coarsest column that a covariate is nested in, or else the file or the document."""
    files = model.opened(_files)
    unit = Unit(DOCUMENT, "", model.opened(_originals))
    if files is not None:
        reason = "as the metadata is the files'"
        if files[-1] + 1 < (model.snapshot.manifest.origin.corpus or {})["files"]:
            reason += " (adjacent files with the same metadata count as one)"
        unit = Unit(FILE, reason, _with_copies(model, files))
    elif (unit.clusters != np.arange(len(usable)))[usable].any():
        unit = unit._replace(reason="with its copies")
    documents = np.flatnonzero(usable & (unit.clusters == np.arange(len(usable))))
    for covariate in covariates:
        nesting = []
        for column in model.opened(columns_of):
            if column.name != covariate.name and len(column.values) < len(usable):
                codes = _value_codes(column)
                if count := _nesting_units(codes[documents], covariate, documents):
                    nesting.append((count, column, codes))
        if nesting:
            _, column, codes = min(nesting, key=lambda found: found[0])
            # A document that lacks a value stays a cluster of its own.
            codes = np.where(codes == MISSING, len(column.values) + unit.clusters, codes)
            reason = f"as {covariate.name} is much the same within each"
            return Unit(column.name, reason, _with_copies(model, codes), column)
    return unit


def _nesting_units(codes: Ints, covariate: Covariate, documents: Ints) -> int:
    """How many values a column has, if documents that share one share the covariate; else 0."""
    codes, levels = codes[codes != MISSING], covariate.codes[documents[codes != MISSING]]
    sizes, totals = np.bincount(codes), np.bincount(levels)
    count = np.count_nonzero(sizes)
    # A category under another name is no unit, though a number's is: each year has one speech.
    if count < max(MIN_UNITS, len(totals.nonzero()[0]) + (covariate.numbers is None)):
        return 0
    cells, alike = np.unique(codes.astype(np.int64) * len(totals) + levels, return_counts=True)
    size = sizes[cells // len(totals)]
    disagreeing = (alike * (size - alike) / (size - 1).clip(min=1)).sum()
    expected = sizes[sizes > 1].sum() * (1 - np.square(totals / totals.sum()).sum())
    nested = expected >= MIN_EXPECTED_DISAGREEMENTS and disagreeing <= MAX_DISAGREEMENT * expected
    return int(count) if nested else 0


def _value_codes(column: Column) -> Ints:
    """A number for each document's value, ignoring case, or MISSING."""
    numbers = dict.fromkeys(["", *MISSING_MARKS], MISSING)
    own = [numbers.setdefault(value.casefold(), at) for at, value in enumerate(column.values)]
    return np.array(own)[column.codes]


def _files(model: LoadedModel) -> Ints | None:
    """A number for each document's file, if the metadata is the files' and they have several.

    A model does not record where its files start, so each is a run of like metadata.
    """
    origin, columns = model.snapshot.manifest.origin, model.opened(columns_of)
    read = origin.corpus or {}
    by_file = origin.settings.get("metadata_table") and not origin.settings.get("text_column")
    if not by_file or read.get("documents", 0) <= read.get("files", 0):
        return None
    changes = [np.diff(column.codes, prepend=0) != 0 for column in columns]
    # A PDF's page changes within its file.
    changes = [changed for changed in changes if changed.sum() < read["files"]]
    return np.any(changes, axis=0).cumsum() if changes else None


def _originals(model: LoadedModel) -> Ints:
    return _firsts(model.opened(_fingerprints))


def _with_copies(model: LoadedModel, codes: Ints) -> Ints:
    """The first document of each one's cluster, where clusters with the same text are one."""
    sums = np.zeros(codes.max() + 1, np.uint64)
    np.add.at(sums, codes, model.opened(_fingerprints))
    return _firsts(sums[codes])


def _firsts(keys: np.ndarray) -> Ints:
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[places]


def _fingerprints(model: LoadedModel) -> np.ndarray:
    """A hash of each document's pairs of adjacent kept words, so copies may differ in the rest."""
    stored = model.opened(StoredText)
    left, right = np.random.default_rng(0).integers(2**64, size=(2, len(model) + 1), dtype="u8")
    hashes = []
    for first in range(0, len(stored.document_starts) - 1, DOCUMENTS_AT_ONCE):
        check_cancelled()
        starts = stored.document_starts[first : first + DOCUMENTS_AT_ONCE + 1]
        tokens = stored.tokens[starts[0] : starts[-1]]
        # Every document ends with a line end, so each starts after one.
        pairs = left[np.roll(tokens, 1)] * right[tokens]
        hashes.append(np.add.reduceat(pairs, starts[:-1] - starts[0]))
    return np.concatenate(hashes)
