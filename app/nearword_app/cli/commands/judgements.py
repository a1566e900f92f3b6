from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword.figures import check_figure_path
from nearword.files.finding import some
from nearword.studies import judgements as correlating
from nearword.studies.ratings import read_ratings
from nearword_app.cli.intervals import INTERVAL_COLUMNS, interval_cells
from nearword_app.cli.options import STUDY, AsCsv, AsJson, Encoding, ModelDirectory, Overwrite
from nearword_app.cli.output import show
from nearword_app.cli.study_options import FigurePath, column_names

commands = Typer()


@commands.command(rich_help_panel=STUDY)
def judgements(
    directory: ModelDirectory,
    file: Annotated[str, Argument(help="A table with two words and a rating in each row.")],
    group_by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Correlate within each value of this column. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B,RATING", help="The columns to read, where that is not plain."),
    ] = None,
    partial_frequency: Annotated[
        bool, Option("--partial-frequency", help="Partial out the two words' frequencies.")
    ] = False,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Correlate cosines with people's ratings of word pairs."""
    if out:
        check_figure_path(out, overwrite=overwrite)
    model = nearword.load(directory)
    ratings = read_ratings(
        file, columns=column_names(columns), group_by=column_names(group_by), encoding=encoding
    )
    result = correlating.judgements(model, ratings, partial_frequency=partial_frequency)
    rows = [
        (found.group, found.spearman, *interval_cells(found.interval), found.pairs, found.skipped)
        for found in result.groups
    ]
    header = ["group", "spearman", *INTERVAL_COLUMNS, "pairs", "skipped"]
    remarks = ["", "The 95% intervals come from resampling each group's n words."]
    remarks += ["The words' frequencies are partialled out."] * partial_frequency
    if undefined := [found.group for found in result.groups if found.spearman is None]:
        remarks.append(f"No correlation for {some(undefined)}: too few known pairs, or all alike.")
    show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    if out:
        result.figure().save(out, overwrite=overwrite)
