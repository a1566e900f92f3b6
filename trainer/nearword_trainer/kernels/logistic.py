"""The negative-sampling step: a few input rows against a true word and its negatives.

The step is three small matrix products: the scores, the inputs' gradients and the outputs'.
All three read the weights as they were before it, so a repeated word gets its exact gradient.
"""

from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.matrices import LINE, aligned_zeros
from nearword_trainer.kernels.scores import add_products, cross_entropy, totals
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, prefetch, store, total

# More inputs than this, all pushing on one output row at once, would overshoot.
MAX_SOURCES = 10
# Two inputs by six outputs make twelve running sums: all that AVX2's registers hold.
GROUP = 6
GROUP_LANES = GROUP * LANES


class Scratch(NamedTuple):
    """One thread's working space. `errors` has a row for each source, a column for each target."""

    width: int
    sources: Ints
    labels: Floats
    counted: Floats
    errors: Floats
    gradients: Floats
    mean: Floats


def make_scratch(width: int, negatives: int) -> Scratch:
    """Allocate one thread's working space."""
    columns = 1 + negatives + LANES
    labels, counted = aligned_zeros(2, columns)
    labels[0] = counted[0] = 1
    return Scratch(
        width=width,
        sources=np.zeros(MAX_SOURCES, np.int32),
        labels=labels,
        counted=counted,
        errors=aligned_zeros(MAX_SOURCES, columns),
        gradients=aligned_zeros(MAX_SOURCES, width),
        mean=aligned_zeros(1, width),
    )


@inlined
def logistic_step(
    inputs: Floats,
    sources: Ints,
    outputs: Floats,
    targets: Ints,
    upcoming: Ints,
    rate: float,
    scratch: Scratch,
    width: int,
    tile: int,
) -> float:
    """Train `inputs[sources]` to predict `targets[0]` and not the other targets; return the loss.

    The outputs are updated. What to add to each source is left in `scratch.gradients`, since a
    source may stand for several rows. The `upcoming` outputs are fetched meanwhile.
    """
    errors = scratch.errors
    for j in range(1, len(targets)):
        scratch.counted[j] = targets[j] != targets[0]
    # Given a constant width, LLVM unrolls the scoring in full and runs out of registers.
    _score(inputs, sources, outputs, targets, errors, scratch.width)
    loss = _scores_to_errors(len(sources), len(targets), rate, scratch)
    for column in range(0, width, tile):
        for i in range(len(sources)):
            gradient = broadcast(0, tile)
            for j in range(len(targets)):
                gradient = fma(load(outputs, (targets[j], column), tile), errors[i, j], gradient)
            store(scratch.gradients, (i, column), gradient)
        for j in range(len(targets)):
            for line in range(0, tile, LINE):
                prefetch(outputs, (upcoming[j], column + line))
            row = load(outputs, (targets[j], column), tile)
            for i in range(len(sources)):
                row = fma(load(inputs, (sources[i], column), tile), errors[i, j], row)
            store(outputs, (targets[j], column), row)
    return loss


@inlined
def add_row(
    matrix: Floats, row: int, changes: Floats, change: int, scale: float, width: int
) -> None:
    """Add `scale` times `changes[change]` to `matrix[row]`."""
    for column in range(0, width, LANES):
        step = load(changes, (change, column), LANES)
        store(matrix, (row, column), fma(step, scale, load(matrix, (row, column), LANES)))


@inlined
def _score(
    inputs: Floats, sources: Ints, outputs: Floats, targets: Ints, scores: Floats, width: int
) -> None:
    # A block that runs off the end repeats the last source or target.
    last = len(targets) - 1
    for j in range(0, len(targets), GROUP):
        group = (
            targets[j],
            targets[min(j + 1, last)],
            targets[min(j + 2, last)],
            targets[min(j + 3, last)],
            targets[min(j + 4, last)],
            targets[min(j + 5, last)],
        )
        for i in range(0, len(sources), 2):
            one, other = sources[i], sources[min(i + 1, len(sources) - 1)]
            ones = others = broadcast(0, GROUP_LANES)
            for column in range(0, width, LANES):
                pair = load(inputs, (one, column), LANES), load(inputs, (other, column), LANES)
                ones, others = add_products(outputs, group, column, pair, (ones, others))
            store(scores, (i, j), totals(ones))
            store(scores, (i + 1, j), totals(others))


@inlined
def _scores_to_errors(sources: int, targets: int, rate: float, scratch: Scratch) -> float:
    losses = broadcast(0, LANES)
    for j in range(0, targets, LANES):
        labels, counted = load(scratch.labels, j, LANES), load(scratch.counted, j, LANES)
        for i in range(sources):
            loss, error = cross_entropy(load(scratch.errors, (i, j), LANES), labels)
            losses = fma(loss, counted, losses)
            store(scratch.errors, (i, j), error * (counted * rate))
    return total(losses)
