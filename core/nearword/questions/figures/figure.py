"""Figures rendered on demand as SVG, PNG or PDF, their shared style, and dot plots."""

from __future__ import annotations

import io
import logging
import os
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest
from nearword.stats.intervals import Interval
from nearword.store.output_file import check_new_file, write_new_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as MatplotlibFigure

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#767676"

STYLE: dict[str, Any] = {
    # A word such as `$5 or $6` is not a formula.
    "text.parse_math": False,
    # Text stays text: it can be searched, and the viewer's fonts cover every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "nearword",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
}
MAX_LABEL_LENGTH = 44
MAX_PANEL_COLUMNS = 3

# Without dates, the same figure is the same bytes.
METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "png": {},
    "pdf": {"CreationDate": None},
}
NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# matplotlib's settings and font cache belong to the whole process.
_RENDER_LOCK = threading.Lock()


@dataclass(frozen=True)
class Figure:
    """A plot that can be saved, or shown in a notebook.

    `draw` draws it on matplotlib axes. `size` is width and height in inches.
    """

    draw: Callable[[Axes], object]
    size: tuple[float, float] = (6.4, 4.0)

    def svg(self) -> str:
        """The figure as one `<svg>` element, which can stand alone or inside a page."""
        document = self._render("svg").decode()
        return document[document.index("<svg") :]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the figure to a file, whose suffix chooses the format: .svg, .png or .pdf."""
        path = Path(path)
        content = self._render(check_figure_path(path, overwrite=overwrite))
        write_new_file(path, content, overwrite=overwrite)

    def _repr_svg_(self) -> str:
        return self.svg()

    def _render(self, kind: str) -> bytes:
        require("matplotlib", "A figure")
        from matplotlib import figure, style

        content = io.BytesIO()
        with (
            _RENDER_LOCK,
            style.context(["default", STYLE]),
            warnings.catch_warnings(record=True) as raised,
        ):
            warnings.simplefilter("always")
            page = figure.Figure(self.size)
            self.draw(page.add_subplot())
            _replace_control_characters(page)
            page.savefig(content, format=kind, metadata=METADATA[kind])
        if kind != "svg" and any("missing from" in str(note.message) for note in raised):
            logging.getLogger("nearword").warning(
                "The figure's font lacks some of these letters. Save it as .svg, which shows them."
            )
        return content.getvalue()


def check_figure_path(path: Path, *, overwrite: bool) -> str:
    """Check that a figure can be saved at `path`, and return the format that it names.

    Call it before long work, to refuse early.
    """
    kind = path.suffix.lower().removeprefix(".")
    if kind not in METADATA:
        raise InvalidRequest(f"{path} names no figure format. End it in .svg, .png or .pdf.")
    require("matplotlib", "A figure")
    check_new_file(path, overwrite=overwrite)
    return kind


def dot_plot_height(labels: Sequence[str]) -> float:
    """The height in inches of a dot plot with a row for each label."""
    line = 0.34 if any(len(label) > MAX_LABEL_LENGTH for label in labels) else 0.19
    return 0.9 + line * max(len(labels), 3)


def draw_dot(
    axes: Axes,
    row: int,
    value: float,
    interval: Interval | None,
    colour: str,
    *,
    filled: bool = True,
) -> None:
    """Draw one row of a dot plot: a value, and its interval as a line."""
    if interval:
        axes.plot([interval.low, interval.high], [row, row], color=colour, linewidth=1.2)
    face = colour if filled else "white"
    axes.plot(value, row, "o", color=colour, markerfacecolor=face, markersize=5)


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label a dot plot's rows from the top down, and mark zero."""
    axes.set_yticks(range(len(labels)), [_wrapped(label) for label in labels])
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


def panel_grid(count: int) -> tuple[int, int]:
    """The rows and columns of a figure with that many panels."""
    rows = max(1, -(-count // MAX_PANEL_COLUMNS))
    return rows, max(1, -(-count // rows))


def panels(axes: Axes, count: int) -> list[Axes]:
    """Replace a figure's axes with some panels on one scale."""
    page = axes.figure
    axes.remove()
    grid = list(page.subplots(*panel_grid(count), sharex=True, sharey=True, squeeze=False).flat)
    for at in range(max(count, 1), len(grid)):
        grid[at].remove()
        grid[at - panel_grid(count)[1]].tick_params(labelbottom=True)
    return grid[:count]


def truncated(label: str) -> str:
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def _wrapped(label: str) -> str:
    return "\n".join(wrap(label, MAX_LABEL_LENGTH, max_lines=2, placeholder="…"))


def _replace_control_characters(page: MatplotlibFigure) -> None:
    """Replace the characters in the figure's text that would make an SVG invalid."""
    from matplotlib.text import Text

    # Tick labels are written afresh on each drawing, so they are replaced at their source.
    for axis in (axis for axes in page.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if any(map(NOT_XML.search, labels)):
            axis.set_ticks(axis.get_ticklocs(), [NOT_XML.sub("\ufffd", text) for text in labels])
    for label in page.findobj(Text):
        label.set_text(NOT_XML.sub("\ufffd", label.get_text()))
