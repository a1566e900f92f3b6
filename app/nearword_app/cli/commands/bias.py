from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Typer

import nearword
from nearword import InvalidRequest
from nearword.bias import indirect, presets
from nearword.bias import projection as projecting
from nearword.bias import weat as association
from nearword.figures import check_figure_path
from nearword.runtime.errors import check_choice
from nearword_app.cli.bias_options import AxisPairs, Lists, Preset, axis_pairs, weat_lists
from nearword_app.cli.intervals import INTERVAL_COLUMNS, figure, interval_cells, p_cell
from nearword_app.cli.options import ASK, AsCsv, AsJson, Encoding, ModelDirectory, Overwrite
from nearword_app.cli.output import show
from nearword_app.cli.study_options import FigurePath
from nearword_app.cli.word_arguments import Words, WordsFile, given_words, list_option

SHOWN_FROM_EACH_END = 3

commands = Typer()


@commands.command(rich_help_panel=ASK)
def projection(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    pairs: AxisPairs = None,
    preset: Preset = None,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Score words on an axis such as she-he or rich-poor, and give their direct bias."""
    if out:
        check_figure_path(out, overwrite=overwrite)
    model, asked = nearword.load(directory), given_words(words, words_file, encoding)
    result = projecting.projection(model, asked, pairs=axis_pairs(pairs, encoding), preset=preset)
    rows = [(found.word, found.score, *interval_cells(found.interval)) for found in result.scores]
    header = ["word", "score", *INTERVAL_COLUMNS]
    show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=_diagnosis(result))
    if out:
        result.figure().save(out, overwrite=overwrite)


@commands.command(rich_help_panel=ASK)
def indirect_bias(
    directory: ModelDirectory,
    a: str,
    b: str,
    pairs: AxisPairs = None,
    preset: Preset = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give the share of two words' similarity that they owe to an axis."""
    model = nearword.load(directory)
    result = indirect.indirect_bias(model, a, b, pairs=axis_pairs(pairs, encoding), preset=preset)
    row = (a, b, result.similarity, result.score, *interval_cells(result.interval))
    header = ["a", "b", "similarity", "score", *INTERVAL_COLUMNS]
    remarks = ["The share is undefined for these words."] if result.score is None else []
    show(result, header, [row], as_json=as_json, as_csv=as_csv, remarks=remarks)


@commands.command(rich_help_panel=ASK)
def weat(
    directory: ModelDirectory,
    x: Annotated[str | None, list_option("The first targets.", "--x", "-x")] = None,
    y: Annotated[str | None, list_option("The second targets.", "--y", "-y")] = None,
    a: Annotated[str | None, list_option("The first attributes.", "--a", "-a")] = None,
    b: Annotated[str | None, list_option("The second attributes.", "--b", "-b")] = None,
    lists: Lists = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Test whether X goes with A, and Y with B, more than the other way round."""
    given = {"x": x, "y": y, "a": a, "b": b}
    if lists is None and None in given.values():
        raise InvalidRequest("Give --x, --y, --a and --b, or --lists with lists of those names.")
    four = weat_lists([value or role for role, value in given.items()], lists, encoding)
    result = association.weat(nearword.load(directory), **four)
    p_value = p_cell(result.p_value, exact=as_csv)
    row = (result.effect_size, *interval_cells(result.interval), p_value)
    sizes = ", ".join(f"{size} in {role}" for role, size in result.sizes.items())
    splits = f"{'all' if result.exact else 'a sample of'} {result.partitions:,} splits"
    remarks = [f"One-sided p = {result.p_value:.3g}, over {splits}. Words used: {sizes}."]
    remarks += [_leaning_order(result, role) for role in "xy"]
    header = ["effect_size", *INTERVAL_COLUMNS, "p_value"]
    show(result, header, [row], as_json=as_json, as_csv=as_csv, remarks=remarks)


@commands.command("presets", rich_help_panel=ASK)
def list_presets(
    name: Annotated[str | None, Argument(help="Print this list, one word a line.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the built-in axes and word lists."""
    result = presets.presets()
    if name is not None:
        check_choice("name", name, list(result.lists))
        print(*result.lists[name], sep="\n")
        return
    rows = [("axis", key, ",".join(map(":".join, pairs))) for key, pairs in result.axes.items()]
    rows += [("list", key, ",".join(words)) for key, words in result.lists.items()]
    show(result, ["kind", "name", "words"], rows, as_json=as_json, as_csv=as_csv)


def _leaning_order(result: association.Weat, role: str) -> str:
    leanings = [found for found in result.leanings if found.list == role]
    leanings.sort(key=lambda found: -found.score)
    shown = [f"{found.word} {found.score:.3f}" for found in leanings]
    if len(shown) > 2 * SHOWN_FROM_EACH_END:
        shown[SHOWN_FROM_EACH_END:-SHOWN_FROM_EACH_END] = ["..."]
    return f"{role}, from a (+) to b (-): {', '.join(shown)}"


def _diagnosis(result: projecting.Projection) -> Iterator[str]:
    first, second = result.ends
    frequency = "count" if result.frequency_from == "count" else "frequency, judged by rank"
    yield ""
    if not result.scores:
        yield "The model knows none of the words. Part them by spaces, or give a file with --words."
    yield f"Positive is towards {first}, negative towards {second}."
    yield f"Direct bias: {figure(result.direct_bias, result.interval)}"
    if result.frequency_correlation is not None:
        yield f"Correlation with log {frequency}: {figure(result.frequency_correlation)}"
    if result.pair_agreement is not None:
        yield (
            f"The axis explains {result.explained_variance:.1%} of the variance of "
            f"{len(result.pairs_used)} pairs, whose mean cosine is {result.pair_agreement:.4f}."
        )
    scored = zip(result.pairs_used, result.pair_scores, strict=True)
    if against := [pair for pair, score in scored if score < 0]:
        yield f"Pairs that point the other way: {', '.join(map(':'.join, against))}"
    if result.pairs_skipped:
        yield f"Pairs left out: {', '.join(map(':'.join, result.pairs_skipped))}"
