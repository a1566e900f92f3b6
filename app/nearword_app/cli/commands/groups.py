"""Commands that ask whether groups of documents use words differently."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from nearword import Model
from nearword.questions.groups.regression import Regression
from nearword.runtime.tabular import columns_of
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import (
    format_citation,
)

FORMS_SHOWN = 10
# Of a coefficient's fields, the others are for programs, which have --json.
REGRESSION_COLUMNS = "name reference squared_norm debiased interval_low interval_high p_value"


@command(Model.regress, positional=["model", "word"], figure=True)
def regress(call: Call) -> None:
    result = call.run()
    columns = columns_of(result)
    table = {name: columns[name] for name in REGRESSION_COLUMNS.split()}
    call.show(result, _group_remarks(result), table)


@command(Model.differences, positional=["model"], figure=True)
def differences(
    call: Call,
    k: Annotated[int, Option("-k", min=1, help="Words to show. JSON and CSV hold them all.")] = 20,
) -> None:
    result = call.run()
    given = f", given {' and '.join(result.controls)}" if result.controls else ""
    remarks = [
        "",
        f"{result.discoveries:,} of {len(result.words):,} words differ by {result.on}{given}, at a "
        f"false discovery rate of 5%. Clustered by: {result.cluster}.",
    ]
    if result.untested:
        remarks.append(f"{len(result.untested):,} more are in too few clusters to test.")
    shown = k if call.format == "text" else None
    call.show(result, remarks, {name: cells[:shown] for name, cells in columns_of(result).items()})


def _group_remarks(result: Regression) -> Iterator[str]:
    yield ""
    yield f"{result.uses:,} uses in {result.clusters:,} clusters. Clustered by: {result.cluster}."
    for test in result.joint_tests:
        yield f"All of {test.covariate} together: p = {test.p_value:.2g}."
    if list(result.forms) != [result.word]:
        forms = [f"{form} {count:,}" for form, count in result.forms.items()]
        yield f"Forms: {', '.join(forms[:FORMS_SHOWN])}" + ", ..." * (len(forms) > FORMS_SHOWN)
    if result.without_context:
        yield f"Left out, as no word near them has a vector: {result.without_context:,} uses."
    for group in result.groups:
        yield ""
        yield f"{group.covariate} {group.group}: {group.uses:,} uses in {group.clusters:,} clusters"
        yield f"  Nearest: {', '.join(found.word for found in group.nearest)}"
        yield f"  Distinctive: {', '.join(found.word for found in group.distinctive)}"
        yield from map(format_citation, group.passages)
