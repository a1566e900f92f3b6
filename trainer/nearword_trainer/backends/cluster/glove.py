"""One GloVe model on all the workers, with the very steps that one machine takes.

Group `g` of words is in block `g % blocks`. A round pairs the blocks off, and each pair's task
trains the tiles between its two. No two tasks share a row, so putting their rows together is exact.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints
from nearword_trainer.algorithms import glove
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.cluster.counting import Counting, count
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.store import Range, Record, Records
from nearword_trainer.backends.cluster.stream import StoredCorpus
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.backends.cluster.weights import StoredWeights
from nearword_trainer.cooccurrence import Band
from nearword_trainer.cooccurrence.counter import nothing_to_count
from nearword_trainer.cooccurrence.tiles import (
    BandCells,
    CellMaker,
    Tile,
    balance_tiles,
    choose_groups,
    stratify,
    stratum_order,
)
from nearword_trainer.kernels.glove import CELL
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

TASKS_PER_THREAD = 2


@dataclass(frozen=True)
class GridLayout:
    """What every task of one GloVe fit needs to know."""

    settings: Settings
    seed: int
    groups: int
    blocks: int


@dataclass(frozen=True)
class BlockPair:
    """A task's two blocks and their rows. Either they meet each other, or each meets itself."""

    blocks: list[int]
    rows: list[Range]
    cells: list[Records]


def fit(runner: Runner, corpus: StoredCorpus, counts: Ints, settings: Settings, run: Run) -> Fitted:
    """Count and train on the workers, with the bytes of one machine as the result."""
    groups = choose_groups(corpus.summary.words)
    # Two for each worker, rounded up to a power of two.
    blocks = min(groups, 2 << (len(runner.workers()) - 1).bit_length())
    layout = GridLayout(settings, run.seed, groups, blocks)
    window, memory = glove.window(settings), settings.memory // 2
    split = partial(_split_band, layout, glove.cell_maker(counts, settings, groups, run.seed))
    counting = Counting(window, memory, groups, triangle=True, finish=split)
    cells = StoredCells(runner, count(runner, corpus, counting, run.progress), blocks)
    if not cells.size:
        raise nothing_to_count()
    model = glove.Parameters(corpus.summary.words, groups, settings)
    model.randomize(run.seed)
    weights = StoredWeights(runner, [_by_group(model, groups)], blocks)

    def rounds(epoch: int) -> Iterator[StepResult]:
        for number in sorted(range(blocks), key=stratum_order(run.seed, epoch)):
            pairings = [
                BlockPair(pair, [weights.parts[block] for block in pair], cells.of(pair, number))
                for pair in _pairs(number, blocks)
            ]
            done = runner.spread("training", [partial(_train, layout, epoch, p) for p in pairings])
            trained = {
                block: rows for blocks_rows, _ in done for block, rows in blocks_rows.items()
            }
            weights.advance([trained[block] for block in range(blocks)])
            yield from (work for _, work in done)

    losses = run_epochs(
        weights.epochs(rounds),
        {"rows": model.rows},
        settings,
        run,
        size=cells.size,
        unit="pairs",
        worst_loss=glove.WORST_LOSS,
    )
    return model.fitted(losses)


class StoredCells:
    """An index of the cells in the store. Each band has a record for each block of columns."""

    def __init__(self, runner: Runner, band_groups: list[Records], blocks: int) -> None:
        self._band_groups, self._blocks = band_groups, blocks
        headers = runner.map(
            "adding counts",
            [partial(_read_headers, band_group, blocks) for band_group in band_groups],
        )
        self._row_blocks = [groups % blocks for groups, _ in headers]
        self.size = sum(size for _, size in headers)

    def of(self, pair: list[int], round: int) -> list[Records]:
        """The records that the task of `pair` trains on in this round."""
        found = []
        for band_group, row_blocks in zip(self._band_groups, self._row_blocks, strict=True):
            bands = np.flatnonzero(np.isin(row_blocks, pair))
            column_blocks = (round - row_blocks[bands]) % self._blocks
            found.append(band_group.take(bands * (self._blocks + 1) + 1 + column_blocks))
        return [records for records in found if len(records)]


def _pairs(round: int, blocks: int) -> list[list[int]]:
    """The pairs of blocks in one round.

    Block `b` meets block `round - b`. The two that meet themselves share a task.
    """
    partners = [(block, (round - block) % blocks) for block in range(blocks)]
    alone = [block for block, partner in partners if block == partner]
    return [[block, partner] for block, partner in partners if block < partner] + [alone] * bool(
        alone
    )


def _by_group(model: glove.Parameters, groups: int) -> Floats:
    return model.rows.reshape(groups, 2 * model.group_size, -1)


def _split_band(layout: GridLayout, maker: CellMaker, band: Band) -> Iterator[Record]:
    """A band's records: its group and size, then its cells for each block of columns."""
    groups = layout.groups
    group, firsts, cells = maker.shuffled(band)
    yield [np.array([group, firsts[-1]])]
    for block in range(layout.blocks):
        sizes = np.diff(firsts) * (np.arange(groups) % layout.blocks == block)
        own = range(block, groups, layout.blocks)
        buckets = [cells[firsts[other] : firsts[other + 1]].view(np.uint8) for other in own]
        yield [np.array([group]), sizes, np.concatenate(buckets)]


def _read_headers(band_group: Records, blocks: int, task: Task) -> tuple[Ints, int]:
    """Each band's group, and the bands' total number of cells."""
    headers = np.array(
        [row for (row,) in task.store.get(band_group.take(slice(0, None, blocks + 1)))]
    )
    return headers[:, 0], int(headers[:, 1].sum())


def _train(
    layout: GridLayout, epoch: int, pairing: BlockPair, task: Task
) -> tuple[dict[int, Range], StepResult]:
    """Train one pair of blocks, and store their new rows.

    The task's model has only its own blocks' groups, which keep their order.
    """
    step = len(pairing.blocks)
    own = np.flatnonzero(np.isin(np.arange(layout.groups) % layout.blocks, pairing.blocks))
    stored = [rows for (rows,) in task.store.get(pairing.rows)]
    model = glove.Parameters(len(own) * stored[0].shape[1] // 2, len(own), layout.settings)
    for place in range(step):
        _by_group(model, len(own))[place::step] = stored[place]
    records = task.store.get(record for records in pairing.cells for record in records)
    strata = _strata(records, own, layout.groups)

    def steps(workers: ThreadPool) -> Iterator[StepResult]:
        for stratum in sorted(strata, key=stratum_order(layout.seed, epoch)):
            tasks = balance_tiles(strata[stratum], TASKS_PER_THREAD * task.threads)
            yield from workers.map(lambda _, tiles: model.train(tiles), tasks)

    with ThreadPool(task.threads) as workers:
        work = task.train(steps(workers))
    rows = {
        block: task.store.put_one(_by_group(model, len(own))[place::step])
        for place, block in enumerate(pairing.blocks)
    }
    return rows, work


def _strata(records: list[list[Array]], own: Ints, groups: int) -> dict[int, list[Tile]]:
    """Tiles between the task's groups, by their stratum in the whole model."""
    bands = [
        BandCells(
            int(own.searchsorted(group[0])), np.cumsum(np.r_[0, sizes[own]]), cells.view(CELL)
        )
        for group, sizes, cells in records
    ]
    strata = defaultdict(list)
    for tile in (tile for stratum in stratify(bands, len(own)) for tile in stratum):
        strata[int(own[list(tile.groups)].sum()) % groups].append(tile)
    return strata
