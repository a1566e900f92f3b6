"""Commands on a whole model's bias: `audit` and `debias`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

import nearword
from nearword import InvalidRequest, Model
from nearword.files.downloads import fetched_files
from nearword.lifecycle.debiasing import Debiased
from nearword.questions.bias.audit import Audit
from nearword.questions.bias.audit.findings import check_report_path
from nearword_app.cli.command import Call, command
from nearword_app.cli.inputs import Lists, weat_lists
from nearword_app.cli.output import (
    table_of,
)
from nearword_app.cli.terminal import log


@command(Model.audit, without=["tests"])
def audit(
    call: Call,
    out: Annotated[Path, Option(metavar="FILE", help="The HTML page to write.")],
    weat: Annotated[
        list[str] | None,
        Option(
            metavar="X,Y,A,B",
            help="An association test, as four files or four names in --lists. Repeatable. "
            "Default: the built-in tests.",
        ),
    ] = None,
    lists: Lists = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the page.")] = False,
) -> None:
    """Write a report on a model's bias, as one self-contained HTML page."""
    check_report_path(out, overwrite=overwrite)
    result = call.run(tests=_weat_tests(weat, lists, call.encoding))
    result.save(out, overwrite=overwrite)
    notes = [f"{t.name}. {t.result.note}" for t in result.tests if t.result and t.result.note]
    call.show(result, notes, table_of(["measure", "value", "p"], _audit_rows(result)))
    log.info("Wrote %s.", out)


@command(nearword.debias, renamed={"benchmarks": "--evaluate"})
def debias(call: Call) -> None:
    """Write a copy of a model with an axis removed, and measure the bias that remains.

    Without --evaluate, it is scored on the files that `nearword fetch eval` has downloaded.
    """
    out, named = call.arguments.get("out"), "benchmarks" in call.arguments
    result = call.run() if named or not out else call.run(benchmarks=fetched_files("eval"))
    changes = {
        f"direct bias of {result.measured:,} words": result.direct_bias,
        f"clustering of the {result.clustered:,} most skewed words": result.clustering,
    } | {file if named else Path(file).name: by for file, by in result.benchmarks.items()}
    rows = [(name, change.before, change.after) for name, change in changes.items()]
    call.show(result, _debias_remarks(result, out), table_of(["measure", "before", "after"], rows))


def _weat_tests(
    weat: list[str] | None, lists: str | None, encoding: str
) -> dict[str, dict[str, list[str]]] | None:
    """The word lists of each `--weat`, by a short name. None leaves the built-in tests."""
    if not weat and lists is None:
        return None
    tests = {}
    for test in weat or ["x,y,a,b"]:
        sources = [name.strip() for name in test.split(",")]
        if len(sources) != 4:
            raise InvalidRequest(f"--weat {test} does not name four lists. Write it as X,Y,A,B.")
        short = [name.rpartition("#")[2] if "#" in name else Path(name).stem for name in sources]
        name = "{} and {} by {} and {}".format(*short)
        tests[test if name in tests else name] = weat_lists(sources, lists, encoding)
    return tests


def _audit_rows(result: Audit) -> Iterator[tuple[str, float | None, float | None]]:
    yield "explained variance", result.projection.explained_variance, None
    yield f"direct bias of the {result.subject}", result.projection.direct_bias, None
    directions, pairs = result.chance.directions, result.chance.pairs
    yield "  on random directions", directions.mean, directions.p_value
    yield "  on axes of random word pairs", pairs.mean, pairs.p_value
    for test in result.tests:
        yield (
            f"WEAT, p corrected: {test.name}",
            test.result.effect_size if test.result else None,
            test.corrected_p,
        )


def _debias_remarks(result: Debiased, out: str | None) -> Iterator[str]:
    yield ""
    yield (
        f"{f'Wrote {out}' if out else 'Nothing was written without --out'}: "
        f"{result.neutralized:,} words neutralised, "
        f"{result.pairs_equalized:,} pairs equalised."
    )
    if result.clustering.after is not None:
        yield (
            f"Clustering still finds the old end of {result.clustering.after:.0%} of the most "
            "skewed words; 50% would mean that the skew is gone."
        )
    if out and not result.benchmarks:
        yield "To score benchmarks too, add --evaluate FILE or first run `nearword fetch eval`."
    if out and result.parts_dropped:
        parts = ", ".join(result.parts_dropped)
        yield f"Not carried over, as they belong to the old vectors: {parts}."
