"""The weights, and a kernel that trains them one block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.algorithms.architectures import Architecture
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.word2vec.blocks import Block
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import make_scratch
from nearword_trainer.runtime.settings import Settings

# Copies the input rows that an array names, and rewrites the array to name the copies.
GatherRows = Callable[[Ints], Floats]

# Spare output rows for each thread. They take no memory until they are used.
HOT_ROWS = 2048


class Learner(ABC):
    """word2vec's weights and their training step: `rows` input rows and `words` output rows."""

    def __init__(
        self,
        architecture: Architecture,
        words: int,
        rows: int,
        settings: Settings,
        seed: int,
        threads: int,
    ) -> None:
        width, _ = tiling(settings.dim)
        self.architecture, shape = architecture, architecture.step_shape(settings)
        self._scratch = [make_scratch(width, shape, settings.negatives) for _ in range(threads)]
        self.inputs = aligned_zeros(rows, width)
        self.outputs_and_spares = aligned_zeros(words + threads * min(words, HOT_ROWS), width)
        self.outputs = self.outputs_and_spares[:words]
        _randomise(self.inputs, settings.dim, seed)

    def train(
        self, worker: int, block: Block, windows: Windows, inputs: Floats, outputs: Floats
    ) -> StepResult:
        """Train on one block's windows, with the scratch space of thread `worker`.

        `outputs` are the weights, or copies of the rows that the windows' targets name.
        """
        return self.train_on_copies(worker, block, windows, lambda _: inputs, outputs)

    @abstractmethod
    def train_on_copies(
        self, worker: int, block: Block, windows: Windows, gather: GatherRows, outputs: Floats
    ) -> StepResult:
        """Like `train`, on the private copies of input rows that `gather` makes."""

    def max_inputs(self, words: int) -> int:
        """How many input rows this many words can need."""
        return min(words, len(self.inputs))

    def input_curvatures(self, curvatures: Floats) -> Floats:
        """Each input row's curvature, given each word's."""
        return curvatures


class WordLearner(Learner):
    """A learner with one input row for each word, as in skip-gram and CBOW.

    `scales` is the fraction of its steps that each word takes: 0 freezes it.
    """

    def __init__(
        self, architecture: Architecture, words: int, settings: Settings, seed: int, threads: int
    ) -> None:
        super().__init__(architecture, words, words, settings, seed, threads)
        self._train = architecture.kernel(*tiling(settings.dim))
        self.scales = np.ones(words, np.float32)

    def compile(self) -> None:
        """Compile or load the kernel now, by training on nothing."""
        none = np.empty(0, np.int32)
        windows = Windows(none, none.reshape(0, 3), none)
        self._train(self.inputs, self.outputs, windows, self.scales, 0.0, self._scratch[0])

    def train_on_copies(
        self, worker: int, block: Block, windows: Windows, gather: GatherRows, outputs: Floats
    ) -> StepResult:
        scales, scratch = self.scales.take(windows.words), self._scratch[worker]
        inputs = gather(windows.words)
        loss, examples = self._train(inputs, outputs, windows, scales, block.rate, scratch)
        return StepResult(block.stop - block.start, loss, examples)


def _randomise(matrix: Floats, dim: int, seed: int) -> None:
    """Set the initial input vectors.

    Uniform within 1 / dim of zero. The padding starts at zero, and training leaves it there.
    """
    random = np.random.default_rng(seed)
    for start in range(0, len(matrix), 4096):
        rows = matrix[start : start + 4096, :dim]
        rows[...] = (random.random(rows.shape, np.float32) - 0.5) * (2 / dim)
