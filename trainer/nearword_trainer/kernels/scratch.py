"""The shape of a word2vec step, and the working space in which a thread takes it."""

from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.matrices import aligned_zeros
from nearword_trainer.kernels.simd import LANES

# Each product keeps two registers for a source, and needs a few more. AVX2 has 16.
SOURCES = 5
EVERY_SOURCE = tuple(range(SOURCES))
SQUARE = LANES * LANES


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
    several rows, and for a copy of each. `upcoming` has input rows and output rows that later steps
    will need, and `paired_errors` is for products in bfloat16.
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
    paired_errors: Floats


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
        upcoming=np.zeros((2, SOURCES), np.int32),
        targets=targets,
        labels=labels,
        noise=noise,
        running=aligned_zeros(len(labels), LANES),
        weights=aligned_zeros(SOURCES, columns),
        products=aligned_zeros(SOURCES, columns * LANES),
        errors=aligned_zeros(SOURCES, columns),
        gradients=aligned_zeros(SOURCES, width),
        means=aligned_zeros(2 * SOURCES, width),
        paired_errors=aligned_zeros(SOURCES, columns),
    )
