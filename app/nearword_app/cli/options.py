"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def list_option(help: str, *names: str) -> Any:
    """An option for `word_list`."""
    return Option(*names, metavar="LIST", help=f"{help} A file, or words separated by commas.")


def pairs_option(help: str, *names: str) -> Any:
    """An option for `pair_list`."""
    return Option(*names, metavar="PAIRS", help=f"{help} A file, or pairs as she:he,her:his.")


# Models and files
ModelDirectory = Annotated[Path, Argument(metavar="DIR", help="A model directory.")]
FirstModel = Annotated[Path, Argument(metavar="A", help="A model directory.")]
SecondModel = Annotated[Path, Argument(metavar="B", help="A second model directory.")]
Out = Annotated[Path, Option(metavar="DIR", help="The model directory to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is already at --out.")]
IndexKind = Annotated[
    str,
    Option(
        metavar="KIND", help="The search index: exact, approximate, compressed, or auto (by size)."
    ),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The text encoding of the input files.")]

# Output
Count = Annotated[int, Option("-k", "--k", help="How many words to list.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, as the HTTP route returns it.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]
FigurePath = Annotated[
    Path | None,
    Option("--out", "--figure", metavar="FILE", help="Also draw a figure: .svg, .png or .pdf."),
]

# Words and texts
Word = Annotated[str, Argument(help="A word.")]
OtherWord = Annotated[str, Argument(help="A second word.")]
Words = Annotated[
    list[str] | None,
    Argument(metavar="[WORD]...", help="Words, separated by spaces.", show_default=False),
]
WordsFile = Annotated[
    str | None,
    Option(
        "--words",
        "--words-file",
        metavar="FILE",
        help="A file of words: one per line, CSV or JSON. FILE#NAME picks a column or list.",
    ),
]
Texts = Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Texts, each in quotes.")]
TextsFile = Annotated[
    str | None,
    Option(
        "--texts",
        metavar="FILE",
        help="A file with one text on each line, or a table; - for stdin.",
    ),
]
TextColumn = Annotated[str | None, Option(metavar="COLUMN", help="The table's column of text.")]

# Axes and association tests
AxisPairs = Annotated[
    str | None, pairs_option("The pairs that define the axis, the positive end first.", "--pairs")
]
Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="A built-in axis; see `nearword presets`. Default: gender."),
]
Lists = Annotated[
    str | None,
    Option(metavar="FILE", help="A JSON file or a table of word lists, to refer to by name."),
]
