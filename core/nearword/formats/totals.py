"""The row of totals that a spreadsheet puts under a table of vectors."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np

from nearword.formats.collecting import VectorBatch

MIN_ROWS_SUMMED = 3
# A spreadsheet saves the cells as it shows them, rounded.
ROUNDING = 0.01


def without_totals(batches: Iterable[VectorBatch], name: str) -> Iterator[VectorBatch]:
    """The batches, less a last row that sums the others. A label such as `total` is no sign."""
    last, rows, sums = None, 0, np.float64(0)
    for batch in batches:
        if last is not None:
            yield last
        last, rows = batch, rows + len(batch.vectors)
        with np.errstate(invalid="ignore"):  # Infinities are reported with their line.
            sums = sums + batch.vectors.sum(axis=0, dtype=np.float64)
    if last is None:
        return
    if rows > MIN_ROWS_SUMMED and np.isfinite(sums).all():
        above = sums - last.vectors[-1]
        if np.linalg.norm(last.vectors[-1] - above) < ROUNDING * np.linalg.norm(above):
            logging.getLogger("nearword").warning(
                f"{name}: left out the last row, {last.words[-1][:80]!r}, which is the sum of the "
                "others. If it is a word, move it up."
            )
            last = VectorBatch(last.words[:-1], last.vectors[:-1], last.places[:-1])
    if len(last.vectors):
        yield last
