"""Figures, drawn with matplotlib. It is imported only when one is rendered."""

from nearword.questions.figures.figure import COLOURS, GREY, Figure, check_figure_path

__all__ = ["COLOURS", "GREY", "Figure", "check_figure_path"]
