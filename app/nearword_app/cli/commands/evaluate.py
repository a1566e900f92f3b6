import logging
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword import evaluation
from nearword.evaluation.scoring import MAX_RANK, Evaluation, Score
from nearword_app.cli.options import STUDY, AsCsv, AsJson, Encoding, ModelDirectory
from nearword_app.cli.output import Cell, show

BASELINES = ["only_c", "ignore_a", "opposite"]

commands = Typer()


@commands.command(rich_help_panel=STUDY)
def evaluate(
    directory: ModelDirectory,
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Files of analogies or of rated word pairs.")
    ],
    max_rank: Annotated[
        int, Option(metavar="N", help="Use only the N commonest words.")
    ] = MAX_RANK,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Score a model on analogies (accuracy) and rated pairs (Spearman), with 95% intervals."""
    model = nearword.load(directory)
    result = evaluation.evaluate(model, files, max_rank=max_rank, encoding=encoding)
    header = ["file", "category", "score", "low", "high", "asked", "skipped", *BASELINES]
    show(result, header, _rows(result, repeat_file=as_csv), as_json=as_json, as_csv=as_csv)
    for scored in result.results:
        if scored.score is None:
            logging.getLogger("nearword").warning(
                "%s has no score: the model knows the words of %s of its questions.",
                *(scored.file, scored.asked),
            )


def _rows(result: Evaluation, *, repeat_file: bool) -> Iterator[list[Cell]]:
    for scored in result.results:
        yield [scored.file, None, *_cells(scored)]
        for category in scored.categories or []:
            yield [scored.file if repeat_file else "", category.name, *_cells(category)]


def _cells(scored: Score) -> list[Cell]:
    bounds = [scored.interval.low, scored.interval.high] if scored.interval else [None, None]
    baselines = [scored.baselines[name].score if scored.baselines else None for name in BASELINES]
    return [scored.score, *bounds, scored.asked, scored.skipped, *baselines]
