"""Skip-gram and CBOW over a block's windows, compiled for each row width."""

from collections.abc import Callable
from functools import cache

from nearword.runtime.arrays import Floats
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.logistic import MAX_SOURCES, Scratch, add_row, logistic_step
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.simd import broadcast, fma, load, store

# (inputs, outputs, windows, scales, rate, scratch) -> (summed loss, predictions)
# Each of `windows.words` takes the fraction of its steps that `scales` holds in the same place.
Train = Callable[[Floats, Floats, Windows, Floats, float, Scratch], tuple[float, int]]
# (width, tile) -> the kernel compiled for rows of that layout
KernelFactory = Callable[[int, int], Train]

# How many windows before their use rows are asked for from memory.
AHEAD = 2


@inlined
def skipgram_steps(
    inputs: Floats,
    outputs: Floats,
    windows: Windows,
    scales: Floats,
    rate: float,
    scratch: Scratch,
    width: int,
    tile: int,
) -> tuple[float, int]:
    """Train skip-gram on the windows, and return the summed loss and the number of pairs.

    Each word of the context predicts the centre; they share the window's negatives.
    """
    words, spans, targets = windows
    loss, pairs = 0.0, 0
    for n in range(len(spans)):
        start, centre, stop = spans[n, 0], spans[n, 1], spans[n, 2]
        prefetch_row(inputs, words[min(centre + MAX_SOURCES, len(words) - 1)], width)
        upcoming = targets[min(n + AHEAD, len(spans) - 1)]
        for first in range(start, stop - 1, MAX_SOURCES):
            sources = scratch.sources[: min(MAX_SOURCES, stop - 1 - first)]
            for i in range(len(sources)):
                sources[i] = words[first + i + (first + i >= centre)]
            loss += logistic_step(
                inputs, sources, outputs, targets[n], upcoming, rate, scratch, width, tile
            )
            for i in range(len(sources)):
                scale = scales[first + i + (first + i >= centre)]
                add_row(inputs, sources[i], scratch.gradients, i, scale, width)
            pairs += len(sources)
    return loss, pairs


@cache
def skipgram_kernel(width: int, tile: int) -> Train:
    """The skip-gram kernel, compiled for rows of this layout."""

    @kernel
    def skipgram(
        inputs: Floats,
        outputs: Floats,
        windows: Windows,
        scales: Floats,
        rate: float,
        scratch: Scratch,
    ) -> tuple[float, int]:
        return skipgram_steps(inputs, outputs, windows, scales, rate, scratch, width, tile)

    return skipgram


@cache
def cbow_kernel(width: int, tile: int) -> Train:
    """The CBOW kernel, compiled for rows of this layout."""

    @kernel
    def cbow(
        inputs: Floats,
        outputs: Floats,
        windows: Windows,
        scales: Floats,
        rate: float,
        scratch: Scratch,
    ) -> tuple[float, int]:
        """The context's mean predicts the centre. As in word2vec, every word of the context
        then takes the mean's whole step, not a share of it."""
        words, spans, targets = windows
        only_row = scratch.sources[:1]
        only_row[0] = 0
        loss = 0.0
        for n in range(len(spans)):
            start, centre, stop = spans[n, 0], spans[n, 1], spans[n, 2]
            prefetch_row(inputs, words[min(centre + MAX_SOURCES, len(words) - 1)], width)
            upcoming = targets[min(n + AHEAD, len(spans) - 1)]
            for column in range(0, width, tile):
                summed = broadcast(0, tile)
                for at in range(start, stop - 1):
                    summed += load(inputs, (words[at + (at >= centre)], column), tile)
                store(scratch.mean, (0, column), summed * (1 / (stop - 1 - start)))
            loss += logistic_step(
                scratch.mean, only_row, outputs, targets[n], upcoming, rate, scratch, width, tile
            )
            for column in range(0, width, tile):
                gradient = load(scratch.gradients, (0, column), tile)
                for at in range(start, stop - 1):
                    place = words[at + (at >= centre)], column
                    scale = scales[at + (at >= centre)]
                    store(inputs, place, fma(gradient, scale, load(inputs, place, tile)))
        return loss, len(spans)

    return cbow
