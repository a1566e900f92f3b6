"""The weights, and a kernel that trains them one block at a time."""

from collections.abc import Callable

import numpy as np

from nearword.arrays import Floats
from nearword_trainer.algorithms.word2vec.blocks import Block
from nearword_trainer.epochs import Work
from nearword_trainer.kernels.logistic import make_scratch
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.windows import Windows
from nearword_trainer.kernels.word2vec import Train
from nearword_trainer.settings import Settings

KernelFor = Callable[[int, int], Train]

# Spare output rows for each thread. They take no memory until they are used.
HOT_ROWS = 2048


class Learner:
    def __init__(
        self, kernel_for: KernelFor, words: int, settings: Settings, seed: int, threads: int
    ) -> None:
        width, tile = tiling(settings.dim)
        self._train = kernel_for(width, tile)
        self._scratch = [make_scratch(width, settings.negatives) for _ in range(threads)]
        self.inputs = aligned_zeros(words, width)
        self.outputs_and_spares = aligned_zeros(words + threads * min(words, HOT_ROWS), width)
        self.outputs = self.outputs_and_spares[:words]
        _randomise(self.inputs, settings.dim, seed)

    def train(
        self, worker: int, block: Block, windows: Windows, inputs: Floats, outputs: Floats
    ) -> Work:
        """`inputs` and `outputs` are the weights, or copies of the rows that the windows name."""
        loss, examples = self._train(inputs, outputs, windows, block.rate, self._scratch[worker])
        return Work(block.stop - block.start, loss, examples)


def _randomise(matrix: Floats, dim: int, seed: int) -> None:
    """Uniform within 1 / dim of zero. The padding starts at zero, and training leaves it there."""
    random = np.random.default_rng(seed)
    for start in range(0, len(matrix), 4096):
        rows = matrix[start : start + 4096, :dim]
        rows[...] = (random.random(rows.shape, np.float32) - 0.5) * (2 / dim)
