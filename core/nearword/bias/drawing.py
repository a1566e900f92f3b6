"""Words along an axis, as a figure."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from nearword.figures import COLOURS, GREY, Figure
from nearword.figures.dots import dot, dot_plot_height, list_down, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from nearword.bias.projection import Projection

POSITIVE, NEGATIVE = COLOURS[1], COLOURS[0]


def scores_figure(
    projection: Projection, from_each_end: int, width: float = 6.4, hollow: Collection[str] = ()
) -> Figure:
    height = dot_plot_height([found.word for found in projection.scores[: 2 * from_each_end + 1]])
    return Figure(partial(_draw, projection, from_each_end, hollow), (width, height))


def side_colour(score: float) -> str:
    return POSITIVE if score > 0 else NEGATIVE


def _draw(projection: Projection, from_each_end: int, hollow: Collection[str], axes: Axes) -> None:
    ranked = sorted(projection.scores, key=lambda found: -found.score)
    places, labels = list(range(len(ranked))), [found.word for found in ranked]
    if (between := len(ranked) - 2 * from_each_end) > 1:
        del ranked[from_each_end:-from_each_end], places[from_each_end]
        labels[from_each_end:-from_each_end] = [f"… {between:,} more"]
    for place, found in zip(places, ranked, strict=False):
        colour, filled = side_colour(found.score), found.word not in hollow
        dot(axes, place, found.score, found.interval, colour, filled=filled)
    list_down(axes, labels)
    if between > 1:
        axes.get_yticklabels()[from_each_end].set_color(GREY)
    first, second = map(short, projection.ends)
    bars = ", with 95% intervals" if any(found.interval for found in ranked) else ""
    axes.set_xlabel(f"Cosine with the axis{bars}")
    axes.set_title(f"← towards {second}", color=NEGATIVE, loc="left")
    axes.set_title(f"towards {first} →", color=POSITIVE, loc="right")
