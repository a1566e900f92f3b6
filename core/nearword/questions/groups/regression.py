"""Embedding regression: whether, and how, a word's use depends on its documents' metadata."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from annotated_types import Ge

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.questions.groups.covariates import reading_warnings
from nearword.questions.groups.design import (
    SIGNIFICANCE,
    Design,
    Dropped,
    Regressor,
    can_reject,
    columns_for,
    dropped_warnings,
)
from nearword.questions.groups.embedding import (
    MAX_USES,
    UseEmbedder,
    Uses,
)
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.profiles import GroupProfile, Profiler
from nearword.questions.groups.uses import Target
from nearword.runtime.errors import InvalidRequest, TooLarge, UnknownWord
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, Served, Word
from nearword.runtime.tabular import Tabular
from nearword.stats.cluster_tests import Method, cluster_test, p_value
from nearword.stats.intervals import Interval
from nearword.stats.regression import Fit, Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Clusters, times permutations, times coefficients.
MAX_REARRANGED = 1_000_000_000
MAX_FORMS = 100


@dataclass(frozen=True)
class Coefficient:
    """How far the word's vector moves with one category, against `reference`, or with one unit.

    `squared_norm` is the move's squared length, which noise alone makes positive. `debiased` takes
    the noise out, and may be negative. `interval` is for the true squared length, with `n`
    clusters, and is null where a group has one cluster.

    `p_value` tests for no move, given the other covariates. `test` permutes the clusters, or flips
    their signs if the covariate varies within them. The design allows no p under `smallest_p`.
    """

    name: str
    squared_norm: float
    debiased: float
    interval: Interval | None
    p_value: float | None
    smallest_p: float
    test: Method
    covariate: str
    reference: str | None


@dataclass(frozen=True)
class JointTest:
    """The test that no category of a covariate differs, whichever of them is the reference."""

    covariate: str
    p_value: float


@dataclass(frozen=True)
class Regression(Tabular):
    """An embedding regression of one word's `uses`, which fall in `clusters` independent units.

    `cluster` names that unit, and `vectors` the model whose word vectors were used. `forms` counts
    the uses of each spelling that a pattern matched. Uses are left out if they are `dropped` for a
    missing value, or are `without_context`: no word near them has a vector. `warnings` says what
    the design cannot answer. `joint_tests` are for the covariates with several coefficients.
    """

    word: str
    uses: int
    clusters: int
    cluster: str
    coefficients: list[Coefficient]
    joint_tests: list[JointTest]
    groups: list[GroupProfile]
    forms: dict[str, int]
    dropped: list[Dropped]
    without_context: int
    window: int
    permutations: int
    vectors: str
    warnings: list[str]

    def figure(self) -> Figure:
        """A dot plot of each coefficient's debiased squared length, with its interval."""
        height = dot_plot_height([found.name for found in self.coefficients])
        return Figure(partial(_draw, self), (6.4, height))


@operation(options=[RegressionOptions])
def regress(
    model: AskedModel,
    word: Annotated[Word, "A word, a phrase or a pattern such as immigr*. It needs no vector."],
    on: Annotated[
        Column | Columns,
        "Metadata columns: categories, numbers or dates. factor(COLUMN) reads numbers as codes.",
    ],
    *,
    permutations: Annotated[
        int, "How many rearrangements each p-value is counted over.", Ge(0), Served(100_000)
    ] = 999,
    k: Annotated[int, "How many words to list for each group.", Ge(1), Served(100)] = 10,
    passages: Annotated[int, "How many passages to give for each group.", Ge(0), Served(20)] = 3,
    **options: Any,
) -> Regression:
    """Test whether groups of documents use a word differently, and show how.

    The model must keep its text and metadata.

    Example:
        >>> result = speeches.regress("bank", on="party")
        >>> [(found.name, found.p_value < 0.05) for found in result.coefficients]
        [('party_R', True)]
    """
    study = RegressionOptions(**options)
    design, target = Design.read(model, on, study, "on"), Target.parse(model.space, word)
    embedder = UseEmbedder(model, [target], study.window, study.source(model), study.transform)
    found = embedder.uses(target)
    dropped, uses = design.dropped(found.documents), found.subset(design.complete(found.documents))
    check_used(model, word, uses, dropped)
    terms = design.terms(uses.documents)
    design.check_identified(terms, uses.documents, f"{len(uses.places):,} uses of {word!r}")
    sample = design.sample(terms, uses.documents, uses.places, uses.vectors)
    _check_sample(sample, design.cluster, permutations)
    fit = Fit(sample)
    coefficients = [
        _coefficient(term, column, sample, fit, permutations)
        for column, term in enumerate(terms, 1)
    ]
    forms = Counter(embedder.text.spelling(at, len(target.tokens)) for at in uses.places.tolist())
    profiler = Profiler(embedder, uses, design, list(forms))
    groups: list[GroupProfile] = []
    warnings = list(_resolution_warnings(coefficients, design.cluster, permutations))
    warnings += reading_warnings(design.covariates)
    for covariate in design.covariates:
        groups += profiler.profiles(covariate, terms, sample, fit, k, passages)
        warnings += design.dominance_warnings(covariate, uses.documents)
    warnings += [*design.unit_warnings(model, uses.documents), *dropped_warnings(dropped)]
    if uses.found > MAX_USES:
        warnings.append(f"A random {MAX_USES:,} of the {uses.found:,} uses were read.")
    return Regression(
        word=str(target),
        uses=len(uses.places),
        clusters=len(sample.starts),
        cluster=design.cluster,
        coefficients=coefficients,
        joint_tests=list(_joint_tests(design, terms, sample, permutations)),
        groups=groups,
        forms=dict(forms.most_common(MAX_FORMS)),
        dropped=dropped,
        without_context=uses.without_context,
        window=study.window,
        permutations=permutations,
        vectors=embedder.source.name,
        warnings=warnings + embedder.warnings,
    )


