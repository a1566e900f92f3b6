"""Skip-gram in which a word's input vector is the mean of a bag of rows.

A step's means are taken, plain skip-gram trains them, and what they learned goes back to the bags.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.text.ngrams import Bags
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import SOURCES, Scratch
from nearword_trainer.kernels.simd import broadcast, fma, load, store
from nearword_trainer.kernels.word2vec import predict_contexts

AHEAD = 12

# (inputs, outputs, windows, bags, scales, rate, scratch) -> (summed loss, predictions)
TrainBags = Callable[[Floats, Floats, Windows, Bags, Floats, float, Scratch], tuple[float, int]]


@kernel
def bags_of(words: Ints, bags: Bags) -> Bags:
    """Each word's bag in turn. A line end's is empty."""
    starts = np.zeros(len(words) + 1, np.int64)
    for at, word in enumerate(words):
        size = bags.starts[word + 1] - bags.starts[word] if word >= 0 else 0
        starts[at + 1] = starts[at] + size
    members = np.empty(starts[-1], np.int32)
    for at, word in enumerate(words):
        for n in range(starts[at + 1] - starts[at]):
            members[starts[at] + n] = bags.members[bags.starts[word] + n]
    return Bags(starts, members)


@cache
def subword_kernel(width: int, tile: int) -> TrainBags:
    """The subword kernel, compiled for rows of this layout."""

    @kernel
    def subword(
        inputs: Floats,
        outputs: Floats,
        windows: Windows,
        bags: Bags,
        scales: Floats,
        rate: float,
        scratch: Scratch,
    ) -> tuple[float, int]:
        """Each of `windows.words` has a bag, whose members take `scales` of their mean's step."""
        words, spans, _ = windows
        means, loss, pairs, drawn = scratch.means, 0.0, 0, len(words)
        for n in range(0, len(spans), SOURCES):
            centres = spans[n : n + SOURCES, 1]
            for i in range(len(centres)):
                _take_mean(inputs, bags, centres[i], means, i, width, tile)
            done = predict_contexts(means, inputs, outputs, windows, n, drawn, rate, width, scratch)
            loss, pairs, drawn = loss + done[0], pairs + done[1], done[2]
            for i in range(len(centres)):
                _apply_step(inputs, bags, centres[i], scales, means, i, width, tile)
        return loss, pairs

    return subword


@inlined
def _take_mean(
    inputs: Floats, bags: Bags, bag: int, means: Floats, i: int, width: int, tile: int
) -> None:
    """Put a bag's mean in row `i` of `means`, and a copy of it SOURCES rows on."""
    starts, rows = bags
    start, stop = starts[bag], starts[bag + 1]
    for column in range(0, width, tile):
        summed = broadcast(0, tile)
        for at in range(start, stop):
            if column == 0:
                prefetch_row(inputs, rows[min(at + AHEAD, len(rows) - 1)], width)
            summed += load(inputs, (rows[at], column), tile)
        mean = summed * (1 / (stop - start))
        store(means, (i, column), mean)
        store(means, (SOURCES + i, column), mean)


@inlined
def _apply_step(
    inputs: Floats,
    bags: Bags,
    bag: int,
    scales: Floats,
    means: Floats,
    i: int,
    width: int,
    tile: int,
) -> None:
    starts, rows = bags
    for column in range(0, width, tile):
        step = load(means, (i, column), tile) - load(means, (SOURCES + i, column), tile)
        for at in range(starts[bag], starts[bag + 1]):
            place = rows[at], column
            store(inputs, place, fma(step, scales[at], load(inputs, place, tile)))
