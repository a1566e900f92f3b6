"""Bands of rows: the pieces in which the matrix is counted, stored and handed over."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.kernels.counting import sum_rows

# Sums are whole numbers of 1 / UNIT, so they do not depend on the order of their terms.
UNIT = 1 << 24
BAND_CELLS = 1 << 20
# Every band needs a dense row, which is wasted on only a few words.
MIN_ROWS = 8


class Band(NamedTuple):
    """Sparse rows. Row `words[n]` has the cells from `starts[n]` to `starts[n + 1]`, unsorted."""

    words: Ints
    starts: Ints
    columns: Ints
    sums: Ints

    @classmethod
    def with_room(cls, words: Ints, cells: int) -> "Band":
        """An empty band with space for `cells` cells."""
        # The kernels write each column before they know whether it is new: hence one spare cell.
        starts = np.zeros(len(words) + 1, np.int64)
        return cls(words, starts, np.empty(cells + 1, np.int32), np.empty(cells + 1, np.int64))

    def trimmed(self) -> "Band":
        """The band without its unused space."""
        size = self.starts[-1]
        return Band(self.words, self.starts, self.columns[:size], self.sums[:size])


def max_cells(counts: Ints, window_size: int, vocabulary: int) -> Ints:
    """An upper bound on the length of each row, for words with these counts."""
    return np.minimum(counts.astype(np.int64) * window_size, vocabulary)


def plan_bands(cells: Ints, groups: int) -> list[Ints]:
    """Cut each group into bands of about equal size, given the most cells of each row."""
    limit = max(BAND_CELLS, MIN_ROWS * len(cells))
    bands: list[Ints] = []
    for group in range(min(groups, len(cells))):
        words = np.arange(group, len(cells), groups)
        ends = np.cumsum(cells[words])
        cuts = np.linspace(0, ends[-1], ends[-1] // limit + 1, endpoint=False)[1:]
        bands += np.split(words, np.searchsorted(ends, cuts))
    return bands


def sum_bands(parts: Iterable[Band], vocabulary: int) -> Band:
    """Add up counts of the same words, holding only a band's worth of them at a time."""
    held: list[Band] = []
    waiting = 0
    for part in parts:
        if waiting > max(BAND_CELLS, vocabulary) // 2:
            held, waiting = [_sum(held, vocabulary)], 0
        held.append(part)
        waiting += len(part.columns)
    return _sum(held, vocabulary)


def _sum(parts: Sequence[Band], vocabulary: int) -> Band:
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum([0, *(len(part.columns) for part in parts)])
    starts = np.stack([part.starts for part in parts]) + offsets[:-1, None]
    columns = np.concatenate([part.columns for part in parts])
    sums = np.concatenate([part.sums for part in parts])
    band = Band.with_room(parts[0].words, len(columns))
    sum_rows((starts, columns, sums), np.zeros(vocabulary, np.int64), band[1:])
    return band.trimmed()
