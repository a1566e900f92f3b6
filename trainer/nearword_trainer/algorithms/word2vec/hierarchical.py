"""A learner with hierarchical softmax, over a Huffman tree that gives common words short paths."""

import heapq

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.algorithms.architectures import Architecture
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.word2vec.blocks import Block
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.kernels import hierarchical
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import StepShape, make_scratch
from nearword_trainer.kernels.simd import LANES
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings


def huffman_tree(counts: Ints) -> hierarchical.Tree:
    """Join the two lightest subtrees until one is left. A path runs from its word to the root."""
    words = len(counts)
    parents, turns = np.full(2 * words - 1, -1), np.zeros(2 * words - 1, np.float32)
    heap = sorted(zip(counts.tolist(), range(words), strict=True))
    for node in range(words, 2 * words - 1):
        (lighter, left), (heavier, right) = heapq.heappop(heap), heapq.heappop(heap)
        parents[left], parents[right], turns[right] = node, node, 1
        heapq.heappush(heap, (lighter + heavier, node))
    climb = [np.arange(words)]
    while (climb[-1] >= 0).any():
        climb.append(np.where(climb[-1] >= 0, parents[climb[-1]], -1))
    below, above = np.column_stack(climb[:-1]), np.column_stack(climb[1:])
    starts, on_path = np.append(0, (above >= 0).sum(axis=1).cumsum()), above >= 0
    nodes = (above[on_path] - words).astype(np.int32)
    return hierarchical.Tree(starts, nodes, np.pad(turns[below[on_path]], (0, LANES)))


class TreeLearner(WordLearner):
    """Trains the rows of the tree's `nodes` and, `with_negatives`, the words' output rows too."""

    def __init__(
        self,
        architecture: Architecture,
        counts: Ints,
        settings: Settings,
        run: Run,
        with_negatives: bool,
    ) -> None:
        super().__init__(architecture, len(counts), settings, run.seed, run.threads)
        self._tree, self._with_negatives = huffman_tree(counts), with_negatives
        self._kernel = hierarchical.cbow if architecture.averages_context else hierarchical.skipgram
        width, shape = (
            tiling(settings.dim)[0],
            StepShape(int(np.diff(self._tree.starts).max()), 0, 0),
        )
        self._tree_scratch = [make_scratch(width, shape, 0) for _ in range(run.threads)]
        self.nodes = aligned_zeros(len(counts), width)

    def train(
        self, worker: int, block: Block, windows: Windows, inputs: Floats, outputs: Floats
    ) -> StepResult:
        scales, scratch = self.scales.take(windows.words), self._tree_scratch[worker]
        loss, examples = self._kernel(
            inputs, self.nodes, self._tree, windows, scales, block.rate, scratch
        )
        if self._with_negatives:
            loss += super().train(worker, block, windows, inputs, outputs).loss
        return StepResult(block.stop - block.start, loss, examples)
