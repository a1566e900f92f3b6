"""Figures, drawn with matplotlib. It is imported only when one is rendered."""

from nearword.figures.frame import Figure, check_figure_path
from nearword.figures.style import COLOURS, GREY

__all__ = ["COLOURS", "GREY", "Figure", "check_figure_path"]
