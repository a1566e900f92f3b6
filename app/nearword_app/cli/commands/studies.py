"""Commands for studies: comparisons, trends, translations, human ratings and maps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nearword
from nearword.questions.groups.design import DOCUMENT
from nearword.questions.groups.measures import GroupedTrend
from nearword.questions.studies.compare import Comparison
from nearword.questions.studies.translatability import ExplainedPair
from nearword.runtime.errors import abridged
from nearword_app.cli.by_group import By, Cluster, Period, Vectors, show_groups
from nearword_app.cli.inputs import column_names, optional_list, optional_pairs, word_list
from nearword_app.cli.options import (
    AsCsv,
    AsJson,
    AxisPairs,
    Count,
    Encoding,
    FigurePath,
    FirstModel,
    ModelDirectory,
    Overwrite,
    Preset,
    SecondModel,
    Words,
    WordsFile,
    list_option,
    pairs_option,
)
from nearword_app.cli.output import (
    INTERVAL_COLUMNS,
    Cell,
    figure_saver,
    format_estimate,
    format_pairs,
    interval_cells,
    old_show,
    p_cell,
)
from nearword_app.cli.terminal import log, shown_progress

NEIGHBORS_SHOWN = 6


def compare(
    a: FirstModel,
    b: SecondModel,
    k: Count = 20,
    words: Annotated[
        str | None, list_option("Report on these words instead of those that differ most.")
    ] = None,
    neighbors: Annotated[int, Option(help="Neighbours to show from each model.")] = 5,
    max_rank: Annotated[
        int, Option(metavar="N", help="Compare only the N commonest words.")
    ] = 30_000,
    min_count: Annotated[
        int | None, Option(metavar="N", help="Compare only words seen at least N times.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words whose use differs most between two models."""
    result = nearword.load(a).compare(
        nearword.load(b),
        k=k,
        words=optional_list(words, encoding),
        neighbors=neighbors,
        max_rank=max_rank,
        min_count=min_count,
    )
    header = "word score distance noise count_a count_b neighbors_a neighbors_b"
    header += " p_value q_value" if result.placebos else ""
    rows = [
        (
            *(found.word, found.score, found.distance, found.noise, found.count_a, found.count_b),
            ", ".join(near.word for near in found.neighbors_a),
            ", ".join(near.word for near in found.neighbors_b),
            *(p_cell(p, exact=as_csv) for p in (found.p_value, found.q_value) if p is not None),
        )
        for found in result.words
    ]
    old_show(
        result, header.split(), rows, as_json=as_json, as_csv=as_csv, remarks=_noise_remarks(result)
    )
    if as_csv and result.note:
        log.warning(result.note)


def trend(
    directories: Annotated[list[Path], Argument(metavar="DIR...", help="Models, in order.")],
    words: Annotated[str, list_option("The words to follow.", "--words", "--word")],
    to: Annotated[
        str | None, Option(metavar="WORD", help="Follow similarity to this word, not an axis.")
    ] = None,
    pairs: AxisPairs = None,
    preset: Preset = None,
    by: By = None,
    period: Period = None,
    cluster: Cluster = DOCUMENT,
    vectors: Vectors = None,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Follow a similarity or a projection across models, or across one model's groups."""
    save_figure = figure_saver(out, overwrite=overwrite)
    models = {str(directory): nearword.load(directory) for directory in directories}
    by_name = {model.name: model for model in models.values()}
    result = nearword.trend(
        by_name if len(by_name) == len(models) else models,
        word_list(words, encoding),
        to=to,
        pairs=optional_pairs(pairs, encoding),
        preset=preset,
        by=by,
        period=period,
        cluster=cluster,
        vectors=vectors,
    )
    axis = f"the axis {','.join(map(':'.join, result.pairs_used))}"
    remarks = [f"Scores are cosines with {to or axis}."]
    if result.ends:
        remarks.append("Positive is towards {}, negative towards {}.".format(*result.ends))
    for pair, reason in zip(result.pairs_skipped, result.skip_reasons, strict=True):
        remarks.append(f"Left out {format_pairs([pair])}: {reason}.")
    if isinstance(result, GroupedTrend):
        show_groups(result, remarks, as_json=as_json, as_csv=as_csv)
    else:
        rows = [
            (series.word, point.model, point.score, *interval_cells(point.interval), point.count)
            for series in result.series
            for point in series.points
        ]
        if any(row[2] is None for row in rows):
            remarks.append("Where there is none, the model lacks one of the words.")
        header = ["word", "model", "score", *INTERVAL_COLUMNS, "count"]
        old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=["", *remarks])
    save_figure(result)


