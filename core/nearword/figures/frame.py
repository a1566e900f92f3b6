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
from typing import TYPE_CHECKING

from nearword.errors import InvalidRequest, WriteRefused
from nearword.figures.style import STYLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
        unfinished = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            unfinished.write_bytes(content)
            unfinished.replace(path)
        except OSError as error:
            unfinished.unlink(missing_ok=True)
            raise WriteRefused(f"Could not write {path}: {error.strerror}.") from error

    def _repr_svg_(self) -> str:
        return self.svg()

    def _render(self, kind: str) -> bytes:
        from matplotlib import figure, style, text

        content = io.BytesIO()
        with (
            _RENDERING,
            style.context(["default", STYLE]),
            warnings.catch_warnings(record=True) as raised,
        ):
            warnings.simplefilter("always")
            page = figure.Figure(self.size)
            self.draw(page.add_subplot())
            # Tick labels are made late, so their formatters need cleaning as well.
            for axes in page.axes:
                for axis in (axes.xaxis, axes.yaxis):
                    if any(NOT_XML.search(label.get_text()) for label in axis.get_ticklabels()):
                        labels = [_legible(label.get_text()) for label in axis.get_ticklabels()]
                        axis.set_ticks(axis.get_ticklocs(), labels)
            for label in page.findobj(text.Text):
                label.set_text(_legible(label.get_text()))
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
    if not path.parent.is_dir():
        raise WriteRefused(f"The folder {path.parent} does not exist. Make it first.")
    if path.exists() and not overwrite:
        raise WriteRefused(f"{path} exists. Add --overwrite to replace it, or choose another name.")
    return kind


def _legible(label: str) -> str:
    return NOT_XML.sub("\ufffd", label)
