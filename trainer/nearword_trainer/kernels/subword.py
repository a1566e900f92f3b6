"""Skip-gram in which a word's input vector is the mean of a bag of rows.

A few windows at a time, each distinct word's mean is taken once, plain skip-gram trains the means,
and what they learned goes back to the bags' rows. So a row is read and written once for each
token, where a step for each pair would do both six times.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.text.ngrams import Bags
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.copies import NONE
from nearword_trainer.kernels.logistic import Scratch
from nearword_trainer.kernels.matrices import aligned_zeros, prefetch_row
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.simd import broadcast, fma, load, store
from nearword_trainer.kernels.word2vec import skipgram_steps

# Windows between two updates of the rows. Words that share rows do not see each other's steps
# meanwhile, so many more would overshoot. Their rows also stay in a core's own cache.
BATCH_WINDOWS = 32
AHEAD = 12


class Means(NamedTuple):
    """One thread's means: as they are, as they were taken, and a place where each word stands."""

    vectors: Floats
    before: Floats
    places: Ints


# (inputs, outputs, windows, bags, scales, rate, scratch, means) -> (summed loss, predictions)
TrainBags = Callable[
    [Floats, Floats, Windows, Bags, Floats, float, Scratch, Means], tuple[float, int]
]


def batch_words(window: int) -> int:
    """The most words that one mini-batch of windows can hold."""
    return BATCH_WINDOWS + 2 * window


def make_means(width: int, window: int) -> Means:
    most = batch_words(window)
    return Means(aligned_zeros(most, width), aligned_zeros(most, width), np.zeros(most, np.int32))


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
        means: Means,
    ) -> tuple[float, int]:
        """Each of `windows.words` has a bag, whose members take `scales` of their mean's step."""
        words, spans, targets = windows
        slots, whole = np.zeros(len(words), np.int32), np.ones(len(words), np.float32)
        loss, pairs = 0.0, 0
        for first in range(0, len(spans), BATCH_WINDOWS):
            batch = Windows(slots, spans[first : first + BATCH_WINDOWS], targets[first:])
            count = _number_words(words, batch, means.places)
            for slot in range(count):
                _take_mean(inputs, bags, means, slot, width, tile)
            done = skipgram_steps(means.vectors, outputs, batch, whole, rate, scratch, width, tile)
            loss, pairs = loss + done[0], pairs + done[1]
            for slot in range(count):
                _apply_step(inputs, bags, scales, means, slot, width, tile)
        return loss, pairs

    return subword


@inlined
def _number_words(words: Ints, batch: Windows, places: Ints) -> int:
    """Give each distinct word of the windows a slot, and count them."""
    slots, spans, _ = batch
    for n in range(len(spans)):
        for at in range(spans[n, 0], spans[n, 2]):
            slots[at] = NONE
    count = 0
    for n in range(len(spans)):
        for at in range(spans[n, 0], spans[n, 2]):
            if slots[at] == NONE:
                slot = 0
                while slot < count and words[places[slot]] != words[at]:
                    slot += 1
                slots[at], places[slot] = slot, at
                count = max(count, slot + 1)
    return count


@inlined
def _take_mean(inputs: Floats, bags: Bags, means: Means, slot: int, width: int, tile: int) -> None:
    starts, rows = bags
    start, stop = starts[means.places[slot]], starts[means.places[slot] + 1]
    for column in range(0, width, tile):
        summed = broadcast(0, tile)
        for at in range(start, stop):
            if column == 0:
                prefetch_row(inputs, rows[min(at + AHEAD, len(rows) - 1)], width)
            summed += load(inputs, (rows[at], column), tile)
        mean = summed * (1 / (stop - start))
        store(means.vectors, (slot, column), mean)
        store(means.before, (slot, column), mean)


@inlined
def _apply_step(
    inputs: Floats, bags: Bags, scales: Floats, means: Means, slot: int, width: int, tile: int
) -> None:
    starts, rows = bags
    for column in range(0, width, tile):
        step = load(means.vectors, (slot, column), tile) - load(means.before, (slot, column), tile)
        for at in range(starts[means.places[slot]], starts[means.places[slot] + 1]):
            place = rows[at], column
            store(inputs, place, fma(step, scales[at], load(inputs, place, tile)))
