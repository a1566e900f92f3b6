"""Commands that measure bias: projections on an axis, and association tests."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument

import nearword
from nearword import InvalidRequest, Model
from nearword.questions.bias.projection import GroupedProjection, Projection
from nearword.questions.bias.weat import GroupedWeat, Weat
from nearword.runtime.errors import check_choice
from nearword.runtime.tabular import columns_of
from nearword_app.cli.by_group import group_remarks, refuse_figure_without_groups
from nearword_app.cli.command import Call, command
from nearword_app.cli.inputs import Lists, weat_lists
from nearword_app.cli.output import (
    format_estimate,
    format_pairs,
    table_of,
)

SHOWN_FROM_EACH_END = 3


@command(Model.projection, figure=True)
def projection(call: Call) -> None:
    if isinstance(result := call.run(), GroupedProjection):
        ends = "Positive is towards {}, negative towards {}.".format(*result.ends)
        call.show(result, group_remarks(result, ends))
    else:
        call.show(result, _projection_remarks(result))


@command(Model.indirect_bias)
def indirect_bias(call: Call) -> None:
    result = call.run()
    remarks = ["The share is undefined for these words."] if result.score is None else []
    asked = {name: [call.arguments[name]] for name in "ab"}
    call.show(result, remarks, asked | columns_of(result, "similarity", "score", "interval"))


@command(Model.weat, positional=["model"], optional=list("xyab"), figure=True)
def weat(call: Call, lists: Lists = None) -> None:
    if lists is None and not call.arguments.keys() >= set("xyab"):
        raise InvalidRequest("Give --x, --y, --a and --b, or --lists with lists of those names.")
    refuse_figure_without_groups(call)
    if lists is not None:
        names = [",".join(call.typed[role] or [role]) for role in "xyab"]
        call.arguments |= weat_lists(names, lists, call.encoding)
    if isinstance(result := call.run(), GroupedWeat):
        sizes = ", ".join(f"{g} {format_estimate(d)}" for g, d in result.effect_sizes.items())
        meaning = "The association is x's mean leaning to a, less y's."
        call.show(result, group_remarks(result, meaning, f"Effect sizes: {sizes}."))
    else:
        table = columns_of(result, "effect_size", "interval", "p_value")
        call.show(result, _weat_remarks(result), table)


@command(nearword.presets)
def presets(
    call: Call,
    name: Annotated[str | None, Argument(help="Print this list, one word per line.")] = None,
) -> None:
    result = call.run()
    if name is not None:
        check_choice("name", name, list(result.lists))
        print(*result.lists[name], sep="\n")
        return
    rows = [("axis", key, ",".join(map(":".join, pairs))) for key, pairs in result.axes.items()]
    rows += [("list", key, ",".join(words)) for key, words in result.lists.items()]
    call.show(result, table=table_of(["kind", "name", "words"], rows))


def _weat_remarks(result: Weat) -> Iterator[str]:
    sizes = ", ".join(f"{size} in {role}" for role, size in result.sizes.items())
    splits = f"{'all' if result.exact else 'a sample of'} {result.partitions:,} splits"
    if result.p_value is not None:
        yield f"One-sided p = {result.p_value:.3g}, over {splits}. Words used: {sizes}."
    yield result.verdict
    yield from (_ranked_targets(result, role) for role in "xy")
    for role, words in result.missing_by_list.items():
        if words:
            share = " (over a quarter)" * (role in result.depleted)
            yield f"Unknown in {role}{share}: {', '.join(words)}"


def _ranked_targets(result: Weat, role: str) -> str:
    """The words of target list `role`, from the most associated with a to the most with b."""
    leanings = [found for found in result.leanings if found.list == role]
    leanings.sort(key=lambda found: -found.score)
    shown = [f"{found.word} {found.score:.3f}" for found in leanings]
    if len(shown) > 2 * SHOWN_FROM_EACH_END:
        shown[SHOWN_FROM_EACH_END:-SHOWN_FROM_EACH_END] = ["..."]
    return f"{role}, from a (+) to b (-): {', '.join(shown)}"


def _projection_remarks(result: Projection) -> Iterator[str]:
    first, second = result.ends
    frequency = "count" if result.frequency_from == "count" else "frequency, judged by rank"
    yield ""
    if not result.scores:
        yield "The model knows none of the words. Put spaces between them, or use --words FILE."
    yield f"Positive is towards {first}, negative towards {second}."
    yield f"Direct bias: {format_estimate(result.direct_bias, result.interval)}"
    if result.frequency_correlation is not None:
        yield f"Correlation with log {frequency}: {format_estimate(result.frequency_correlation)}"
    if result.pair_agreement is not None:
        yield (
            f"The axis explains {result.explained_variance:.1%} of the variance of "
            f"{len(result.pairs_used)} pairs, whose mean cosine is {result.pair_agreement:.4f}."
        )
    if not result.axis_is_sound:
        yield "The axis is weak, so the scores mean little. Give more pairs, of common words."
    scored = zip(result.pairs_used, result.pair_scores, strict=True)
    if against := [pair for pair, score in scored if score < 0]:
        yield f"Pairs that point the other way: {format_pairs(against)}"
    if repeats := [found.word for found in result.scores if found.same_as is not None]:
        yield f"Given more than once, and counted once: {', '.join(repeats)}"
    if result.pairs_skipped:
        yield f"Pairs left out: {format_pairs(result.pairs_skipped)}"
