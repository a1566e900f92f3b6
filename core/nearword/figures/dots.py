"""Dot plots: a labelled line for each figure, with its interval."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import wrap
from typing import TYPE_CHECKING

from nearword.figures.figure import GREY
from nearword.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_LABEL = 44


def dot_plot_height(labels: Sequence[str]) -> float:
    line = 0.34 if any(len(label) > LONGEST_LABEL for label in labels) else 0.19
    return 0.9 + line * max(len(labels), 3)


def dot(
    axes: Axes,
    place: int,
    value: float,
    interval: Interval | None,
    colour: str,
    *,
    filled: bool = True,
) -> None:
    if interval:
        axes.plot([interval.low, interval.high], [place, place], color=colour, linewidth=1.2)
    face = colour if filled else "white"
    axes.plot(value, place, "o", color=colour, markerfacecolor=face, markersize=5)


def list_down(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), [_wrapped(label) for label in labels])
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


def _wrapped(label: str) -> str:
    return "\n".join(wrap(label, LONGEST_LABEL, max_lines=2, placeholder="…"))


def short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
