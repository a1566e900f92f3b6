"""GloVe's cells in tiles, and an order in which threads can take them without meeting.

A tile holds the cells between two groups of words, so it touches only those groups' rows, and they
fit in cache. In a stratum no two tiles share a group: whichever thread takes which, the result is
the same to the last bit.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Array, Ints
from nearword_trainer.cooccurrence.bands import UNIT, Band
from nearword_trainer.cooccurrence.spool import Spool, Spooled
from nearword_trainer.cooccurrence.unseen import UnseenPairs
from nearword_trainer.kernels.counting import count_words
from nearword_trainer.kernels.glove import CELL, bucket_cells

# A stratum has half as many tiles as there are groups, and that many threads can share it.
GROUPS = 64
MIN_WORDS_PER_GROUP = 16
MAX_WORDS_PER_GROUP = 4096


def choose_groups(vocabulary: int) -> int:
    """The number of groups into which the vocabulary is divided.

    A power of two. It shapes the result, so it must not depend on the machine.
    """
    groups = max(1, min(GROUPS, vocabulary // MIN_WORDS_PER_GROUP))
    groups = max(groups, 2 * vocabulary // MAX_WORDS_PER_GROUP)
    return 1 << (groups.bit_length() - 1)


class BandCells(NamedTuple):
    """A band's cells. Those for column group `g` are `cells[firsts[g]:firsts[g + 1]]`."""

    group: int
    firsts: Ints
    cells: Spooled


@dataclass(frozen=True)
class Tile:
    """The cells between two groups of words."""

    groups: tuple[int, int]
    bands: Sequence[BandCells]
    size: int
    stratum: int

    def read(self) -> Iterator[Array]:
        column_group = self.groups[1]
        for _, firsts, cells in self.bands:
            yield cells[firsts[column_group] : firsts[column_group + 1]]


@dataclass(frozen=True)
class CellMaker:
    """Turns counts into cells. The pairs that `unseen` adds are fitted to `unseen_count`."""

    groups: int
    x_max: float
    seed: int
    unseen: UnseenPairs | None
    unseen_count: float

    def spooled(self, spool: Spool, band: Band) -> BandCells:
        """A band's cells, kept in `spool`."""
        group, firsts, cells = self.shuffled(band)
        return BandCells(group, firsts, spool.keep(cells))

    def shuffled(self, band: Band) -> tuple[int, Ints, Array]:
        """The fields of a band's `BandCells`: its cells, shuffled within each column group."""
        random = np.random.default_rng([self.seed, band.words[0]])
        shuffle, draws = random.integers(1 << 63, size=2).tolist()
        # A corpus with nothing to count must stay empty, to be refused.
        if self.unseen and len(band.columns):
            band = self.unseen.added_to(band, draws)
        sizes = np.zeros(self.groups, np.int32)
        count_words(band.columns & (self.groups - 1), 0, len(band.columns), sizes)
        firsts = np.cumsum(np.r_[0, sizes], dtype=np.int64)
        cells, cursors = np.empty(len(band.columns), CELL), firsts[:-1].copy()
        x_max = float(self.x_max)
        bucket_cells(tuple(band), UNIT, x_max, self.unseen_count, shuffle, cursors, firsts, cells)
        return int(band.words[0]) % self.groups, firsts, cells


def stratify(bands: Sequence[BandCells], groups: int) -> list[list[Tile]]:
    """Arrange the bands' cells into strata of tiles.

    Stratum s pairs each group g with group s - g. Empty tiles and strata are left out.
    """
    strata: list[list[Tile]] = [[] for _ in range(groups)]
    for group in range(groups):
        own = [band for band in bands if band.group == group]
        sizes = np.sum([np.diff(band.firsts) for band in own], axis=0)
        for other in np.flatnonzero(sizes).tolist():
            stratum = (group + other) % groups
            strata[stratum].append(Tile((group, other), own, int(sizes[other]), stratum))
    return [stratum for stratum in strata if stratum]


def visiting_order(strata: Sequence[Sequence[Tile]], seed: int, epoch: int) -> list[int]:
    """The places of the strata, in the order in which this epoch takes them."""
    order = stratum_order(seed, epoch)
    return sorted(range(len(strata)), key=lambda place: order(strata[place][0].stratum))


def stratum_order(seed: int, epoch: int) -> Callable[[int], str]:
    """A sort key that shuffles strata, but keeps together those equal modulo any power of two.

    A cluster trains each such run of strata in one round, and so takes the very same steps.
    """
    mask = int(np.random.default_rng([seed, epoch, 1]).integers(1 << 32))
    return lambda stratum: f"{stratum ^ mask:032b}"[::-1]


def balance_tiles(stratum: Sequence[Tile], count: int) -> list[list[Tile]]:
    """Divide tiles among up to `count` tasks: the next largest goes to the least loaded."""
    tasks: list[list[Tile]] = [[] for _ in stratum[:count]]
    loads = [(0, number) for number in range(len(tasks))]
    for tile in sorted(stratum, key=lambda tile: -tile.size):
        load, number = loads[0]
        tasks[number].append(tile)
        heapq.heapreplace(loads, (load + tile.size, number))
    return tasks
