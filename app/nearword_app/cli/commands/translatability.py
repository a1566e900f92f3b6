from collections.abc import Iterator
from typing import Annotated

from typer import Option, Typer

import nearword
from nearword.studies import translatability as scoring
from nearword.studies.dictionaries import read_dictionary
from nearword_app.cli.intervals import figure
from nearword_app.cli.options import STUDY, AsCsv, AsJson, Encoding
from nearword_app.cli.output import Cell, show
from nearword_app.cli.study_options import FirstModel, SecondModel, column_names
from nearword_app.cli.terminal import shown_progress

NEIGHBORS_SHOWN = 6

commands = Typer()


@commands.command(rich_help_panel=STUDY)
def translatability(
    a: FirstModel,
    b: SecondModel,
    dictionary: Annotated[
        str, Option(metavar="FILE", help="Pairs of words, or a table with a column a language.")
    ],
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The two languages' columns. Default: those that fit best."),
    ] = None,
    word: Annotated[str | None, Option(help="Show the four steps for this word.")] = None,
    k: Annotated[int, Option("-k", "--k", help="How many nearest pairs to correlate.")] = 100,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Score how well each word and its translation keep the same neighbours."""
    models = nearword.load(a), nearword.load(b)
    pairs = read_dictionary(dictionary, *models, columns=column_names(columns), encoding=encoding)
    with shown_progress() as progress:
        result = scoring.translatability(*models, pairs, k=k, word=word, progress=progress)
    rows: list[list[Cell]] = [[p.a, p.b, p.score] for p in result.steps or result.pairs]
    remarks = [line for pair in result.steps for line in _steps(pair, *(m.name for m in models))]
    mean = f"Mean: {figure(result.mean)} over {len(result.pairs):,} pairs"
    remarks += ["", f"{mean}; {result.skipped:,} left out for an unknown word."]
    show(result, ["a", "b", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def _steps(pair: scoring.ExplainedPair, name_a: str, name_b: str) -> Iterator[str]:
    near = pair.from_a.neighbors[:NEIGHBORS_SHOWN]
    own = ", ".join(f"{found.a} {found.cosine_a:.2f}" for found in near)
    translated = ", ".join(f"{found.b} {found.cosine_b:.2f}" for found in near)
    yield ""
    yield f"1. The {len(pair.from_a.neighbors)} nearest to {pair.a} in {name_a}: {own}, ..."
    yield f"2. Their translations' cosines with {pair.b} in {name_b}: {translated}, ..."
    yield f"3. The two lists of cosines correlate at {figure(pair.from_a.correlation)}."
    yield (
        f"4. Starting from {pair.b} instead gives {figure(pair.from_b.correlation)}. "
        f"The score is the mean, {figure(pair.score)}."
    )
