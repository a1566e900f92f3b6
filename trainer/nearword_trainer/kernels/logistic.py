"""The negative-sampling step: SOURCES input rows against shared negatives and some true words.

The step is three small matrix products: the scores, the inputs' gradients and the outputs'.
All three read the weights as they were before it, so a repeated word gets its exact gradient.
Each score has a weight, which says which source predicts which true word, and spreads each such
pair's `negatives` over the step's.
"""

from typing import Any, NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.loss import cross_entropy
from nearword_trainer.kernels.matrices import LINE, aligned_zeros
from nearword_trainer.kernels.products import (
    add_inner,
    add_outer,
    load_rows,
    spread_column,
    store_rows,
    totals,
)
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.simd import (
    LANES,
    broadcast,
    fma,
    load,
    prefetch,
    store,
    total,
    unequal,
)

# Each product keeps two registers for a source, and needs a few more. AVX2 has 16.
SOURCES = 5
EVERY_SOURCE = tuple(range(SOURCES))
PAIR, SQUARE = 2 * LANES, LANES * LANES
SOURCE_LANES, SOURCE_PAIRS = SOURCES * LANES, SOURCES * PAIR
# How many words before a word is a centre its rows are asked for from memory.
AHEAD = 10
# In "0 0 0 0 0" all the pairs make the same correction, and their sum would overshoot. Where a
# step's words come more often than this, its rate falls with the square: both sides repeat.
MAX_REPEATS = 1.4


class StepShape(NamedTuple):
    """A step has up to `positives` true words, and `negatives`.

    `fresh` of those are new draws. The others are the last step's, whose rows are still in cache.
    """

    positives: int
    negatives: int
    fresh: int


class Scratch(NamedTuple):
    """One thread's working space.

    A step's targets are its negatives and then its true words. A kernel fills in `sources`,
    `true_words` and `pairs`: source i predicts `true_words[a:b]` and `true_words[c:d]`, where
    `pairs[i]` is (a, b, c, d). Row n of `labels` has a 1 for each of the first n true words, and
    `noise` is what each negative weighs in one pair. `means` is for sources that stand for
    several rows, and for a copy of each.
    """

    width: int
    shape: StepShape
    sources: Ints
    scales: Floats
    true_words: Ints
    pairs: Ints
    upcoming: Ints
    targets: Ints
    labels: Floats
    noise: Floats
    running: Floats
    weights: Floats
    products: Floats
    errors: Floats
    gradients: Floats
    means: Floats


def make_scratch(width: int, shape: StepShape, negatives_a_pair: int) -> Scratch:
    """Allocate one thread's working space."""
    first, columns = shape.negatives, shape.negatives + shape.positives + LANES
    labels, (noise,) = aligned_zeros(shape.positives + 1, columns), aligned_zeros(1, columns)
    labels[:, first : first + shape.positives] = np.tri(len(labels), shape.positives, -1)
    noise[:first] = negatives_a_pair / max(1, shape.negatives)
    targets = np.zeros(columns, np.int32)
    return Scratch(
        width=width,
        shape=shape,
        sources=np.arange(SOURCES, dtype=np.int32),
        scales=np.ones(SOURCES, np.float32),
        true_words=targets[first:],
        pairs=np.zeros((SOURCES, 4), np.uint32),
        upcoming=np.zeros((SOURCES, 2), np.int32),
        targets=targets,
        labels=labels,
        noise=noise,
        running=aligned_zeros(len(labels), LANES),
        weights=aligned_zeros(SOURCES, columns),
        products=aligned_zeros(SOURCES, columns * LANES),
        errors=aligned_zeros(SOURCES, columns),
        gradients=aligned_zeros(SOURCES, width),
        means=aligned_zeros(2 * SOURCES, width),
    )


@inlined
def look_ahead(windows: Windows, centre: int, source: int, scratch: Scratch) -> None:
    """Have the next step fetch the rows of a word that will soon follow a source's centre."""
    at = min(centre + AHEAD, len(windows.words) - 1)
    scratch.upcoming[source, 0] = windows.words[at]
    scratch.upcoming[source, 1] = windows.targets[at]


@inlined
def next_negatives(windows: Windows, drawn: int, scratch: Scratch) -> int:
    """Where the negatives after those at `windows.targets[drawn]` start, going round the pool."""
    _, negatives, fresh = scratch.shape
    drawn += fresh
    return drawn if drawn + negatives + fresh <= len(windows.targets) else len(windows.words)


