"""The studies' figures."""

from __future__ import annotations

import re
from itertools import cycle, product
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats
from nearword.figures import COLOURS, GREY
from nearword.figures.dots import dot, list_down
from nearword.files.rows import number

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
    slanted = sum(len(name) + 2 for name in trend.models[::step]) > 60
    style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(x[::step], trend.models[::step], **style)  # type: ignore[arg-type]
    axes.grid(axis="y")
    if trend.to is None:
        axes.axhline(0, color=GREY, linewidth=0.8)
        first, second = trend.pairs_used[0]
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
    axes.scatter(*xy.T, s=16 if len(xy) < 200 else 4, color=COLOURS[0], zorder=2)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    _label(axes, list(places), xy)
    if layout.axis_variance:
        axes.set_title(f"Principal components: {layout.explained_variance:.0%} of the variance")
        axes.set_xlabel(f"First component ({layout.axis_variance[0]:.0%})")
        axes.set_ylabel(f"Second component ({layout.axis_variance[1]:.0%})")
    elif layout.stress is not None:
        axes.set_title(f"Non-metric scaling: stress {layout.stress:.3f}")
    if not layout.axis_variance:
        axes.set(xticks=[], yticks=[])


def _label(axes: Axes, words: list[str], xy: Floats) -> None:
    """Each word in the first free corner of its point. In a crowd, later words go unlabelled."""
    side = 1.2 * np.ptp(xy, axis=0).max() if len(xy) else 0
    boxes = np.empty((0, 4))
    for word, point in zip(words, xy, strict=True):
        size = side * np.array([LETTER * (len(word) + 1), LINE])
        for up, right in product((1, -1), repeat=2):
            centre = point + size / 2 * (right, up)
            if not (abs(boxes[:, :2] - centre) < (boxes[:, 2:] + size) / 2).all(axis=1).any():
                boxes = np.vstack([boxes, [*centre, *size]])
                anchor = {
                    "ha": "left" if right > 0 else "right",
                    "va": "bottom" if up > 0 else "top",
                }
                axes.annotate(
                    word, point, (2 * right, 2 * up), textcoords="offset points", **anchor
                )  # type: ignore[arg-type]
                break


def _places(names: list[str]) -> Floats:
    """Models named by rising numbers, or by periods such as 1850-1859, are spaced by them."""
    numbers = np.array([number(PERIOD_END.sub("", name)) for name in names], float)
    rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if rising else np.arange(len(names), dtype=float)
