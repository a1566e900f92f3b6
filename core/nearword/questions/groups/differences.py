"""Screening: the embedding regression of every common word, with false discoveries controlled."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.questions.groups.change import Break, ChangeMeter, Dated
from nearword.questions.groups.controls import exceeds_drift
from nearword.questions.groups.covariates import reading_warnings
from nearword.questions.groups.design import (
    SIGNIFICANCE,
    Design,
    Dropped,
    can_reject,
    columns_for,
    covariate_test,
    dropped_warnings,
)
from nearword.questions.groups.embedding import MAX_USES, UseEmbedder, Uses
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.uses import Target
from nearword.runtime.errors import InvalidRequest, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, Served
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.stats.cluster_tests import ClusterTest, sequential_p_value
from nearword.stats.permutation import benjamini_hochberg
from nearword.stats.regression import Fit, Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A word whose p-value is still limited by its draws gets more, until its q-value is under this.
SETTLED_Q = 0.02
DRAWS = (499, 2_499, 12_499, 62_499, 312_499, 999_999)
WORDS_DRAWN = 25
BREAK_DRAWS = 199
ENCODED_USES = 200


@dataclass(frozen=True)
class WordDifference(Dated):
    """One word's test. Its fields are as in a regression, with `debiased` summed over coefficients.

    It `exceeds_drift` if it is a discovery, and changes more than most equally common words.
    `q_value` is Benjamini and Hochberg's: of the words at or under a given q, about that share
    are expected to be false discoveries.
    """

    word: str
    change: float
    percentile: float | None
    exceeds_drift: bool | None
    debiased: float
    p_value: float
    q_value: float
    uses: int
    clusters: int


@dataclass(frozen=True)
class Differences(Tabular):
    """Every word's test of the covariate `on`, given the `controls`.

    `words` starts with the `discoveries`, those with a q-value of at most 0.05, and each part is
    ranked by `change`. `beyond_drift` counts those that exceed the corpus's general drift, and
    `verdict` says so in sentences. `untested` are the common words whose uses are in too few
    clusters to reach 0.05, or all in one group. `dropped` counts the tokens of incomplete
    documents.
    """

    verdict: str
    on: str
    controls: list[str]
    cluster: str
    words: list[WordDifference]
    discoveries: int
    beyond_drift: int
    untested: list[str]
    dropped: list[Dropped]
    min_count: int
    window: int
    vectors: str
    transformer: str | None
    warnings: list[str]

    def figure(self) -> Figure:
        """A dot plot of the first words. Those beyond the drift are filled."""
        height = dot_plot_height([found.word for found in self.words[:WORDS_DRAWN]])
        return Figure(partial(_draw, self), (6.4, height))


class _WordTest(NamedTuple):
    uses: Uses
    sample: Sample
    tested: list[int]
    test: ClusterTest


class _Sizes(NamedTuple):
    change: float
    debiased: float
    uses: int
    clusters: int
    when: Break | None


@operation(options=[RegressionOptions])
def differences(
    model: AskedModel,
    on: Annotated[
        Column | Columns, "The metadata column or interaction a*b to test, then any to control for."
    ],
    *,
    min_count: Annotated[
        int, "Test only words seen at least this often.", Ge(1), Served(10**12)
    ] = 20,
    max_words: Annotated[
        int, "Test only this many of the commonest words.", Ge(1), Served(10_000)
    ] = 10_000,
    progress: Progress = in_notebook,
    **options: Any,
) -> Differences:
    """Find the words that groups of documents use differently, with few false discoveries.

    The model must keep its text and metadata.
    """
    study = RegressionOptions(**options)
    design = Design.read(model, on, study, "on")
    documents = np.flatnonzero(design.usable)
    if not len(documents):
        raise InvalidRequest("No document has a value in all those columns. Choose others.", "on")
    design.check_identified(design.terms(documents), documents, f"{len(documents):,} documents")
    embedder = UseEmbedder.open(model, None, study)
    meter = ChangeMeter(model, design, embedder)
    common = int(np.count_nonzero(meter.frequencies.counts >= min_count))
    rows = meter.frequencies.order[: min(common, max_words)].tolist()
    words, smallest_q = _screen(model, embedder, design, meter, rows, progress)
    tested = {found.word for found in words}
    untested = [word for row in rows if (word := model.space.vocabulary[row]) not in tested]
    tokens = embedder.text.documents
    dropped = design.dropped(tokens if design.selected is None else tokens[design.selected[tokens]])
    warnings = [
        *reading_warnings(design.covariates),
        *design.dominance_warnings(design.tested, tokens[design.usable[tokens]]),
        *design.unit_warnings(model),
        *dropped_warnings(dropped),
        *embedder.warnings,
    ]
    if not common:
        warnings.append(f"No word occurs {min_count:,} times. Lower `min_count`.")
    elif common > max_words:
        warnings.append(f"Only the {max_words:,} commonest of {common:,} words (`max_words`).")
    if common and smallest_q > SIGNIFICANCE:
        warnings.append(
            f"Too few clusters ({design.cluster}) for a word to reach a q-value of {SIGNIFICANCE} "
            "by itself. Finding nothing is no evidence that nothing differs."
        )
    discoveries = sum(found.q_value <= SIGNIFICANCE for found in words)
    beyond = [found.word for found in words if found.exceeds_drift]
    return Differences(
        verdict=(
            f"{len(beyond):,} of {len(words):,} words change by {design.tested.name} beyond the "
            f"corpus's general drift{': ' * bool(beyond)}{abridged(beyond, 5)}. {discoveries:,} "
            f"differ at all, at a false discovery rate of 5%. {design.summary()}"
        ),
        on=design.tested.name,
        controls=[covariate.name for covariate in design.controls],
        cluster=design.cluster,
        words=words,
        discoveries=discoveries,
        beyond_drift=len(beyond),
        untested=untested,
        dropped=dropped,
        min_count=min_count,
        window=study.window,
        vectors=embedder.source.name,
        transformer=embedder.encoder.name if embedder.encoder else None,
        warnings=warnings,
    )


def _screen(
    model: LoadedModel,
    embedder: UseEmbedder,
    design: Design,
    meter: ChangeMeter,
    rows: list[int],
    progress: Progress,
) -> tuple[list[WordDifference], float]:
    """Test each word that can be tested. Also gives the lowest q that a lone difference can get.

    One difference among 5,000 words needs a p-value of 1 in 100,000, but many need far less. So
    draws are added in rounds, only for the words whose verdict they could change.
    """
    sizes: dict[int, _Sizes] = {}
    p_values, unsettled, smallest_p = np.ones(len(model)), rows, 1.0
    for draws in DRAWS:
        stage, limited = "Testing" if draws == DRAWS[0] else f"Permuting {draws:,} times", []
        for done, row in enumerate(unsettled, 1):
            if candidate := _word_test(embedder, design, Target.of_row(model.space, row)):
                if row not in sizes:
                    sizes[row] = _sizes(candidate, meter)
                    meter.changes[row] = sizes[row].change
                smallest_p = min(smallest_p, candidate.test.smallest_p)
                p_values[row], final = sequential_p_value(candidate.test, draws, seed=row)
                limited += [] if final else [row]
            progress(Step(stage, done, len(unsettled)))
        q_values = dict(zip(sizes, benjamini_hochberg(p_values[list(sizes)]), strict=True))
        unsettled = [row for row in limited if q_values[row] > SETTLED_Q]
    words = []
    for row, (change, debiased, uses, clusters, when) in sizes.items():
        word, p, q = model.space.vocabulary[row], float(p_values[row]), q_values[row]
        percentile = meter.percentile(change, meter.frequencies.counts[row], [row])
        drift = percentile, exceeds_drift(q, percentile)
        words.append(
            WordDifference(word, change, *drift, debiased, p, q, uses, clusters).dated(when)
        )
    # A discovery's p-value is only as fine as its verdict needed, so it is no guide to its rank.
    words.sort(key=lambda found: (found.q_value > SIGNIFICANCE, -found.change, found.p_value))
    return words, smallest_p * max(len(words), 1)


def _word_test(embedder: UseEmbedder, design: Design, target: Target) -> _WordTest | None:
    """A word's data and test, or None if its design could not give a significant result."""
    uses = embedder.read(target, design.usable, ENCODED_USES if embedder.encoder else MAX_USES)
    terms = design.terms(uses.documents) if len(uses.places) else []
    tested = columns_for(design.tested, terms)
    if not tested or len(uses.places) <= len(terms) + 1:
        return None
    sample = design.sample(terms, uses.documents, uses.places, uses.vectors)
    test = covariate_test(design.tested, sample, tested)
    return _WordTest(uses, sample, tested, test) if can_reject(test.smallest_p) else None


def _sizes(candidate: _WordTest, meter: ChangeMeter) -> _Sizes:
    uses, sample = candidate.uses, candidate.sample
    debiased = sum(map(Fit(sample).debiased, candidate.tested))
    when = meter.likeliest_break(uses, BREAK_DRAWS)
    return _Sizes(meter.change(uses) or 0.0, debiased, len(uses.places), len(sample.starts), when)


def _draw(result: Differences, axes: "Axes") -> None:
    words = result.words[:WORDS_DRAWN]
    for row, found in enumerate(words):
        draw_dot(axes, row, found.change, None, COLOURS[0], filled=bool(found.exceeds_drift))
    label_rows(axes, [f"{found.word} (q = {found.q_value:.2g})" for found in words])
    axes.set_xlabel("Change; filled where it exceeds the general drift")
    axes.set_title(f"{result.on}: {result.beyond_drift:,} of {len(result.words):,} words exceed it")
