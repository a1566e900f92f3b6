"""Embedding regression: whether, and how, a word's use depends on its documents' metadata."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.questions.groups.change import Break, ChangeMeter, Dated, PeriodChange
from nearword.questions.groups.controls import drift_verdict, exceeds_drift
from nearword.questions.groups.covariates import reading_warnings
from nearword.questions.groups.design import (
    SIGNIFICANCE,
    Design,
    Dropped,
    Regressor,
    can_reject,
    columns_for,
    covariate_test,
    dropped_warnings,
)
from nearword.questions.groups.embedding import (
    MAX_ENCODED_USES,
    MAX_USES,
    UseEmbedder,
    Uses,
)
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.profiles import GroupProfile, Profiler
from nearword.questions.groups.uses import Target
from nearword.runtime.errors import InvalidRequest, TooLarge, UnknownWord, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, Served, Word, Words
from nearword.runtime.tabular import Tabular
from nearword.stats.cluster_tests import Method, p_value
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
class Regression(Dated, Tabular):
    """An embedding regression of one word's `uses`, which fall in `clusters` independent units.

    `verdict` is the finding in plain sentences. It is about the column `on`, which `p_value` tests
    as a whole. `change` is its size: the cosine distance between two groups' uses, less noise
    and what all words share. `percentile` ranks that among equally common words, and the word
    `exceeds_drift` if it is significant and in their top quarter. For years or dates, `steps` and
    `break` say when.

    `cluster` names that unit, and `vectors` the model whose word vectors were used. `forms` counts
    the uses of each spelling that a pattern matched. Uses are left out if they are `dropped` for a
    missing value, or are `without_context`: no word near them has a vector. `warnings` says what
    the design cannot answer. `joint_tests` are for the covariates with several coefficients.
    """

    word: str
    verdict: str
    on: str
    controls: list[str]
    change: float | None
    percentile: float | None
    exceeds_drift: bool | None
    p_value: float | None
    uses: int
    clusters: int
    cluster: str
    coefficients: list[Coefficient]
    joint_tests: list[JointTest]
    steps: list[PeriodChange]
    groups: list[GroupProfile]
    forms: dict[str, int]
    dropped: list[Dropped]
    without_context: int
    window: int
    permutations: int
    vectors: str
    transformer: str | None
    warnings: list[str]

    def figure(self) -> Figure:
        """A dot plot of each coefficient's debiased squared length, with its interval."""
        height = dot_plot_height([found.name for found in self.coefficients])
        return Figure(partial(_draw, self), (6.4, height))


@operation(options=[RegressionOptions])
def regress(
    model: AskedModel,
    word: Annotated[
        Word | Annotated[Words, Served(100)],
        "A word, a phrase, a pattern such as immigr*, or a list of them, whose uses are pooled.",
    ],
    on: Annotated[
        Column | Columns,
        "Metadata columns: categories, numbers or dates. The verdict is about the first. a*b is an "
        "interaction, and factor(COLUMN) or number(COLUMN) says what its numbers are.",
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
    embedder, word = UseEmbedder.open(model, [target], study), str(target) or str(word)
    limit = MAX_ENCODED_USES if embedder.encoder else MAX_USES
    found = embedder.read(target, design.selected, limit)
    dropped, uses = design.dropped(found.documents), found.subset(design.usable[found.documents])
    if not found.found and len(embedder.text.find(target)):
        raise InvalidRequest(f"No document that `where` selects has {word!r}.", "where")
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
    joint_tests = list(_joint_tests(design, terms, sample, permutations))
    tests: list[JointTest | Coefficient] = [*joint_tests, *coefficients]
    p = next(test.p_value for test in tests if test.covariate == design.tested.name)
    meter = ChangeMeter(model, design, embedder)
    change, when = meter.change(uses), meter.likeliest_break(uses, permutations)
    count = round(found.found * len(uses.places) / len(found.places))
    percentile = meter.percentile(change, count, target.rows(model.space))
    forms = Counter(embedder.text.spelling(*span) for span in uses.spans())
    warnings = list(_resolution_warnings(coefficients, design.cluster, permutations))
    warnings += reading_warnings(design.covariates)
    for covariate in design.covariates:
        warnings += design.dominance_warnings(covariate, uses.documents)
    warnings += [*design.unit_warnings(model), *dropped_warnings(dropped)]
    if uses.found > limit:
        warnings.append(f"A random {limit:,} of the {uses.found:,} uses were read.")
    if absent := [str(item) for item in target.items if not len(embedder.text.find(item))]:
        warnings.append(f"Not in the corpus: {abridged(absent)}.")
    # Nearest words are those of the word vectors, so an encoder's uses cannot describe a group.
    described = embedder.uses(target, design.selected, limit) if embedder.encoder else uses
    described = described.subset(np.isin(described.places, uses.places))
    return Regression(
        word=word,
        verdict=_verdict(word, design, p, percentile, when),
        on=design.tested.name,
        controls=[covariate.name for covariate in design.controls],
        change=change,
        percentile=percentile,
        exceeds_drift=exceeds_drift(p, percentile),
        p_value=p,
        uses=len(uses.places),
        clusters=len(sample.starts),
        cluster=design.cluster,
        coefficients=coefficients,
        joint_tests=joint_tests,
        steps=list(meter.steps(uses)),
        groups=list(Profiler(embedder, described, design, list(forms)).profiles(k, passages)),
        forms=dict(forms.most_common(MAX_FORMS)),
        dropped=dropped,
        without_context=uses.without_context,
        window=study.window,
        permutations=permutations,
        vectors=embedder.source.name,
        transformer=embedder.encoder.name if embedder.encoder else None,
        warnings=warnings + embedder.warnings,
    ).dated(when)


def _verdict(
    word: str, design: Design, p: float | None, percentile: float | None, when: Break | None
) -> str:
    tested = design.tested
    named = tested.numbers is None and not tested.parts
    by = f"{tested.name} ({abridged(tested.levels, 6)})" if named else tested.name
    sentences = [drift_verdict(f"The use of {word!r}", by, p, percentile)]
    if when and when.p_value <= SIGNIFICANCE:
        sentences.append(
            f"Its likeliest break is in {when.at} ({when.between}, p = {when.p_value:.2g})."
        )
    return " ".join([*sentences, design.summary()])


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
    test = covariate_test(term.covariate, sample, [column])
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
            test = covariate_test(covariate, sample, columns)
            yield JointTest(covariate.name, p_value(test, permutations))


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
