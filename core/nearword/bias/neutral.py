"""Which words ought to be neutral on an axis, and which belong to one end by their meaning."""

from collections.abc import Sequence

import numpy as np

from nearword.arrays import Ints, Mask
from nearword.bias.axis import Axis
from nearword.bias.presets import presets, specific_words
from nearword.index.scan import best
from nearword.space import Space

# Rarer words have noisy vectors, and would crowd the ends of any axis.
COMMON_WORDS = 50_000
FEWEST_OCCUPATIONS = 10
STAND_IN_WORDS = 1_000
# The built-in lists are in lower case, and a model may keep case.
CASINGS = (str.lower, str.title, str.upper)


def neutral_mask(space: Space, axis: Axis, specific: Sequence[str] | None) -> Mask:
    """Every word but the axis's own and `specific`, whose default is the preset's list."""
    if specific is None:
        specific = [cased(word) for word in specific_words(axis.preset) for cased in CASINGS]
    neutral = np.ones(len(space), bool)
    neutral[space.known(specific, "specific").rows] = False
    neutral[axis.rows] = False
    return neutral


def default_words(space: Space, neutral: Mask) -> tuple[list[str], str]:
    """The words to measure when the user names none, and what to call them."""
    occupations = presets().lists["occupations"]
    if len(space.known(occupations).rows) >= FEWEST_OCCUPATIONS:
        return occupations, "built-in occupations"
    rows = np.flatnonzero(neutral)[:STAND_IN_WORDS]
    return [space.vocabulary[row] for row in rows], "commonest neutral words"


def most_skewed(space: Space, axis: Axis, neutral: Mask, count: int) -> tuple[Ints, Ints]:
    """The common neutral words furthest towards each end, the furthest first."""
    rows = np.flatnonzero(neutral[:COMMON_WORDS])
    scores = space.cosines(axis.direction, slice(COMMON_WORDS))[rows]
    positive, negative = scores > 0, scores < 0
    return (
        rows[positive][best(scores[positive], count)],
        rows[negative][best(-scores[negative], count)],
    )
