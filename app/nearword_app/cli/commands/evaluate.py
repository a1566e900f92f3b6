"""The `evaluate` command: models' scores on analogy and similarity benchmarks."""

import os
from collections.abc import Iterator
from itertools import filterfalse, islice
from pathlib import Path
from typing import Annotated

from typer import Argument

import nearword
from nearword import InvalidRequest
from nearword.questions.evaluation.scoring import Evaluation, FileScore, Score
from nearword.store.manifest import MANIFEST
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import (
    Cell,
    table_of,
)
from nearword_app.cli.terminal import log

BASELINES = ["only_c", "ignore_a", "opposite"]


@command(nearword.evaluate_models, without=["models", "files"])
def evaluate(
    call: Call,
    paths: Annotated[
        list[str],
        Argument(
            metavar="DIR... FILE...",
            help="One model or several, then files of analogies or of rated word pairs.",
        ),
    ],
) -> None:
    directories = [paths[0], *filter(_is_model, paths[1:])]
    if not (files := list(filterfalse(_is_model, paths[1:]))):
        raise InvalidRequest("Give a file of analogies or of rated pairs after the models.")
    models = list(map(nearword.load, directories))
    result, as_csv = call.run(models=models, files=files), call.format == "csv"
    header = ["file", "category", "score", "low", "high", "asked", "skipped", *BASELINES]
    if len(models) == 1:
        rows = [row for scored in result.results for row in _rows(scored, for_csv=as_csv)]
    else:
        header.insert(1, "model")
        rows = list(_side_by_side(result, len(files), for_csv=as_csv))
    call.show(result, table=table_of(header, rows))
    _warn_of_coverage(result)


def _is_model(path: str) -> bool:
    return os.path.isfile(Path(path, MANIFEST))  # noqa: PTH113 (it never raises)


def _rows(scored: FileScore, *, for_csv: bool) -> Iterator[list[Cell]]:
    """A row for the file, then one for each of its categories."""
    yield [scored.file, None, *_cells(scored)]
    for category in scored.categories or []:
        yield [scored.file if for_csv else "", category.name, *_cells(category)]


def _side_by_side(result: Evaluation, files: int, *, for_csv: bool) -> Iterator[list[Cell]]:
    """Several models' rows, file by file. Only CSV has room for every model's categories."""
    for at in range(files):
        for scored in result.results[at::files]:
            for file, *cells in islice(_rows(scored, for_csv=True), None if for_csv else 1):
                yield [file, scored.model, *cells]


def _warn_of_coverage(result: Evaluation) -> None:
    """Warn where unknown words leave a model unscored, or the scores not comparable."""
    for scored in result.results:
        if scored.score is None:
            log.warning(
                "%s has no score: %s knows the words of %s of its questions.",
                *(scored.file, scored.model, scored.asked),
            )
    files = {scored.file for scored in result.results}
    if len({(scored.file, scored.asked) for scored in result.results}) > len(files):
        log.warning("The models were asked different questions. --shared asks them the same.")


def _cells(scored: Score) -> list[Cell]:
    bounds = [scored.interval.low, scored.interval.high] if scored.interval else [None, None]
    baselines = [scored.baselines[name].score if scored.baselines else None for name in BASELINES]
    return [scored.score, *bounds, scored.asked, scored.skipped, *baselines]
