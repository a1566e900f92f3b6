"""The negative-sampling step: SOURCES input rows against shared negatives and some true words.

The step is three small matrix products: the scores, the inputs' gradients and the outputs'.
All three read the weights as they were before it, so a repeated word gets its true gradient.
Each score has a weight, which says which source predicts which true word, and spreads each such
pair's `negatives` over the step's.
"""

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels import bfloat16, float32
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.loss import cross_entropy
from nearword_trainer.kernels.matrices import LINE
from nearword_trainer.kernels.products import add_inner, load_rows, totals
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import EVERY_SOURCE, SOURCES, SQUARE, Scratch
from nearword_trainer.kernels.simd import (
    FEATURES,
    LANES,
    broadcast,
    fma,
    load,
    prefetch,
    store,
    total,
    unequal,
)

arithmetic = bfloat16 if "+avx512bf16" in FEATURES else float32
# How many words before a word is a centre its rows are asked for from memory.
AHEAD = 10
# In "0 0 0 0 0" all the pairs make the same correction, and their sum would overshoot. Where a
# step's words come more often than this, its rate falls with the square: both sides repeat.
MAX_REPEATS = 1.4


@inlined
def look_ahead(windows: Windows, n: int, source: int, scratch: Scratch) -> None:
    """Have the next step fetch the rows of a word that will soon follow window n's centre."""
    at = np.uint32(min(windows.spans[np.uint32(n), 1] + AHEAD, len(windows.words) - 1))
    # These are read too slowly for the CPU to foresee it.
    prefetch(windows.spans, (n + AHEAD, 0))
    prefetch(windows.words, at + LINE)
    prefetch(windows.targets, at + LINE)
    scratch.upcoming[0, source] = windows.words[at]
    scratch.upcoming[1, source] = windows.targets[at]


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
    width: int,
    scratch: Scratch,
) -> float:
    """Train the scratch's pairs against the first negatives of `pool`, and return the loss.

    The sources are rows of `vectors`. What to add to each is left in `scratch.gradients`, since it
    may stand for several rows of `inputs`. The outputs are updated.
    """
    s, (_, negatives, fresh) = scratch.sources, scratch.shape
    sources, targets = (s[0], s[1], s[2], s[3], s[4]), scratch.targets[: negatives + positives]
    for j in range(negatives):
        targets[j] = pool[j]
    arithmetic.score_targets(vectors, sources, outputs, targets, width, scratch)
    repeats = _weigh(positives, scratch)
    loss = _scores_to_errors(positives, rate * min(1, (MAX_REPEATS / repeats) ** 2), scratch)
    coming = pool[negatives : negatives + fresh]
    prefetch(coming, LINE)
    arithmetic.find_gradients(outputs, targets, coming, width, scratch)
    arithmetic.move_outputs(vectors, sources, inputs, outputs, targets, width, scratch)
    return loss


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
        arithmetic.store_errors(errors * (weights * rate), j, scratch)
    return total(losses)
