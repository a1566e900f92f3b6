"""Indirect bias: how much of two words' similarity they owe to an axis (Bolukbasi et al. 2016)."""

from dataclasses import dataclass
from typing import Annotated

from nearword.parts.loaded import AskedModel
from nearword.parts.replicates import replicates_of, unit_or_nan
from nearword.questions.bias.axis import NEGLIGIBLE, AxisPairs, Preset, find_axis, remove_direction
from nearword.questions.bias.presets import Pair
from nearword.runtime.arrays import Floats
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Word,
)
from nearword.stats.intervals import Interval, interval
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
    rows = [model.space.row(a, "a"), model.space.row(b, "b")]
    axis = find_axis(model.space, pairs, preset)
    units = model.space.unit(rows)
    score = _share_due_to(units, axis.direction)
    replicated = [
        _share_due_to(unit_or_nan(s, rows), axis.direction_in(s)) for s in replicates_of(model)
    ]
    return IndirectBias(
        score,
        interval(score, replicated),
        float((units[0] @ units[1]).clip(-1, 1)),
        axis.pairs,
        axis.skipped,
        axis.missing,
    )


def _share_due_to(units: Floats, direction: Floats) -> float | None:
    similarity, rest = units[0] @ units[1], remove_direction(units, direction)
    if not (abs(similarity) > NEGLIGIBLE and lengths(rest).min() > NEGLIGIBLE):
        return None
    first, second = normalised(rest)
    return float((similarity - first @ second) / similarity)