@inlined
def logistic_step(
    vectors: Floats,
    inputs: Floats,
    outputs: Floats,
    positives: int,
    pool: Ints,
    rate: float,
    scratch: Scratch,
) -> float:
    """Train the scratch's pairs against the first negatives of `pool`, and return the loss.

    The sources are rows of `vectors`. What to add to each is left in `scratch.gradients`, since it
    may stand for several rows of `inputs`. The outputs are updated.
    """
    s, width, (_, negatives, fresh) = scratch.sources, scratch.width, scratch.shape
    sources, targets = (s[0], s[1], s[2], s[3], s[4]), scratch.targets[: negatives + positives]
    for j in range(negatives):
        targets[j] = pool[j]
    score_targets(vectors, sources, outputs, len(targets), scratch)
    repeats = _weigh(positives, scratch)
    loss = _scores_to_errors(positives, rate * min(1, (MAX_REPEATS / repeats) ** 2), scratch)
    # The rows of later steps are asked for a few at a time, or the core would wait for them.
    for column in range(0, width, PAIR):
        for j in range(negatives, negatives + fresh):
            _prefetch_pair(outputs, pool[j], column)
        if column + PAIR <= width:
            find_gradients(outputs, targets, column, PAIR, broadcast(0, SOURCE_PAIRS), scratch)
        else:
            find_gradients(outputs, targets, column, LANES, broadcast(0, SOURCE_LANES), scratch)
    for column in range(0, width, PAIR):
        for i in range(SOURCES):
            _prefetch_pair(inputs, scratch.upcoming[i, 0], column)
            _prefetch_pair(outputs, scratch.upcoming[i, 1], column)
        if column + PAIR <= width:
            move_outputs(vectors, sources, outputs, targets, column, PAIR, scratch)
        else:
            move_outputs(vectors, sources, outputs, targets, column, LANES, scratch)
    return loss


@inlined
def _prefetch_pair(matrix: Floats, row: int, column: int) -> None:
    for line in range(0, PAIR, LINE):
        prefetch(matrix, (row, column + line))


@inlined
def score_targets(
    vectors: Floats, sources: tuple[int, ...], outputs: Floats, targets: int, scratch: Scratch
) -> None:
    """For each source and target, store a register whose lanes add up to their dot product."""
    for j in range(0, targets, 2):
        two = scratch.targets[j], scratch.targets[min(j + 1, targets - 1)]
        sums = broadcast(0, SOURCE_PAIRS)
        for column in range(0, scratch.width, LANES):
            factors = load_rows(vectors, sources, column, LANES)
            sums = add_outer(factors, load_rows(outputs, two, column, LANES), sums)
        store_rows(scratch.products, EVERY_SOURCE, j * LANES, sums)


@inlined
def _weigh(positives: int, scratch: Scratch) -> float:
    """Weigh each score by the pairs that it takes part in. No word is a negative for itself.

    It returns how many times an average true word is among the step's.
    """
    running, pairs, repeats = scratch.running, scratch.pairs, broadcast(0, LANES)
    for j in range(0, scratch.shape.negatives + positives, LANES):
        # Row n of `running` has the weights of a source that predicts the first n true words.
        noise, others = load(scratch.noise, j, LANES), broadcast(0, LANES)
        for n in range(positives):
            others += unequal(scratch.targets, j, scratch.true_words[n])
            store(running, (n + 1, 0), fma(others, noise, load(scratch.labels, (n + 1, j), LANES)))
        for i in range(SOURCES):
            before = load(running, (pairs[i, 1], 0), LANES) - load(running, (pairs[i, 0], 0), LANES)
            after = load(running, (pairs[i, 3], 0), LANES) - load(running, (pairs[i, 2], 0), LANES)
            store(scratch.weights, (i, j), before + after)
        repeats = fma(positives - others, load(scratch.labels, (positives, j), LANES), repeats)
    return total(repeats) / positives


@inlined
def _scores_to_errors(positives: int, rate: float, scratch: Scratch) -> float:
    losses = broadcast(0, LANES)
    for j in range(0, scratch.shape.negatives + positives, LANES):
        # All the sources at once, since each one's sigmoid is a long chain of dependent steps.
        scores = totals(load_rows(scratch.products, EVERY_SOURCE, j * LANES, SQUARE))
        loss, errors = cross_entropy(scores, load(scratch.labels, (positives, j), LANES))
        weights = load_rows(scratch.weights, EVERY_SOURCE, j, LANES)
        losses = add_inner(loss, weights, losses)
        store_rows(scratch.errors, EVERY_SOURCE, j, errors * (weights * rate))
    return total(losses)


@inlined
def find_gradients(
    outputs: Floats, targets: Ints, column: int, size: int, sums: Any, scratch: Scratch
) -> None:
    for j in range(len(targets)):
        errors = spread_column(scratch.errors, EVERY_SOURCE, j)
        sums = add_outer(errors, load(outputs, (targets[j], column), size), sums)
    store_rows(scratch.gradients, EVERY_SOURCE, column, sums)


@inlined
def move_outputs(
    vectors: Floats,
    sources: tuple[int, ...],
    outputs: Floats,
    targets: Ints,
    column: int,
    size: int,
    scratch: Scratch,
) -> None:
    parts = load_rows(vectors, sources, column, size)
    for j in range(len(targets)):
        errors, place = spread_column(scratch.errors, EVERY_SOURCE, j), (targets[j], column)
        store(outputs, place, add_inner(errors, parts, load(outputs, place, size)))
