from typer import Typer

import nearword
from nearword_app.cli.options import ASK, AsCsv, AsJson, Count, ModelDirectory
from nearword_app.cli.output import show

commands = Typer()


@commands.command(rich_help_panel=ASK)
def explain(
    directory: ModelDirectory,
    word: str,
    k: Count = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the contexts that weigh most in a word's vector, in a `hal` model."""
    result = nearword.load(directory).explain(word, k)
    rows = [(found.context, found.side, found.weight) for found in result.dimensions]
    show(result, ["context", "side", "weight"], rows, as_json=as_json, as_csv=as_csv)