def translatability(
    a: FirstModel,
    b: SecondModel,
    dictionary: Annotated[
        str,
        Option(metavar="FILE", help="Pairs of words, or a table with a column for each language."),
    ],
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The two languages' columns. Default: those that fit best."),
    ] = None,
    word: Annotated[str | None, Option(help="Show how this word's score is computed.")] = None,
    k: Annotated[int, Option("-k", "--k", help="How many nearest pairs to correlate.")] = 100,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Score how well each word and its translation keep the same neighbours."""
    first, second = nearword.load(a), nearword.load(b)
    pairs = nearword.read_dictionary(
        dictionary, first, second, columns=column_names(columns), encoding=encoding
    )
    with shown_progress() as progress:
        result = first.translatability(second, pairs, k=k, word=word, progress=progress)
    rows: list[list[Cell]] = [[p.a, p.b, p.score] for p in result.steps or result.pairs]
    remarks = [
        line for pair in result.steps for line in _score_steps(pair, first.name, second.name)
    ]
    mean = f"Mean: {format_estimate(result.mean)} over {len(result.pairs):,} pairs"
    remarks += ["", f"{mean}; {result.skipped:,} left out for an unknown word."]
    old_show(result, ["a", "b", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def judgements(
    directory: ModelDirectory,
    file: Annotated[str, Argument(help="A table with two words and a rating in each row.")],
    group_by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Correlate within each value of this column. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B,RATING", help="The columns to read, if they cannot be detected."),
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
    save_figure = figure_saver(out, overwrite=overwrite)
    model = nearword.load(directory)
    ratings = nearword.read_ratings(
        file, columns=column_names(columns), group_by=column_names(group_by), encoding=encoding
    )
    result = model.judgements(ratings, partial_frequency=partial_frequency)
    rows = [
        (found.group, found.spearman, *interval_cells(found.interval), found.pairs, found.skipped)
        for found in result.groups
    ]
    header = ["group", "spearman", *INTERVAL_COLUMNS, "pairs", "skipped"]
    remarks = ["", "The 95% intervals come from resampling each group's n words."]
    remarks += ["The words' frequencies are partialled out."] * partial_frequency
    if undefined := [found.group for found in result.groups if found.spearman is None]:
        remarks.append(
            f"No correlation for {abridged(undefined)}: too few known pairs, or all alike."
        )
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    save_figure(result)


def layout(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    pairs: Annotated[str | None, pairs_option("Words to map and join by lines.")] = None,
    commonest: Annotated[int, Option(metavar="N", help="Also map the N commonest words.")] = 0,
    method: Annotated[str, Option(help="pca, mds (non-metric scaling) or tsne.")] = "pca",
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Map words in two dimensions."""
    save_figure = figure_saver(out, overwrite=overwrite)
    result = nearword.load(directory).layout(
        [*(words or []), *(optional_list(words_file, encoding) or [])],
        pairs=optional_pairs(pairs, encoding) or (),
        commonest=commonest,
        method=method,
    )
    remarks = []
    if result.explained_variance is not None:
        remarks = ["", f"The plane keeps {result.explained_variance:.1%} of the variance."]
    elif result.stress is not None:
        remarks = ["", f"Stress: {result.stress:.3f}. Above 0.2, do not read much into the map."]
    elif result.neighbors_kept is not None:
        remarks = ["", f"{result.neighbors_kept:.0%} of each word's ten nearest stay its nearest."]
    rows = [(point.word, point.x, point.y) for point in result.points]
    old_show(result, ["word", "x", "y"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    save_figure(result)


def _noise_remarks(result: Comparison) -> Iterator[str]:
    yield ""
    yield f"Over {result.compared:,} words the median distance is {result.median_distance:.4f}."
    if result.placebos:
        yield f"Between random groups of the same sizes it is {result.median_noise:.4f}."
        yield (
            f"Tested against {result.placebos} placebos. Believe a listed word if its q_value is "
            "under 0.05; a p_value serves only for a word that you chose beforehand."
        )
    elif result.median_noise is not None:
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
