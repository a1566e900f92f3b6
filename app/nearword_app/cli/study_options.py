"""Arguments and flags that the studies share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

FirstModel = Annotated[Path, Argument(metavar="A", help="A model directory.")]
SecondModel = Annotated[Path, Argument(metavar="B", help="Another.")]
FigurePath = Annotated[
    Path | None,
    Option("--out", "--figure", metavar="FILE", help="Also draw a figure: .svg, .png or .pdf."),
]


def column_names(values: list[str] | None) -> list[str]:
    """From a flag that may be repeated, or hold several names parted by commas."""
    return [name.strip() for value in values or [] for name in value.split(",") if name.strip()]
