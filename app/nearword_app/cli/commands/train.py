"""Commands that train word vectors: `train`, its preview `tokenize`, and `fetch` for data."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING

from nearword import InvalidRequest
from nearword.files import downloads
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import Cell, print_csv
from nearword_app.cli.terminal import printable
from nearword_trainer.corpus.options import CorpusOptions, TokenizerOptions
from nearword_trainer.pipeline import operations
from nearword_trainer.runtime.settings import Settings

if TYPE_CHECKING:
    from nearword_trainer.pipeline.preview import Line

HEADINGS = {
    Settings: "The algorithm's settings",
    TokenizerOptions: "Reading the corpus",
    CorpusOptions: "Reading the corpus",
}
PANELS = {field.name: heading for group, heading in HEADINGS.items() for field in fields(group)}


@command(
    operations.train,
    operations.train_split,
    positional=["corpus"],
    without=["texts"],
    required=["corpus", "out"],
    optional=["split_by"],
    panels=PANELS,
    formats=(),
)
def train(call: Call) -> None:
    if "split_by" in call.arguments:
        if call.arguments.pop("update", False) or "retire" in call.arguments:
            raise InvalidRequest("An update is of one model. Leave out `split_by`.", "split_by")
        call.run(operations.train_split)
    elif "period" in call.arguments:
        raise InvalidRequest("`period` groups the dates of a column: name it with `split_by`.")
    else:
        call.run()


@command(operations.preview, panels=PANELS)
def tokenize(call: Call) -> None:
    """Preview the tokens that training would see, with a blank line between documents."""
    from nearword_trainer.pipeline.preview import Preview

    if call.format == "json":
        call.show(Preview(list(call.run())))
    elif call.format == "csv":
        _print_rows(list(call.run()))
    else:
        _print_tokens(call.run())


@command(downloads.fetch, formats=())
def fetch(call: Call) -> None:
    """Download a public data set into NEARWORD_DATA, once, and print its path."""
    print(call.run())


def _print_rows(lines: list["Line"]) -> None:
    header = ["document", "line", *(lines[0].metadata if lines else []), "tokens"]
    rows: list[list[Cell]] = [
        [line.document, line.line, *line.metadata.values(), " ".join(line.tokens)] for line in lines
    ]
    print_csv([header, *rows])


def _print_tokens(lines: Iterable["Line"]) -> None:
    """Print the tokens as they come. Pieces of one long line are joined again."""
    last = None
    for line in lines:
        separator = " " if last and last.line == line.line else "\n"
        if last is None or last.document != line.document:
            values = ", ".join(f"{name}={value}" for name, value in line.metadata.items())
            separator = ("\n\n" if last else "") + (f"# {printable(values)}\n" if values else "")
        print(separator + printable(" ".join(line.tokens)), end="")
        last = line
    if last:
        print(flush=True)
