from typer import Typer

import nearword
from nearword.queries import contexts as query
from nearword_app.cli.options import ASK, AsCsv, AsJson, Count, ModelDirectory
from nearword_app.cli.output import show

commands = Typer()


@commands.command(rich_help_panel=ASK)
def contexts(
    directory: ModelDirectory,
    word: str,
    k: Count = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the likeliest words around a word, with their probabilities, in a `softmax` model."""
    result = query.contexts(nearword.load(directory), word, k)
    rows = [(found.word, found.probability) for found in result.contexts]
    show(result, ["context", "probability"], rows, as_json=as_json, as_csv=as_csv)
