"""What commands say of a score that was asked for by group."""

from collections.abc import Iterator
from textwrap import wrap

from nearword import InvalidRequest
from nearword.questions.groups.scores import ByGroup, GroupTest
from nearword_app.cli.command import Call

VERDICT_WIDTH = 100


def refuse_figure_without_groups(call: Call) -> None:
    """For a command whose plain answer is one number, and has no figure."""
    if call.figure is not None and "by" not in call.arguments:
        raise InvalidRequest("The figure is of groups. Name their column with --by.", "by")


def group_remarks(result: ByGroup, *first: str) -> Iterator[str]:
    """The remarks `first`, then the unit, the tests and the verdict."""
    yield from ("", *first, f"Intervals are 95%, from n clusters. Clustered by: {result.cluster}.")
    yield from (_test_remark(result, test) for test in result.tests)
    yield from ("", *verdict_lines(result.verdict))


def verdict_lines(verdict: str) -> list[str]:
    return wrap(verdict, VERDICT_WIDTH, break_on_hyphens=False)


def _test_remark(result: ByGroup, test: GroupTest) -> str:
    if test.p_value is None:
        return f"{test.word}: too few scores to test."
    remark = f"{test.word}: p = {test.p_value:.2g} for no difference by {result.by}"
    if len(result.tests) > 1:
        remark += f" ({test.adjusted_p_value:.2g} allowing for the other words)"
    if test.interval:
        first, second = sorted(
            (found.group for found in result.groups[:2]), key=result.reference.__ne__
        )
        bounds = f"{test.interval.low:.4f} to {test.interval.high:.4f}"
        remark += f". {second} less {first} is {test.difference:.4f} ({bounds})"
    return remark + "."
