"""Commands that ask whether groups of documents use words differently."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import nearword
from nearword.questions.groups.design import DOCUMENT
from nearword.questions.groups.differences import DEFAULT_MAX_WORDS, DEFAULT_MIN_COUNT
from nearword.questions.groups.embedding import DEFAULT_WINDOW
from nearword.questions.groups.regression import DEFAULT_PERMUTATIONS, Regression
from nearword_app.cli.by_group import Cluster, Period, Vectors, warn_of
from nearword_app.cli.inputs import column_names
from nearword_app.cli.options import AsCsv, AsJson, FigurePath, ModelDirectory, Overwrite
from nearword_app.cli.output import figure_saver, format_citation, interval_cells, old_show, p_cell
from nearword_app.cli.terminal import shown_progress

WORDS_SHOWN = 20
FORMS_SHOWN = 10
MIN_FIXED = 0.001

Window = Annotated[int, Option(metavar="N", help="Tokens of context on each side of a use.")]
Transform = Annotated[
    str | None,
    Option(
        metavar="FILE|none",
        help="A .npy matrix that maps contexts to vectors. Default: learnt from the kept text.",
    ),
]


def regress(
    directory: ModelDirectory,
    word: Annotated[str, Argument(help="A word, a phrase in quotes, or a pattern: 'immigr*'.")],
    on: Annotated[
        list[str],
        Option(
            metavar="COLUMNS",
            help="Metadata columns, separated by commas. 'factor(COLUMN)' reads numbers as codes.",
        ),
    ],
    cluster: Cluster = DOCUMENT,
    period: Period = None,
    window: Window = DEFAULT_WINDOW,
    permutations: Annotated[
        int, Option(metavar="N", help="Rearrangements behind each p-value.")
    ] = DEFAULT_PERMUTATIONS,
    vectors: Vectors = None,
    transform: Transform = None,
    k: Annotated[int, Option("-k", "--k", help="Words to list for each group.")] = 10,
    passages: Annotated[int, Option(metavar="N", help="Passages to show for each group.")] = 3,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Test whether groups of documents use a word differently, and show how."""
    save_figure = figure_saver(out, overwrite=overwrite)
    result = nearword.load(directory).regress(
        word,
        column_names(on),
        cluster=cluster,
        period=period,
        window=window,
        permutations=permutations,
        vectors=vectors,
        transform=transform,
        k=k,
        passages=passages,
    )
    rows = [
        (
            *(found.name, found.reference),
            *(_size_cell(size, exact=as_csv) for size in (found.squared_norm, found.debiased)),
            *(_size_cell(end, exact=as_csv) for end in interval_cells(found.interval)[:2]),
            p_cell(found.p_value, exact=as_csv),
        )
        for found in result.coefficients
    ]
    header = ["name", "reference", "squared_norm", "debiased", "low", "high", "p_value"]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=_group_remarks(result))
    warn_of(result.warnings)
    save_figure(result)


def differences(
    directory: ModelDirectory,
    on: Annotated[
        list[str],
        Option(metavar="COLUMNS", help="The metadata column to test, then any to control for."),
    ],
    cluster: Cluster = DOCUMENT,
    period: Period = None,
    window: Window = DEFAULT_WINDOW,
    vectors: Vectors = None,
    transform: Transform = None,
    min_count: Annotated[
        int, Option(metavar="N", help="Test only words seen at least N times.")
    ] = DEFAULT_MIN_COUNT,
    max_words: Annotated[
        int, Option(metavar="N", help="Test only the N commonest words.")
    ] = DEFAULT_MAX_WORDS,
    k: Annotated[
        int, Option("-k", "--k", min=1, help="Words to show. JSON and CSV hold them all.")
    ] = WORDS_SHOWN,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Find the words that groups of documents use differently, with few false discoveries."""
    save_figure = figure_saver(out, overwrite=overwrite)
    with shown_progress() as progress:
        result = nearword.load(directory).differences(
            column_names(on),
            cluster=cluster,
            period=period,
            window=window,
            vectors=vectors,
            transform=transform,
            min_count=min_count,
            max_words=max_words,
            progress=progress,
        )
    rows = [
        (
            *(found.word, _size_cell(found.debiased, exact=as_csv)),
            *(p_cell(p, exact=as_csv) for p in (found.p_value, found.q_value)),
            *(found.uses, found.clusters),
        )
        for found in (result.words if as_csv else result.words[:k])
    ]
    given = f", given {' and '.join(result.controls)}" if result.controls else ""
    remarks = [
        "",
        f"{result.discoveries:,} of {len(result.words):,} words differ by {result.on}{given}, at a "
        f"false discovery rate of 5%. Clustered by: {result.cluster}.",
    ]
    if result.untested:
        remarks.append(f"{len(result.untested):,} more are in too few clusters to test.")
    header = ["word", "debiased", "p_value", "q_value", "uses", "clusters"]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)
    warn_of(result.warnings)
    save_figure(result)


def _size_cell(size: float | None, *, exact: bool) -> float | str | None:
    """A squared length as a cell. That for one unit of a number, such as a year, can be tiny."""
    return size if exact or not size or abs(size) >= MIN_FIXED else f"{size:.1e}"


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
