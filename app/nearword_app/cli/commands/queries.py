from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword_app.cli.options import ASK, AsCsv, AsJson, Count, ModelDirectory
from nearword_app.cli.output import show

commands = Typer()


@commands.command(rich_help_panel=ASK)
def neighbors(
    directory: ModelDirectory,
    word: Annotated[str, Argument(help="The word to start from.")],
    k: Count = 10,
    exact: Annotated[bool, Option("--exact", help="Compare with every word.")] = False,
    max_rank: Annotated[int | None, Option(help="List only the N commonest words.")] = None,
    min_count: Annotated[int | None, Option(help="List only words seen this often.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words closest to a word."""
    model = nearword.load(directory)
    result = model.neighbors(word, k, exact=exact, max_rank=max_rank, min_count=min_count)
    rows = [(found.word, found.score, found.count) for found in result.neighbors]
    show(result, ["word", "score", "count"], rows, as_json=as_json, as_csv=as_csv)


@commands.command(rich_help_panel=ASK)
def analogy(
    directory: ModelDirectory,
    a: str,
    b: str,
    c: str,
    k: Count = 10,
    method: Annotated[str, Option(help="add or mul.")] = "add",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """A is to B as C is to what?"""
    result = nearword.load(directory).analogy(a, b, c, k, method=method)
    rows = [(answer.word, answer.score) for answer in result.answers]
    show(result, ["word", "score"], rows, as_json=as_json, as_csv=as_csv)


@commands.command(rich_help_panel=ASK)
def similarity(
    directory: ModelDirectory, a: str, b: str, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Give the cosine of two words."""
    result = nearword.load(directory).similarity(a, b)
    show(result, ["a", "b", "score"], [(a, b, result.score)], as_json=as_json, as_csv=as_csv)
