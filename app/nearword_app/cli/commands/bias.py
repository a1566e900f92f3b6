"""Commands that measure bias: projections on an axis, and association tests."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument

import nearword
from nearword import InvalidRequest
from nearword.questions.bias.projection import Projection
from nearword.questions.bias.weat import Weat
from nearword.questions.groups.design import DOCUMENT
from nearword.questions.groups.measures import GroupedProjection, GroupedWeat
from nearword.runtime.errors import check_choice
from nearword_app.cli.by_group import By, Cluster, Period, Vectors, group_figure_saver, show_groups
from nearword_app.cli.inputs import given_words, optional_pairs, weat_lists
from nearword_app.cli.options import (
    AsCsv,
    AsJson,
    AxisPairs,
    Encoding,
    FigurePath,
    Lists,
    ModelDirectory,
    OtherWord,
    Overwrite,
    Preset,
    Word,
    Words,
    WordsFile,
    list_option,
)
from nearword_app.cli.output import (
    INTERVAL_COLUMNS,
    figure_saver,
    format_estimate,
    format_pairs,
    interval_cells,
    old_show,
    p_cell,
)

SHOWN_FROM_EACH_END = 3


def projection(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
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
    """Project words on an axis such as she-he or rich-poor, and give their direct bias."""
    save_figure = figure_saver(out, overwrite=overwrite)
    model, asked = nearword.load(directory), given_words(words, words_file, encoding)
    result = model.projection(
        asked,
        pairs=optional_pairs(pairs, encoding),
        preset=preset,
        by=by,
        period=period,
        cluster=cluster,
        vectors=vectors,
    )
    if isinstance(result, GroupedProjection):
        ends = "Positive is towards {}, negative towards {}.".format(*result.ends)
        show_groups(result, [ends], as_json=as_json, as_csv=as_csv)
    else:
        rows = [(s.word, s.score, *interval_cells(s.interval)) for s in result.scores]
        header, remarks = ["word", "score", *INTERVAL_COLUMNS], _projection_remarks(result)
        old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    save_figure(result)


def indirect_bias(
    directory: ModelDirectory,
    a: Word,
    b: OtherWord,
    pairs: AxisPairs = None,
    preset: Preset = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give the share of two words' similarity that is due to an axis."""
    model = nearword.load(directory)
    result = model.indirect_bias(a, b, pairs=optional_pairs(pairs, encoding), preset=preset)
    row = (a, b, result.similarity, result.score, *interval_cells(result.interval))
    header = ["a", "b", "similarity", "score", *INTERVAL_COLUMNS]
    remarks = ["The share is undefined for these words."] if result.score is None else []
    old_show(result, header, [row], as_json=as_json, as_csv=as_csv, remarks=remarks)


def weat(
    directory: ModelDirectory,
    x: Annotated[str | None, list_option("The first set of target words.", "--x", "-x")] = None,
    y: Annotated[str | None, list_option("The second set of target words.", "--y", "-y")] = None,
    a: Annotated[str | None, list_option("The first set of attribute words.", "--a", "-a")] = None,
    b: Annotated[str | None, list_option("The second set of attribute words.", "--b", "-b")] = None,
    lists: Lists = None,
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
    """Run a Word Embedding Association Test: is X closer to A, and Y to B?"""
    given = {"x": x, "y": y, "a": a, "b": b}
    if lists is None and None in given.values():
        raise InvalidRequest("Give --x, --y, --a and --b, or --lists with lists of those names.")
    word_lists = weat_lists([value or role for role, value in given.items()], lists, encoding)
    save_figure = group_figure_saver(out, by, overwrite=overwrite)
    result = nearword.load(directory).weat(
        **word_lists, by=by, period=period, cluster=cluster, vectors=vectors
    )
    if isinstance(result, GroupedWeat):
        sizes = ", ".join(f"{g} {format_estimate(d)}" for g, d in result.effect_sizes.items())
        remarks = ["The association is x's mean leaning to a, less y's.", f"Effect sizes: {sizes}."]
        show_groups(result, remarks, as_json=as_json, as_csv=as_csv)
        save_figure(result)
        return
    p_value = p_cell(result.p_value, exact=as_csv)
    row = (result.effect_size, *interval_cells(result.interval), p_value)
    sizes = ", ".join(f"{size} in {role}" for role, size in result.sizes.items())
    splits = f"{'all' if result.exact else 'a sample of'} {result.partitions:,} splits"
    remarks = [f"One-sided p = {result.p_value:.3g}, over {splits}. Words used: {sizes}."]
    remarks += [result.note] if result.note else []
    remarks += [_ranked_targets(result, role) for role in "xy"]
    remarks += [
        f"Unknown in {role}{' (over a quarter)' * (role in result.depleted)}: {', '.join(words)}"
        for role, words in result.missing_by_list.items()
        if words
    ]
    header = ["effect_size", *INTERVAL_COLUMNS, "p_value"]
    old_show(result, header, [row], as_json=as_json, as_csv=as_csv, remarks=remarks)


def presets(
    name: Annotated[str | None, Argument(help="Print this list, one word per line.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the built-in axes and word lists."""
    result = nearword.presets()
    if name is not None:
        check_choice("name", name, list(result.lists))
        print(*result.lists[name], sep="\n")
        return
    rows = [("axis", key, ",".join(map(":".join, pairs))) for key, pairs in result.axes.items()]
    rows += [("list", key, ",".join(words)) for key, words in result.lists.items()]
    old_show(result, ["kind", "name", "words"], rows, as_json=as_json, as_csv=as_csv)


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
    scored = zip(result.pairs_used, result.pair_scores, strict=True)
    if against := [pair for pair, score in scored if score < 0]:
        yield f"Pairs that point the other way: {format_pairs(against)}"
    if repeats := [found.word for found in result.scores if found.same_as is not None]:
        yield f"Given more than once, and counted once: {', '.join(repeats)}"
    if result.pairs_skipped:
        yield f"Pairs left out: {format_pairs(result.pairs_skipped)}"
