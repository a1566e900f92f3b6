"""Words' projections on an axis, their direct bias, and the dot plot that shows them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.parts.noise import noise_of, without_noise
from nearword.questions.bias.axis import (
    NEGLIGIBLE,
    Axis,
    AxisPairs,
    Preset,
    axis_fault,
    end_labels,
    find_axis,
    offsets,
    pair_agreement,
)
from nearword.questions.bias.presets import Pair
from nearword.questions.figures.figure import (
    COLOURS,
    GREY,
    Figure,
    dot_plot_height,
    draw_dot,
    label_rows,
    truncated,
)
from nearword.questions.groups.options import Grouping
from nearword.questions.groups.scores import ByGroup, GroupedUses, groups_figure
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Words,
)
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import finite_or_none, pearson
from nearword.stats.intervals import COSINE_BOUNDS, Interval
from nearword.vectors.space import Space, normalised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POSITIVE_COLOUR, NEGATIVE_COLOUR = COLOURS[1], COLOURS[0]
DRAWN_FROM_EACH_END = 25


@dataclass(frozen=True)
class Projected:
    """One word's projection on an axis.

    `score` is the cosine with the axis: positive towards the pairs' first words.

    `same_as` is set if the word was given before, in this spelling or another. Count it only once.
    """

    word: str
    score: float
    interval: Interval | None
    same_as: str | None = None


@dataclass(frozen=True)
class Projection(Tabular):
    """Words' projections on an axis, with checks of the axis itself.

    `direct_bias` is the mean absolute score, and `interval` is its interval.

    `ends` names the positive end, then the negative: the first pair that points along the axis.
    `explained_variance` is the axis's share of the pairs' variance, and `pair_agreement` the mean
    cosine between two pairs' offsets. `pair_scores` holds each used pair's cosine with the axis: a
    negative one points the other way. `frequency_correlation` is Pearson's r of the scores with log
    count, or with minus log rank where `frequency_from` is `rank`. A figure is null where there is
    too little to compute it from.

    `axis_is_sound` is false if the pairs share no direction, or are one pair with a rare word. A
    built-in axis is then refused.
    """

    scores: list[Projected]
    direct_bias: float | None
    interval: Interval | None
    explained_variance: float
    pair_agreement: float | None
    frequency_correlation: float | None
    frequency_from: Literal["count", "rank"]
    ends: Pair
    pairs_used: list[Pair]
    pair_scores: list[float]
    pairs_skipped: list[Pair]
    missing: list[str]
    axis_is_sound: bool = True

    def figure(self) -> Figure:
        """A dot plot of the words at each end of the axis."""
        return scores_figure(self, DRAWN_FROM_EACH_END)


@dataclass(frozen=True, kw_only=True)
class GroupedProjection(ByGroup, Projection, rows="groups"):
    """Words' projections on an axis, and those of their uses in each of `groups`."""

    def figure(self) -> Figure:
        """A dot plot of each word in each group."""
        first, second = map(truncated, self.ends)
        return groups_figure(self, f"Cosine with the axis from {second} (−) to {first} (+)")


@operation(options=[Grouping])
def projection(
    model: AskedModel,
    words: Annotated[Words, "The words to project."],
    *,
    pairs: AxisPairs = None,
    preset: Preset = None,
    **options: Any,
) -> Projection:
    """Project words on an axis such as she-he or rich-poor, and give their direct bias.

    Example:
        >>> result = model.projection(["queen", "king"], pairs=[("woman", "man")])
        >>> [found.score > 0 for found in result.scores]
        [True, False]
    """
    grouping = Grouping(**options)
    source = grouping.source(model)
    axis = find_axis(source.space, pairs, preset)
    plain = project(source, words, axis)
    if grouping.by is None:
        return plain
    uses = GroupedUses(model, source, words, grouping)
    uses.add_projections(list(dict.fromkeys(uses.first_spellings(words).values())), axis.direction)
    return GroupedProjection(**vars(plain), **vars(uses.result()))


