"""Commands for studies: comparisons, trends, translations, human ratings and maps."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

import nearword
from nearword import Model
from nearword.questions.studies.compare import Comparison
from nearword.questions.studies.translatability import ExplainedPair
from nearword.questions.studies.trend import GroupedTrend
from nearword.runtime.errors import abridged
from nearword.runtime.operation import parameters_of
from nearword_app.cli.by_group import group_remarks
from nearword_app.cli.command import Call, command
from nearword_app.cli.inputs import Encoding, column_names
from nearword_app.cli.output import (
    format_estimate,
    format_pairs,
    table_of,
)
from nearword_app.cli.terminal import log

NEIGHBORS_SHOWN = 6


@command(Model.compare)
def compare(call: Call) -> None:
    result = call.run()
    call.show(result, _noise_remarks(result))
    if call.format == "csv" and result.note:
        log.warning(result.note)


@command(nearword.trend, positional=["models"], figure=True)
def trend(call: Call) -> None:
    result = call.run()
    axis = f"the axis {','.join(map(':'.join, result.pairs_used))}"
    remarks = [f"Scores are cosines with {result.to or axis}."]
    if result.ends:
        remarks.append("Positive is towards {}, negative towards {}.".format(*result.ends))
    for pair, reason in zip(result.pairs_skipped, result.skip_reasons, strict=True):
        remarks.append(f"Left out {format_pairs([pair])}: {reason}.")
    if isinstance(result, GroupedTrend):
        call.show(result, group_remarks(result, *remarks))
        return
    gaps = [point.gap for series in result.series for point in series.points if point.gap]
    if gaps:
        remarks.append(f"Where there is none, {abridged(list(dict.fromkeys(gaps)))}.")
    call.show(result, ["", *remarks, result.verdict])


@command(Model.translatability, without=["pairs"])
def translatability(
    call: Call,
    dictionary: Annotated[
        str,
        Option(metavar="FILE", help="Pairs of words, or a table with a column for each language."),
    ],
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The two languages' columns. Default: those that fit best."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    first, second = call.arguments["a"], call.arguments["b"]
    pairs = nearword.read_dictionary(
        dictionary, first, second, columns=column_names(columns), encoding=call.encoding
    )
    result = call.run(pairs=pairs)
    rows = [(pair.a, pair.b, pair.score) for pair in result.steps or result.pairs]
    remarks = [
        line for pair in result.steps for line in _score_steps(pair, first.name, second.name)
    ]
    mean = f"Mean: {format_estimate(result.mean)} over {len(result.pairs):,} pairs"
    remarks += ["", f"{mean}; {result.skipped:,} left out for an unknown word."]
    call.show(result, remarks, table_of(["a", "b", "score"], rows))


@command(Model.judgements, nearword.read_ratings, without=["ratings"], figure=True)
def judgements(call: Call) -> None:
    reading = {
        n: call.arguments.pop(n)
        for n in parameters_of(nearword.read_ratings)
        if n in call.arguments
    }
    result = call.run(ratings=nearword.read_ratings(**reading))
    remarks = ["", "The 95% intervals come from resampling each group's n words."]
    remarks += ["The words' frequencies are partialled out."] * result.partial_frequency
    if undefined := [found.group for found in result.groups if found.spearman is None]:
        remarks.append(
            f"No correlation for {abridged(undefined)}: too few known pairs, or all alike."
        )
    call.show(result, remarks)


@command(Model.layout, positional=["model", "words"], figure=True)
def layout(call: Call) -> None:
    result = call.run()
    remarks = []
    if result.explained_variance is not None:
        remarks = ["", f"The plane keeps {result.explained_variance:.1%} of the variance."]
    elif result.stress is not None:
        remarks = ["", f"Stress: {result.stress:.3f}. Above 0.2, do not read much into the map."]
    elif result.neighbors_kept is not None:
        remarks = ["", f"{result.neighbors_kept:.0%} of each word's ten nearest stay its nearest."]
    call.show(result, remarks)


def _noise_remarks(result: Comparison) -> Iterator[str]:
    yield ""
    yield f"Over {result.compared:,} words the median distance is {result.median_distance:.4f}."
    if result.median_noise is not None:
        yield f"Between replicates of one corpus it is {result.median_noise:.4f}."
    if within_noise := [
        found.word for found in result.words if found.distance <= (found.noise or -1)
    ]:
        yield f"Within their noise, and so no evidence of a change: {abridged(within_noise, 20)}"
    if result.note:
        yield result.note


def _score_steps(pair: ExplainedPair, name_a: str, name_b: str) -> Iterator[str]:
    near = pair.from_a.neighbors[:NEIGHBORS_SHOWN]
    own = ", ".join(f"{found.a} {found.cosine_a:.2f}" for found in near)
    translated = ", ".join(f"{found.b} {found.cosine_b:.2f}" for found in near)
    yield ""
    yield f"1. The {len(pair.from_a.neighbors)} nearest to {pair.a} in {name_a}: {own}, ..."
    yield f"2. Their translations' cosines with {pair.b} in {name_b}: {translated}, ..."
    yield f"3. The two lists of cosines correlate at {format_estimate(pair.from_a.correlation)}."
    yield (
        f"4. Starting from {pair.b} instead gives {format_estimate(pair.from_b.correlation)}. "
        f"The score is the mean, {format_estimate(pair.score)}."
    )