def check_used(
    model: LoadedModel, word: str, uses: Uses, dropped: list[Dropped], param: str = "word"
) -> None:
    """Refuse a word that has no use to go by, and say why it has none."""
    if not uses.found:
        close = model.space.unknown(word, param).suggestions
        remedy = f"Did you mean {', '.join(map(repr, close))}?" if close else "Try another word."
        raise UnknownWord(f"{word!r} is not in the corpus. {remedy}", param, suggestions=close)
    if not len(uses.places):
        lacks = " or ".join(found.column for found in dropped) or "a word with a vector near it"
        raise InvalidRequest(f"Every use of {word!r} lacks {lacks}. Try another word.", param)


def _check_sample(sample: Sample, cluster: str, permutations: int) -> None:
    clusters, columns, uses = len(sample.starts), sample.design.shape[1], sample.sizes.sum()
    if clusters < 2 or uses <= columns:
        raise InvalidRequest(
            f"Too few clusters to estimate the noise: {uses:,} uses in {clusters:,} ({cluster}), "
            f"for {columns} coefficients with the intercept. Try a commoner word, or a pattern.",
            "cluster",
        )
    if permutations > (most := MAX_REARRANGED // (clusters * (columns - 1))):
        raise TooLarge(
            f"permutations is {permutations:,}; with {clusters:,} clusters and {columns - 1} "
            f"coefficients the limit is {most:,}.",
            "permutations",
            limit=most,
            value=permutations,
        )


def _coefficient(
    term: Regressor, column: int, sample: Sample, fit: Fit, permutations: int
) -> Coefficient:
    test = cluster_test(sample, [column])
    return Coefficient(
        name=term.name,
        squared_norm=fit.squared_norm(column),
        debiased=fit.debiased(column),
        interval=fit.interval(column),
        p_value=p_value(test, permutations) if permutations else None,
        smallest_p=max(test.smallest_p, 1 / (permutations + 1)),
        test=test.method,
        covariate=term.covariate.name,
        reference=None if term.reference is None else term.covariate.levels[term.reference],
    )


def _joint_tests(
    design: Design, terms: list[Regressor], sample: Sample, permutations: int
) -> Iterator[JointTest]:
    for covariate in design.covariates:
        columns = columns_for(covariate, terms)
        if permutations and len(columns) > 1:
            yield JointTest(covariate.name, p_value(cluster_test(sample, columns), permutations))


def _resolution_warnings(
    coefficients: list[Coefficient], cluster: str, permutations: int
) -> Iterator[str]:
    if not can_reject(1 / (permutations + 1)):
        yield f"{permutations} permutations are too few for a p-value under {SIGNIFICANCE}."
        return
    for found in coefficients:
        if not can_reject(found.smallest_p):
            yield (
                f"Too few clusters ({cluster}) to test {found.name}: however large the difference, "
                f"p cannot go below {found.smallest_p:.2g}, so it cannot reach {SIGNIFICANCE}."
            )


def _draw(result: Regression, axes: "Axes") -> None:
    labels = []
    for row, found in enumerate(result.coefficients):
        draw_dot(axes, row, found.debiased, found.interval, COLOURS[0])
        labels.append(found.name + (f" (p = {found.p_value:.2g})" if found.p_value else ""))
    label_rows(axes, labels)
    axes.set_xlabel("Debiased squared norm, with 95% intervals")
    axes.set_title(f"{result.word}: {result.clusters:,} clusters ({result.cluster})")
