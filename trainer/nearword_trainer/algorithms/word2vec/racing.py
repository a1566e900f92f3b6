"""The fast way to use many threads: all update the same weights, without locks (Hogwild)."""

from collections.abc import Iterator

from nearword_trainer.algorithms.word2vec.blocks import Block, Blocks
from nearword_trainer.algorithms.word2vec.learner import Learner
from nearword_trainer.epochs import Work
from nearword_trainer.workers import Workers


class Racing:
    LARGEST_BLOCK = 1 << 16

    def __init__(self, learner: Learner, blocks: Blocks, workers: Workers) -> None:
        self.learner, self.blocks, self.workers = learner, blocks, workers

    def epoch(self, number: int) -> Iterator[Work]:
        return self.workers.map(self._train, self.blocks.shuffled(number))

    def _train(self, worker: int, block: Block) -> Work:
        learner = self.learner
        windows = self.blocks.windows(block)
        return learner.train(worker, block, windows, learner.inputs, learner.outputs)
