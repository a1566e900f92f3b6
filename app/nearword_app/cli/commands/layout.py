from typing import Annotated

from typer import Option, Typer

import nearword
from nearword.figures import check_figure_path
from nearword.studies import layout as mapping
from nearword_app.cli.options import STUDY, AsCsv, AsJson, Encoding, ModelDirectory, Overwrite
from nearword_app.cli.output import show
from nearword_app.cli.study_options import FigurePath
from nearword_app.cli.word_arguments import Words, WordsFile, optional_list, pair_list, pairs_option

commands = Typer()


@commands.command(rich_help_panel=STUDY)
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
    if out:
        check_figure_path(out, overwrite=overwrite)
    result = mapping.layout(
        nearword.load(directory),
        [*(words or []), *(optional_list(words_file, encoding) or [])],
        pairs=() if pairs is None else pair_list(pairs, encoding),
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
    show(result, ["word", "x", "y"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    if out:
        result.figure().save(out, overwrite=overwrite)
