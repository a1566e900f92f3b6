"""The flags and the output that commands share when they compare groups of documents."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nearword import InvalidRequest
from nearword.questions.groups.scores import ByGroup, GroupTest
from nearword_app.cli.output import INTERVAL_COLUMNS, figure_saver, interval_cells, old_show
from nearword_app.cli.terminal import log

By = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Score each group of this metadata column, and test them."),
]
Cluster = Annotated[
    str,
    Option(
        metavar="UNIT",
        help="What counts as independent: document, a column such as speaker, or none.",
    ),
]
Period = Annotated[
    int | None, Option(metavar="YEARS", help="Group a column of dates into periods this long.")
]
Vectors = Annotated[
    Path | None,
    Option(metavar="DIR", help="Embed the groups' uses with this larger model's vectors."),
]


def warn_of(warnings: Iterable[str]) -> None:
    for warning in warnings:
        log.warning("%s", warning)


def group_figure_saver(
    path: Path | None, by: str | None, *, overwrite: bool
) -> Callable[[Any], object]:
    """`figure_saver`, for a command whose plain answer is one number and has no figure."""
    if path is not None and by is None:
        raise InvalidRequest("The figure is of groups. Name their column with --by.", "by")
    return figure_saver(path, overwrite=overwrite)


def show_groups(result: ByGroup, remarks: Iterable[str], *, as_json: bool, as_csv: bool) -> None:
    """Print the scores by group, then `remarks`, then the tests."""
    rows = [(s.word, s.group, s.score, *interval_cells(s.interval), s.uses) for s in result.groups]
    header = ["word", "group", "score", *INTERVAL_COLUMNS, "uses"]
    lines = ["", *remarks, f"Intervals are 95%, from n clusters. Clustered by: {result.cluster}."]
    lines += [_test_remark(result, test) for test in result.tests]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=lines)
    warn_of(result.warnings)


def _test_remark(result: ByGroup, test: GroupTest) -> str:
    if test.p_value is None:
        return f"{test.word}: too few scores to test."
    remark = f"{test.word}: p = {test.p_value:.2g} for no difference by {result.by}"
    if len(result.tests) > 1:
        remark += f" ({test.adjusted_p_value:.2g} allowing for the other words)"
    if test.interval:
        first, second = (found.group for found in result.groups[:2])
        bounds = f"{test.interval.low:.4f} to {test.interval.high:.4f}"
        remark += f". {second} less {first} is {test.difference:.4f} ({bounds})"
    return remark + "."
