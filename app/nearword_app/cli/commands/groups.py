"""Commands that ask whether groups of documents use words differently."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

import nearword
from nearword import Model
from nearword.questions.groups.regression import Regression
from nearword.runtime.tabular import columns_of
from nearword_app.cli.by_group import verdict_lines
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import (
    format_citation,
    print_lines,
)

FORMS_SHOWN = 10
# Of a coefficient's fields, the others are for programs, which have --json.
REGRESSION_COLUMNS = "name reference squared_norm debiased interval_low interval_high p_value"
DIFFERENCE_COLUMNS = "word change percentile exceeds_drift q_value uses clusters"
BREAK_COLUMNS = {"break": "at", "between": "between", "break_p": "p_value"}


@command(Model.regress, positional=["model", "word"], figure=True)
def regress(call: Call) -> None:
    result = call.run()
    columns = columns_of(result)
    table = {name: columns[name] for name in REGRESSION_COLUMNS.split()}
    if call.format == "text":
        print_lines([*verdict_lines(result.verdict), ""])
    call.show(result, _group_remarks(result), table)


@command(Model.differences, positional=["model"], figure=True)
def differences(
    call: Call,
    k: Annotated[int, Option("-k", min=1, help="Words to show. JSON and CSV hold them all.")] = 20,
) -> None:
    result = call.run()
    table = columns_of(result)
    remarks = ["", f"Clustered by: {result.cluster}."]
    if result.untested:
        remarks.append(f"{len(result.untested):,} more words are in too few clusters to test.")
    if call.format == "text":
        print_lines([*verdict_lines(result.verdict), ""])
        shown = {name: name for name in DIFFERENCE_COLUMNS.split()}
        shown |= {name: f"break_{field}" for name, field in BREAK_COLUMNS.items()}
        table = {name: table[field][:k] for name, field in shown.items()}
    call.show(result, remarks, table)


@command(nearword.add_columns, formats=())
def add_columns(call: Call) -> None:
    """Add metadata columns to a stored model from a table, with no training."""
    call.run()


def _group_remarks(result: Regression) -> Iterator[str]:
    yield ""
    yield f"{result.uses:,} uses in {result.clusters:,} clusters. Clustered by: {result.cluster}."
    if result.change is not None:
        yield f"Change by {result.on}: {result.change:.3f}."
    for step in result.steps:
        size = "too few clusters" if step.change is None else f"{step.change:.3f}"
        yield f"  From {step.earlier} to {step.later}: {size}"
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
