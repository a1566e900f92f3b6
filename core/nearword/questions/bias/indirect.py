"""Indirect bias: how much of two words' similarity they owe to an axis (Bolukbasi et al. 2016)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from nearword.parts.loaded import AskedModel
from nearword.parts.noise import noise_of
from nearword.questions.bias.axis import NEGLIGIBLE, AxisPairs, Preset, find_axis, remove_direction
from nearword.questions.bias.presets import Pair
from nearword.runtime.arrays import Floats
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Word,
)
from nearword.stats.intervals import LEVEL, UNBOUNDED, Interval, Z
from nearword.vectors.space import lengths, normalised


@dataclass(frozen=True)
class IndirectBias:
    """The part of two words' similarity that is due to an axis.

    `score` is the share of `similarity` that is lost when the axis is removed from both words.
    Being a ratio it is unsteady where the similarity is small. It is null where the similarity is
    zero, or where a word lies on the axis.
    """

    score: float | None
    interval: Interval | None
    similarity: float
    pairs_used: list[Pair]
    pairs_skipped: list[Pair]
    missing: list[str]


@operation
def indirect_bias(
    model: AskedModel,
    a: Word,
    b: Annotated[Word, "A second word."],
    *,
    pairs: AxisPairs = None,
    preset: Preset = None,
) -> IndirectBias:
    """The share of two words' similarity that is due to an axis."""
    space = model.space
    rows = np.array([space.cased.row(a, "a"), space.cased.row(b, "b")])
    axis = find_axis(space, pairs, preset)
    units = space.unit(rows)
    similarity, along = float((units[0] @ units[1]).clip(-1, 1)), units @ axis.direction
    rest = remove_direction(units, axis.direction)
    score = interval = None
    if abs(similarity) > NEGLIGIBLE and lengths(rest).min() > NEGLIGIBLE:
        first, second = normalised(rest)
        score = float((similarity - first @ second) / similarity)
    if score is not None and (noise := noise_of(model)):
        cosines = similarity + noise.pair_errors(rows[:1], rows[1:])[:, 0]
        drawn = _share_due_to(cosines, *(along + axis.errors(space, noise, rows)).T)
        # A ratio has heavy tails, which a standard deviation would follow.
        interval = noise.interval(
            score, float(np.quantile(abs(drawn - score), LEVEL)) / Z, UNBOUNDED
        )
    return IndirectBias(score, interval, similarity, axis.pairs, axis.skipped, axis.missing)


def _share_due_to(cosines: Floats, first: Floats, second: Floats) -> Floats:
    """The score, from two words' cosine and each one's projection on the axis."""
    rest = np.sqrt((1 - first**2).clip(min=NEGLIGIBLE) * (1 - second**2).clip(min=NEGLIGIBLE))
    return 1 - ((cosines - first * second) / rest).clip(-1, 1) / cosines
