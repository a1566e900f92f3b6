"""Skip-gram and CBOW over a block's windows."""

from collections.abc import Callable
from functools import cache

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.logistic import logistic_step, look_ahead, next_negatives
from nearword_trainer.kernels.matrices import add_row
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import SOURCES, Scratch
from nearword_trainer.kernels.simd import broadcast, fma, load, store

# (inputs, outputs, windows, scales, rate, scratch) -> (summed loss, predictions)
# Each of `windows.words` takes the fraction of its steps that `scales` holds in the same place.
Train = Callable[[Floats, Floats, Windows, Floats, float, Scratch], tuple[float, int]]
# (width, tile) -> a kernel for rows of that layout
KernelFactory = Callable[[int, int], Train]


@inlined
def _span(spans: Ints, n: int) -> tuple[np.intp, np.intp, np.intp]:
    # Through unsigned numbers, or every use would check for an index from the end.
    start, centre, stop = spans[np.uint32(n), 0], spans[np.uint32(n), 1], spans[np.uint32(n), 2]
    return np.intp(np.uint32(start)), np.intp(np.uint32(centre)), np.intp(np.uint32(stop))


@inlined
def predict_contexts(
    vectors: Floats,
    inputs: Floats,
    outputs: Floats,
    windows: Windows,
    n: int,
    drawn: int,
    rate: float,
    width: int,
    scratch: Scratch,
) -> tuple[float, int, int]:
    """Train the scratch's sources, as the centres of windows `n` and on, to predict their contexts.

    Neighbouring windows overlap, so they share most of a step's true words. The negatives start at
    `windows.targets[drawn]`. It returns the summed loss, the pairs, and the next `drawn`.
    """
    words, spans, targets = windows
    count, first, last = min(SOURCES, len(spans) - n), len(words), 0
    loss, pairs = 0.0, 0
    for i in range(count):
        start, centre, stop = _span(spans, n + i)
        first, last, pairs = min(first, start), max(last, stop), pairs + stop - start - 1
        look_ahead(windows, n + i, i, scratch)
    for steps_left in range((last - first - 1) // scratch.shape.positives + 1, 0, -1):
        positives = (last - first) // steps_left
        for j in range(positives):
            scratch.true_words[j] = targets[first + j]
        for i in range(SOURCES):
            start, centre, stop = _span(spans, n + min(i, count - 1))
            for end, at in enumerate((start, centre, centre + 1, stop)):
                scratch.pairs[i, end] = min(max(at - first, 0), positives) * (i < count)
        pool = targets[drawn:]
        loss += logistic_step(vectors, inputs, outputs, positives, pool, rate, width, scratch)
        for i in range(count):
            add_row(vectors, scratch.sources[i], scratch.gradients, i, scratch.scales[i])
        first, drawn = first + positives, next_negatives(windows, drawn, scratch)
    return loss, pairs, drawn


@cache
def skipgram_kernel(width: int, tile: int) -> Train:
    """The skip-gram kernel, compiled for rows of this width."""

    @kernel
    def skipgram(
        inputs: Floats,
        outputs: Floats,
        windows: Windows,
        scales: Floats,
        rate: float,
        scratch: Scratch,
    ) -> tuple[float, int]:
        """Each centre predicts its context."""
        words, spans, _ = windows
        loss, pairs, drawn = 0.0, 0, len(words)
        for n in range(0, len(spans), SOURCES):
            for i in range(SOURCES):
                _, centre, _ = _span(spans, min(n + i, len(spans) - 1))
                scratch.sources[i], scratch.scales[i] = words[centre], scales[centre]
            done = predict_contexts(
                inputs, inputs, outputs, windows, n, drawn, rate, width, scratch
            )
            loss, pairs, drawn = loss + done[0], pairs + done[1], done[2]
        return loss, pairs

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
        means, steps = scratch.means, (len(spans) + SOURCES - 1) // SOURCES
        loss, drawn = 0.0, len(words)
        for step in range(steps):
            # Windows far apart. Among neighbours a word would meet the same negatives many times.
            taken = range(step, len(spans), steps)
            for i in range(SOURCES):
                scratch.pairs[i, 0], scratch.pairs[i, 1] = (
                    min(i, len(taken)),
                    min(i + 1, len(taken)),
                )
            for i, n in enumerate(taken):
                start, centre, stop = _span(spans, n)
                scratch.true_words[i] = targets[centre]
                look_ahead(windows, n, i, scratch)
                for column in range(0, width, tile):
                    summed = broadcast(0, tile)
                    for at in range(start, stop - 1):
                        summed += load(inputs, (words[at + (at >= centre)], column), tile)
                    store(means, (i, column), summed * (1 / (stop - 1 - start)))
            loss += logistic_step(
                means, inputs, outputs, len(taken), targets[drawn:], rate, width, scratch
            )
            drawn = next_negatives(windows, drawn, scratch)
            for i, n in enumerate(taken):
                start, centre, stop = _span(spans, n)
                for column in range(0, width, tile):
                    gradient = load(scratch.gradients, (i, column), tile)
                    for at in range(start, stop - 1):
                        place = words[at + (at >= centre)], column
                        scale = scales[at + (at >= centre)]
                        store(inputs, place, fma(gradient, scale, load(inputs, place, tile)))
        return loss, len(spans)

    return cbow
