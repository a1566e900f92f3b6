from collections.abc import Iterator
from typing import Annotated

from typer import Option, Typer

import nearword
from nearword.queries.analogy import Analogy
from nearword_app.cli.intervals import INTERVAL_COLUMNS, interval_cells
from nearword_app.cli.options import ASK, AsCsv, AsJson, Count, ModelDirectory
from nearword_app.cli.output import show

commands = Typer()


@commands.command(rich_help_panel=ASK)
def analogy(
    directory: ModelDirectory,
    a: str,
    b: str,
    c: str,
    k: Count = 10,
    method: Annotated[str, Option(help="add or mul.")] = "add",
    controls: Annotated[bool, Option(help="Show what simpler questions give.")] = True,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """A is to B as C is to what?"""
    result = nearword.load(directory).analogy(a, b, c, k, method=method, controls=controls)
    rows = [(answer.word, answer.score) for answer in result.answers]
    remarks = _controls(result, a, b, c)
    show(result, ["word", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


@commands.command(rich_help_panel=ASK)
def similarity(
    directory: ModelDirectory, a: str, b: str, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Give the cosine of two words, and its 95% interval if the model has replicates."""
    result = nearword.load(directory).similarity(a, b)
    row = (a, b, result.score, *interval_cells(result.interval))
    show(result, ["a", "b", "score", *INTERVAL_COLUMNS], [row], as_json=as_json, as_csv=as_csv)


def _controls(result: Analogy, a: str, b: str, c: str) -> Iterator[str]:
    if (controls := result.controls) is None:
        return
    answer = result.answers[0].word
    yield from ("", "Controls")
    for name, found, question in [
        ("unrestricted", controls.unrestricted, "when the question's own words may win"),
        ("only c", controls.only_c, f"nearest to {c}"),
        ("ignore a", controls.ignore_a, f"nearest to {b} + {c}"),
        ("opposite", controls.opposite, f"nearest to {c} - ({b} - {a})"),
        ("reversed", controls.reversed, f"{b} : {a} :: {answer} : ?, which should give {c}"),
    ]:
        yield f"  {name:<12}  {found.word:<14}  {found.score:7.4f}  {question}"
    if result.offset_mattered:
        yield f"The offset mattered: neither 'only c' nor 'ignore a' gives {answer}."
    else:
        yield f"The offset did not matter: {answer} is also the answer without {a}."
