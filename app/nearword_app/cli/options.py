"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

# The headings of `nearword --help`.
MAKE, ASK, STUDY, RUN = "Make a model", "Ask a model", "Study", "Serve and maintain"

ModelDirectory = Annotated[Path, Argument(metavar="DIR", help="A model directory.")]
Out = Annotated[Path, Option(metavar="DIR", help="The model directory to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is already at --out.")]
IndexKind = Annotated[
    str,
    Option(metavar="KIND", help="auto, exact, approximate or compressed. auto chooses by size."),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the files.")]
Count = Annotated[int, Option("-k", "--k", help="How many words to list.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, as the HTTP route returns it.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]
