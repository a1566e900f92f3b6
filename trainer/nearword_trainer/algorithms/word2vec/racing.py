"""The fast way to use many threads: all update the same weights, without locks (Hogwild)."""

from collections.abc import Iterator

from nearword_trainer.algorithms.epochs import Work
from nearword_trainer.algorithms.word2vec.blocks import Block, Blocks
from nearword_trainer.algorithms.word2vec.learner import HOT_ROWS, Weights
from nearword_trainer.kernels.hot_rows import borrow_rows, return_rows
from nearword_trainer.kernels.matrices import aligned_zeros
from nearword_trainer.runtime.threads import Workers

# A small block borrows fewer rows, or copying them would cost more than it saves.
ENTRIES_A_HOT_ROW = 8


class Racing:
    @staticmethod
    def block_size(length: int, threads: int) -> int:
        """Enough blocks to mix a sorted corpus and to keep every thread busy to the epoch's end."""
        return min(max(256, length // max(512, 32 * threads)), 1 << 16)

    def __init__(self, learner: Weights, blocks: Blocks, workers: Workers) -> None:
        self.learner, self.blocks, self.workers = learner, blocks, workers
        words, stride = learner.outputs.shape
        hot = min(HOT_ROWS, words, blocks.size // ENTRIES_A_HOT_ROW) if workers.threads > 1 else 0
        self.pulls = blocks.pulls * workers.threads
        self.originals = [aligned_zeros(hot, stride) for _ in range(workers.threads)]

    def epoch(self, number: int) -> Iterator[Work]:
        return self.workers.map(self._train, self.blocks.shuffled(number))

    def _train(self, worker: int, block: Block) -> Work:
        inputs, outputs = self.learner.inputs, self.learner.outputs_and_spares
        originals = self.originals[worker]
        first_spare = len(self.learner.outputs) + worker * len(originals)
        windows = self.blocks.windows(block)
        borrow_rows(outputs, first_spare, originals, windows.targets.reshape(-1))
        work = self.learner.train(worker, block, windows, inputs, outputs)
        return_rows(outputs, first_spare, originals, self.pulls, block.rate)
        return work
