"""Two ways to train word2vec on many threads: Hogwild, and deterministic rounds."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.word2vec.blocks import Block, Blocks
from nearword_trainer.algorithms.word2vec.learner import HOT_ROWS, Learner
from nearword_trainer.kernels.copies import (
    NONE,
    chain_copies,
    copy_hot_rows,
    copy_rows,
    merge_copies,
    merge_hot_rows,
    renumber,
)
from nearword_trainer.kernels.matrices import aligned_zeros
from nearword_trainer.runtime.threads import ThreadPool

# A small block on few threads copies fewer rows, or that would cost more than it saves.
ENTRIES_PER_HOT_ROW, CROWDED = 64, 8
BLOCKS_PER_EPOCH, BLOCKS_PER_RUN = 512, 1280
SHARDS = 8
# Copying a row costs more than training it once, so a block draws at most this many negatives
# and then takes them in turn again.
MAX_DRAWS = 2048


class Hogwild:
    """The fast schedule: all threads update the same weights, without locks.

    Each trains private copies of the commonest words' output rows, and merges them after a block.
    """

    @staticmethod
    def block_size(length: int, threads: int, epochs: int = 1) -> int:
        """The entries in a block.

        Enough blocks to mix a sorted corpus and to keep every thread busy to the epoch's end.
        Many epochs mix a small corpus too, and save the cost of starting so many tiny blocks.
        """
        blocks = max(min(BLOCKS_PER_RUN // epochs, BLOCKS_PER_EPOCH), 32 * threads)
        return min(max(256, length // blocks), 1 << 16)

    def __init__(self, learner: Learner, blocks: Blocks, workers: ThreadPool) -> None:
        self.learner, self.blocks, self.workers = learner, blocks, workers
        words, stride = learner.outputs.shape
        worthwhile = blocks.size * min(workers.threads, CROWDED) // ENTRIES_PER_HOT_ROW
        hot = min(HOT_ROWS, words, worthwhile) if workers.threads > 1 else 0
        self.curvatures = blocks.curvatures * workers.threads
        self.originals = [aligned_zeros(hot, stride) for _ in range(workers.threads)]

    def epoch(self, number: int) -> Iterator[StepResult]:
        return self.workers.map(self._train, self.blocks.shuffled(number))

    def _train(self, worker: int, block: Block) -> StepResult:
        inputs, outputs = self.learner.inputs, self.learner.outputs_and_spares
        originals = self.originals[worker]
        first_spare = len(self.learner.outputs) + worker * len(originals)
        windows = self.blocks.windows(block)
        copy_hot_rows(outputs, first_spare, originals, windows.targets)
        work = self.learner.train(worker, block, windows, inputs, outputs)
        merge_hot_rows(outputs, first_spare, originals, self.curvatures, block.rate)
        return work


class RowCopies:
    """Every shard's copies of rows of one matrix."""

    def __init__(self, matrix: Floats, capacity: int, parts: int, curvatures: Floats) -> None:
        self.matrix, self.capacity, self.parts, self.curvatures = (
            matrix,
            capacity,
            parts,
            curvatures,
        )
        self.slots = np.full((SHARDS, len(matrix)), NONE, np.int32)
        self.copies = aligned_zeros(SHARDS * capacity, matrix.shape[1])
        self.rows = np.zeros((SHARDS, capacity), np.int32)
        self.counts = np.zeros(SHARDS, np.int64)
        self.latest = np.full(len(matrix), NONE, np.int32)
        self.earlier = np.zeros((parts, SHARDS * capacity), np.int32)
        self.found = np.zeros((parts, SHARDS * capacity), np.int32)
        self.originals = [aligned_zeros(1, matrix.shape[1]) for _ in range(parts)]

    def take(self, shard: int, names: Ints) -> Floats:
        """Copy the rows in `names`, which is rewritten to name the copies."""
        rows = np.empty(self.capacity + 1, np.int32)
        rows = rows[: renumber(names, self.slots[shard], rows)]
        self.slots[shard, rows] = NONE
        self.rows[shard, : len(rows)], self.counts[shard] = rows, len(rows)
        copies = self.copies[shard * self.capacity :]
        copy_rows(self.matrix, rows, copies)
        return copies

    def merge(self, part: int, shards: int, rate: float) -> None:
        """Merge the first `shards` shards' copies into one `part` of the matrix's rows."""
        earlier, found, counts = self.earlier[part], self.found[part], self.counts[:shards]
        count = chain_copies(self.rows, counts, part, self.parts, self.latest, earlier, found)
        rows, original, curvatures = found[:count], self.originals[part], self.curvatures
        merge_copies(
            self.matrix, rows, self.copies, self.latest, earlier, original, curvatures, rate
        )


class DeterministicRounds:
    """The schedule that gives the same bytes on any number of threads.

    A round has SHARDS blocks. Each trains its own copies of the rows that it needs, while the
    weights stand still. Then each row's copies are merged into it, always in the same order.
    """

    @staticmethod
    def block_size(length: int, threads: int, epochs: int = 1) -> int:
        """The entries in a block.

        Enough rounds that the shards never drift far apart, whatever the threads.
        """
        return min(max(256, length // (256 * SHARDS)), 1 << 13)

    def __init__(self, learner: Learner, blocks: Blocks, workers: ThreadPool) -> None:
        self.learner, self.blocks, self.workers = learner, blocks, workers
        self.parts = min(1 << (workers.threads - 1).bit_length(), SHARDS)
        words = blocks.size + 2 * blocks.settings.window
        inputs = learner.max_inputs(words)
        outputs = min(len(learner.outputs), words + MAX_DRAWS + 2 * blocks.shape.negatives)
        curvatures = blocks.curvatures * SHARDS
        self.inputs = RowCopies(
            learner.inputs, inputs, self.parts, learner.input_curvatures(curvatures)
        )
        self.outputs = RowCopies(learner.outputs, outputs, self.parts, curvatures)

    def epoch(self, number: int) -> Iterator[StepResult]:
        blocks = self.blocks.shuffled(number)
        while batch := list(islice(blocks, SHARDS)):
            done = list(self.workers.map(self._train, enumerate(batch)))
            list(self.workers.map(partial(self._merge, batch), range(self.parts)))
            yield from done

    def _train(self, worker: int, task: tuple[int, Block]) -> StepResult:
        shard, block = task
        windows = self.blocks.windows(block, MAX_DRAWS)
        outputs = self.outputs.take(shard, windows.targets)
        gather = partial(self.inputs.take, shard)
        return self.learner.train_on_copies(worker, block, windows, gather, outputs)

    def _merge(self, batch: list[Block], _worker: int, part: int) -> None:
        for copies in self.outputs, self.inputs:
            copies.merge(part, len(batch), batch[0].rate)
