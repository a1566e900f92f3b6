"""Texts given on the command line, in a file, or both."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearword import InvalidRequest
from nearword.files.texts import read_texts

Texts = Annotated[list[str] | None, Argument(metavar="[TEXT]...")]
TextsFile = Annotated[
    str | None, Option("--texts", metavar="FILE", help="A text a line, or a table; - for stdin.")
]
TextColumn = Annotated[str | None, Option(metavar="COLUMN", help="The table's column of text.")]


def gather_texts(
    typed: list[str] | None, file: str | None, column: str | None, encoding: str
) -> list[str]:
    if not typed and file is None:
        raise InvalidRequest("Give some texts in quotes, or a file with --texts.", "texts")
    for text in typed or []:
        if Path(text).suffix.lower() in (".txt", ".csv", ".tsv", ".jsonl") and " " not in text:
            raise InvalidRequest(f"{text} looks like a file. Give it as --texts {text}.")
    read = [] if file is None else read_texts(file, column=column, encoding=encoding)
    return [*(typed or []), *read]