def project(model: LoadedModel, words: Sequence[str], axis: Axis) -> Projection:
    """Score `words` on an axis that has already been found."""
    space = model.space
    known = space.cased.known(words)
    rows = np.array(known.rows, np.int64)
    # A word given twice is scored twice, to keep in step with `words`, but counts once.
    _, distinct, inverse = np.unique(rows, return_index=True, return_inverse=True)
    same_as = [
        None if at == first else known.words[first] for at, first in enumerate(distinct[inverse])
    ]
    # Unlike a matrix product, this rounds a word's score alike whatever else is asked.
    scores = np.einsum("ij,j->i", space.unit(rows), axis.direction).clip(-1, 1)
    bias = direct_bias(scores[distinct])
    intervals: list[Interval | None] = [None] * len(rows)
    bias_interval = None
    if bias is not None and (noise := noise_of(model)):
        errors = axis.errors(space, noise, rows)
        intervals = noise.intervals(scores.tolist(), errors, COSINE_BOUNDS)
        drawn = without_noise(scores[distinct], errors[:, distinct]) + errors[:, distinct]
        bias_interval = noise.interval(bias, float(np.abs(drawn).mean(axis=1).std()), (0, 1))
    correlation = pearson(
        scores[distinct], log_frequency(space, rows[distinct]), tolerance=NEGLIGIBLE
    )
    unit_offsets = normalised(offsets(space, axis.rows))
    return Projection(
        scores=list(map(Projected, known.words, scores.tolist(), intervals, same_as)),
        direct_bias=bias,
        interval=bias_interval,
        explained_variance=float(axis.spectrum[0]),
        pair_agreement=pair_agreement(space, axis.rows),
        frequency_correlation=finite_or_none(correlation) if len(distinct) > 2 else None,
        frequency_from="rank" if space.counts is None else "count",
        ends=end_labels(space, axis),
        pairs_used=axis.pairs,
        pair_scores=(unit_offsets @ axis.direction).clip(-1, 1).tolist(),
        pairs_skipped=axis.skipped,
        missing=list(dict.fromkeys(known.missing + axis.missing)),
        axis_is_sound=axis_fault([space], axis.pairs) is None,
    )


def direct_bias(scores: Floats) -> float | None:
    """The mean absolute score."""
    return float(np.abs(scores).mean(dtype=np.float64)) if len(scores) else None


def log_frequency(space: Space, rows: Ints) -> Floats:
    """The log of each word's count.

    Without counts, Zipf's law makes minus log rank a stand-in, up to a scale and a shift.
    """
    return -np.log(rows + 1) if space.counts is None else np.log(np.maximum(space.counts[rows], 1))


def scores_figure(
    projection: Projection, from_each_end: int, width: float = 6.4, hollow: Collection[str] = ()
) -> Figure:
    """A dot plot of the words at each end of the axis. Those in `hollow` get unfilled dots."""
    distinct = [found for found in projection.scores if found.same_as is None]
    projection = replace(projection, scores=distinct)
    height = dot_plot_height([found.word for found in distinct[: 2 * from_each_end + 1]])
    return Figure(partial(_draw, projection, from_each_end, hollow), (width, height))


def side_colour(score: float) -> str:
    return POSITIVE_COLOUR if score > 0 else NEGATIVE_COLOUR


def _draw(
    projection: Projection, from_each_end: int, hollow: Collection[str], axes: "Axes"
) -> None:
    ranked = sorted(projection.scores, key=lambda found: -found.score)
    rows, labels = list(range(len(ranked))), [found.word for found in ranked]
    if (omitted := len(ranked) - 2 * from_each_end) > 1:
        del ranked[from_each_end:-from_each_end], rows[from_each_end]
        labels[from_each_end:-from_each_end] = [f"… {omitted:,} more"]
    for row, found in zip(rows, ranked, strict=False):
        colour, filled = side_colour(found.score), found.word not in hollow
        draw_dot(axes, row, found.score, found.interval, colour, filled=filled)
    label_rows(axes, labels)
    if omitted > 1:
        axes.get_yticklabels()[from_each_end].set_color(GREY)
    first, second = map(truncated, projection.ends)
    bars = ", with 95% intervals" if any(found.interval for found in ranked) else ""
    axes.set_xlabel(f"Cosine with the axis{bars}")
    axes.set_title(f"← towards {second}", color=NEGATIVE_COLOUR, loc="left")
    axes.set_title(f"towards {first} →", color=POSITIVE_COLOUR, loc="right")
