"""A figure is a function that draws on axes, rendered on demand as SVG, PNG or PDF."""

from __future__ import annotations

import io
import logging
import os
import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearword.runtime.errors import InvalidRequest
from nearword.store.output_file import check_new_file, write_new_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

# MERGED: The look that every figure shares.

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


# Without dates, the same figure is the same bytes.
METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "png": {},
    "pdf": {"CreationDate": None},
}
NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# matplotlib's settings and font cache belong to the whole process.
_RENDERING = threading.Lock()


@dataclass(frozen=True)
class Figure:
    """`size` is width and height in inches."""

    draw: Callable[[Axes], object]
    size: tuple[float, float] = (6.4, 4.0)

    def svg(self) -> str:
        """One `<svg>` element, which can stand alone or inside a page."""
        document = self._render("svg").decode()
        return document[document.index("<svg") :]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """The suffix chooses the format: .svg, .png or .pdf."""
        path = Path(path)
        content = self._render(check_figure_path(path, overwrite=overwrite))
        write_new_file(path, content, overwrite=overwrite)

    def _repr_svg_(self) -> str:
        return self.svg()

    def _render(self, kind: str) -> bytes:
        from matplotlib import figure, style

        content = io.BytesIO()
        with (
            _RENDERING,
            style.context(["default", STYLE]),
            warnings.catch_warnings(record=True) as raised,
        ):
            warnings.simplefilter("always")
            page = figure.Figure(self.size)
            self.draw(page.add_subplot())
            _make_legible(page)
            page.savefig(content, format=kind, metadata=METADATA[kind])
        if kind != "svg" and any("missing from" in str(note.message) for note in raised):
            logging.getLogger("nearword").warning(
                "The figure's font lacks some of these letters. Save it as .svg, which shows them."
            )
        return content.getvalue()


def check_figure_path(path: Path, *, overwrite: bool) -> str:
    """The format that `path` asks for. Call it before long work, to refuse early."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in METADATA:
        raise InvalidRequest(f"{path} names no figure format. End it in .svg, .png or .pdf.")
    check_new_file(path, overwrite=overwrite)
    return kind


def _make_legible(page: Page) -> None:
    """A control character in a word would make the SVG invalid."""
    from matplotlib.text import Text

    # Tick labels are written afresh on each drawing, so they are replaced at their source.
    for axis in (axis for axes in page.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if any(map(NOT_XML.search, labels)):
            axis.set_ticks(axis.get_ticklocs(), [NOT_XML.sub("\ufffd", text) for text in labels])
    for label in page.findobj(Text):
        label.set_text(NOT_XML.sub("\ufffd", label.get_text()))
