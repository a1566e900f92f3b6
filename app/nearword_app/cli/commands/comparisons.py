from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword.figures import check_figure_path
from nearword.files.finding import some
from nearword.studies import compare as comparing
from nearword.studies import trend as following
from nearword_app.cli.bias_options import AxisPairs, Preset, axis_pairs
from nearword_app.cli.intervals import INTERVAL_COLUMNS, interval_cells
from nearword_app.cli.options import STUDY, AsCsv, AsJson, Count, Encoding, Overwrite
from nearword_app.cli.output import show
from nearword_app.cli.study_options import FigurePath, FirstModel, SecondModel
from nearword_app.cli.word_arguments import list_option, optional_list, word_list

commands = Typer()


@commands.command(rich_help_panel=STUDY)
def compare(
    a: FirstModel,
    b: SecondModel,
    k: Count = 20,
    words: Annotated[str | None, list_option("Report on these words instead.")] = None,
    neighbors: Annotated[int, Option(help="Neighbours to show on each side.")] = 5,
    max_rank: Annotated[int, Option(help="Compare only the N commonest words.")] = 30_000,
    min_count: Annotated[int | None, Option(help="Compare only words seen this often.")] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words whose use differs most between two models."""
    result = comparing.compare(
        nearword.load(a),
        nearword.load(b),
        k=k,
        words=optional_list(words, encoding),
        neighbors=neighbors,
        max_rank=max_rank,
        min_count=min_count,
    )
    header = "word score distance noise count_a count_b neighbors_a neighbors_b"
    rows = [
        (
            *(found.word, found.score, found.distance, found.noise, found.count_a, found.count_b),
            ", ".join(near.word for near in found.neighbors_a),
            ", ".join(near.word for near in found.neighbors_b),
        )
        for found in result.words
    ]
    show(result, header.split(), rows, as_json=as_json, as_csv=as_csv, remarks=_baseline(result))


@commands.command(rich_help_panel=STUDY)
def trend(
    directories: Annotated[list[Path], Argument(metavar="DIR...", help="Models, in order.")],
    words: Annotated[str, list_option("The words to follow.", "--words", "--word")],
    to: Annotated[
        str | None, Option(metavar="WORD", help="Follow similarity to this word, not an axis.")
    ] = None,
    pairs: AxisPairs = None,
    preset: Preset = None,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Follow a similarity or a projection across models."""
    if out:
        check_figure_path(out, overwrite=overwrite)
    models = {str(directory): nearword.load(directory) for directory in directories}
    by_name = {model.name: model for model in models.values()}
    result = following.trend(
        by_name if len(by_name) == len(models) else models,
        word_list(words, encoding),
        to=to,
        pairs=axis_pairs(pairs, encoding),
        preset=preset,
    )
    rows = [
        (series.word, point.model, point.score, *interval_cells(point.interval), point.count)
        for series in result.series
        for point in series.points
    ]
    axis = f"the axis {','.join(map(':'.join, result.pairs_used))}"
    remarks = ["", f"Scores are cosines with {to or axis}."]
    if result.ends:
        remarks.append("Positive is towards {}, negative towards {}.".format(*result.ends))
    if skipped := ", ".join(map(":".join, result.pairs_skipped)):
        remarks.append(f"Pairs left out, as some model lacks them: {skipped}")
    if any(row[2] is None for row in rows):
        remarks.append("Where there is none, the model lacks one of the words.")
    header = ["word", "model", "score", *INTERVAL_COLUMNS, "count"]
    show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    if out:
        result.figure().save(out, overwrite=overwrite)


def _baseline(result: comparing.Comparison) -> Iterator[str]:
    yield ""
    yield f"Over {result.compared:,} words the median distance is {result.median_distance:.4f}."
    if result.median_noise is None:
        yield "The noise is unknown. Train both models with --replicates to measure it."
    else:
        yield f"Between replicates of one corpus it is {result.median_noise:.4f}."
    if quiet := [found.word for found in result.words if found.distance <= (found.noise or -1)]:
        yield f"Within their noise, and so no evidence of a change: {some(quiet, 20)}"
