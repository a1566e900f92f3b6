"""The studies' figures."""

from __future__ import annotations

import re
from itertools import cycle
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from nearword.figures import COLOURS, GREY
from nearword.figures.dots import dot, list_down
from nearword.files.rows import number
from nearword.runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from nearword.studies.judgements import Judgements
    from nearword.studies.layout import Layout
    from nearword.studies.trend import Trend

MARKERS = "os^Dv"
MOST_TICKS = 20
PERIOD_END = re.compile(r"(?<=\d)(s|-\d{4})$")
# A letter's width and a line's height, as shares of a map's side.
LETTER, LINE = 0.0125, 0.026
# Where a label may stand, as steps right and up, the best first.
SIDES = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
ALL_LABELLED, MOST_LABELS = 100, 5000


def draw_trend(trend: Trend, axes: Axes) -> None:
    x, lines = _places(trend.models), []
    for series, colour, marker in zip(trend.series, cycle(COLOURS), cycle(MARKERS), strict=False):
        scores = np.array([point.score for point in series.points], float)
        bands = [point.interval for point in series.points]
        low, high = np.array([(b.low, b.high) if b else (None, None) for b in bands], float).T
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        # A point between two gaps has no band to stand in.
        axes.vlines(x, low, high, color=colour, alpha=0.4, linewidth=1)
        lines += axes.plot(x, scores, color=colour, marker=marker, markersize=4)
    step = -(-len(x) // MOST_TICKS)
    slanted = sum(len(name) + 2 for name in trend.models[::step]) > 70
    style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(x[::step], trend.models[::step], **style)  # type: ignore[arg-type]
    axes.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)  # A gap at an end keeps its room.
    axes.grid(axis="y")
    if trend.ends:
        axes.axhline(0, color=GREY, linewidth=0.8)
        first, second = trend.ends
        axes.set_ylabel(fill(f"Cosine with the axis from {second} (−) to {first} (+)", 50))
    else:
        axes.set_ylabel(fill(f"Cosine with {trend.to}", 50))
    banded = any(point.interval for series in trend.series for point in series.points)
    axes.set_title("Bands are 95% intervals" if banded else "No intervals: no replicates")
    # Labels are given outright, since a legend would skip a word that starts with an underscore.
    words = [series.word for series in trend.series]
    axes.legend(lines, words, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(words) // 21)


def draw_judgements(judgements: Judgements, axes: Axes) -> None:
    for place, group in enumerate(judgements.groups):
        if group.spearman is not None:
            dot(axes, place, group.spearman, group.interval, COLOURS[0])
    list_down(axes, [group.group for group in judgements.groups])
    kind = "Partial rank" if judgements.partial_frequency else "Rank"
    axes.set_xlabel(f"{kind} correlation of cosine with rating")
    axes.set_title("Lines are 95% intervals")


def draw_layout(layout: Layout, axes: Axes) -> None:
    places = {point.word: (point.x, point.y) for point in layout.points}
    xy = np.array(list(places.values())).reshape(-1, 2)
    for first, second in layout.pairs:
        axes.plot(*zip(places[first], places[second], strict=True), color=GREY, linewidth=0.7)
    seconds = {second for _, second in layout.pairs}
    colours = [COLOURS[word in seconds] for word in places]
    # In a crowd, labels must stand on other words' dots, and are drawn over them.
    size, layer = (16, 4) if len(xy) <= ALL_LABELLED else (4, 2)
    axes.scatter(xy[:, 0], xy[:, 1], s=size, color=colours, zorder=layer)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    _label(axes, list(places), xy)
    if layout.axis_variance:
        axes.set_title(f"Principal components: {layout.explained_variance:.0%} of the variance")
        axes.set_xlabel(f"First component ({layout.axis_variance[0]:.0%})")
        axes.set_ylabel(f"Second component ({layout.axis_variance[1]:.0%})")
    elif layout.stress is not None:
        axes.set_title(f"Non-metric scaling: stress {layout.stress:.3f}")
    elif layout.neighbors_kept is not None:
        axes.set_title(f"t-SNE: {layout.neighbors_kept:.0%} of nearest neighbours stay near")
    if not layout.axis_variance:
        axes.set(xticks=[], yticks=[])


def _label(axes: Axes, words: list[str], xy: Floats) -> None:
    """Each word on the freest side of its point. In a crowd, later words go unlabelled."""
    side, crowded = 1.2 * np.ptp(xy, axis=0).max() if len(xy) else 0, len(xy) > ALL_LABELLED
    taken = np.empty((0, 4)) if crowded else np.column_stack([xy, np.full_like(xy, side * LETTER)])
    for word, point in list(zip(words, xy, strict=True))[:MOST_LABELS]:
        size = side * np.array([LETTER * (len(word) + 1), LINE])
        centres = point + (size + side * LETTER) / 2 * SIDES
        shared = (taken[:, 2:] + size) / 2 - abs(taken[:, :2] - centres[:, None])
        overlaps = shared.clip(min=0).prod(axis=2).sum(axis=1).round(9)
        freest = overlaps.argmin()
        if crowded and overlaps[freest]:
            continue
        taken = np.vstack([taken, [*centres[freest], *size]])
        right, up = SIDES[freest].tolist()
        axes.annotate(
            word,
            point,
            (3 * right, 3 * up),
            textcoords="offset points",
            ha=("center", "left", "right")[right],
            va=("center", "bottom", "top")[up],
            bbox={"color": "white", "alpha": 0.7, "pad": 0, "linewidth": 0},
        )


def _places(names: list[str]) -> Floats:
    """Models named by rising numbers, or by periods such as 1850-1859, are spaced by them."""
    numbers = np.array([number(PERIOD_END.sub("", name)) for name in names], float)
    rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if rising else np.arange(len(names), dtype=float)
