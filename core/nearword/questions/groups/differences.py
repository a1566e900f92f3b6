"""Screening: the embedding regression of every common word, with false discoveries controlled."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge

from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.questions.groups.covariates import reading_warnings
from nearword.questions.groups.design import (
    SIGNIFICANCE,
    Design,
    Dropped,
    can_reject,
    columns_for,
    dropped_warnings,
)
from nearword.questions.groups.embedding import UseEmbedder
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.uses import Target
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, Served
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.stats.cluster_tests import ClusterTest, cluster_test, sequential_p_value
from nearword.stats.permutation import benjamini_hochberg
from nearword.stats.regression import Fit, Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A word whose p-value is still limited by its draws gets more, until its q-value is under this.
SETTLED_Q = 0.02
DRAWS = (499, 2_499, 12_499, 62_499, 312_499, 999_999)
WORDS_DRAWN = 25


@dataclass(frozen=True)
class WordDifference:
    """One word's test. `debiased` is as in a regression, summed if there are several coefficients.

    `q_value` is Benjamini and Hochberg's: of the words at or under a given q, about that share
    are expected to be false discoveries.
    """

    word: str
    debiased: float
    p_value: float
    q_value: float
    uses: int
    clusters: int


@dataclass(frozen=True)
class Differences(Tabular):
    """Every word's test of the covariate `on`, given the `controls`.

    `words` starts with the `discoveries`, those with a q-value of at most 0.05, the largest first.
    The rest follow by p-value. `untested` are the common words whose uses are in too few clusters
    to reach 0.05, or all in one group. `dropped` counts the tokens of incomplete documents.
    """

    on: str
    controls: list[str]
    cluster: str
    words: list[WordDifference]
    discoveries: int
    untested: list[str]
    dropped: list[Dropped]
    min_count: int
    window: int
    vectors: str
    warnings: list[str]

    def figure(self) -> Figure:
        """A dot plot of the first words. Discoveries are filled."""
        height = dot_plot_height([found.word for found in self.words[:WORDS_DRAWN]])
        return Figure(partial(_draw, self), (6.4, height))


class _WordTest(NamedTuple):
    sample: Sample
    tested: list[int]
    test: ClusterTest


@operation(options=[RegressionOptions])
def differences(
    model: AskedModel,
    on: Annotated[Column | Columns, "The metadata column to test, then any to control for."],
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
    design, counts = Design.read(model, on, study, "on"), model.opened(StoredText).counts
    documents = np.flatnonzero(design.complete(np.arange(len(design.covariates[0].codes))))
    if not len(documents):
        raise InvalidRequest("No document has a value in all those columns. Choose others.", "on")
    design.check_identified(design.terms(documents), documents, f"{len(documents):,} documents")
    embedder = UseEmbedder(model, None, study.window, study.source(model), study.transform)
    common = int(np.count_nonzero(counts >= min_count))
    targets = [Target.of_row(model.space, row) for row in range(min(common, max_words))]
    words, smallest_q = _screen(model, embedder, design, targets, progress)
    tested = {found.word for found in words}
    untested = [word for word in model.space.vocabulary.first(len(targets)) if word not in tested]
    tokens = embedder.text.documents
    dropped = design.dropped(tokens)
    warnings = [
        *reading_warnings(design.covariates),
        *design.dominance_warnings(design.covariates[0], tokens[design.complete(tokens)]),
        *design.unit_warnings(model, documents),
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
    return Differences(
        on=design.covariates[0].name,
        controls=[covariate.name for covariate in design.covariates[1:]],
        cluster=design.cluster,
        words=words,
        discoveries=sum(found.q_value <= SIGNIFICANCE for found in words),
        untested=untested,
        dropped=dropped,
        min_count=min_count,
        window=study.window,
        vectors=embedder.source.name,
        warnings=warnings,
    )


def _screen(
    model: LoadedModel,
    embedder: UseEmbedder,
    design: Design,
    targets: list[Target],
    progress: Progress,
) -> tuple[list[WordDifference], float]:
    """Test each word that can be tested. Also gives the lowest q that a lone difference can get.

    One difference among 5,000 words needs a p-value of 1 in 100,000, but many need far less. So
    draws are added in rounds, only for the words whose verdict they could change.
    """
    sizes: dict[int, tuple[float, int, int]] = {}
    p_values, unsettled, smallest_p = np.ones(len(targets)), list(range(len(targets))), 1.0
    for draws in DRAWS:
        stage, limited = "Testing" if draws == DRAWS[0] else f"Permuting {draws:,} times", []
        for done, row in enumerate(unsettled, 1):
            if candidate := _word_test(embedder, design, targets[row]):
                if row not in sizes:
                    sizes[row] = _sizes(candidate)
                smallest_p = min(smallest_p, candidate.test.smallest_p)
                p_values[row], final = sequential_p_value(candidate.test, draws, seed=row)
                limited += [] if final else [row]
            progress(Step(stage, done, len(unsettled)))
        q_values = dict(zip(sizes, benjamini_hochberg(p_values[list(sizes)]), strict=True))
        unsettled = [row for row in limited if q_values[row] > SETTLED_Q]
    words = [
        WordDifference(model.space.vocabulary[row], size, float(p_values[row]), q_values[row], *n)
        for row, (size, *n) in sizes.items()
    ]
    # A discovery's p-value is only as fine as its verdict needed, so it is no guide to its rank.
    words.sort(key=lambda found: ((found.q_value > SIGNIFICANCE) * found.p_value, -found.debiased))
    return words, smallest_p * max(len(words), 1)


def _word_test(embedder: UseEmbedder, design: Design, target: Target) -> _WordTest | None:
    """A word's data and test, or None if its design could not give a significant result."""
    uses = embedder.uses(target)
    uses = uses.subset(design.complete(uses.documents))
    terms = design.terms(uses.documents) if len(uses.places) else []
    tested = columns_for(design.covariates[0], terms)
    if not tested or len(uses.places) <= len(terms) + 1:
        return None
    sample = design.sample(terms, uses.documents, uses.places, uses.vectors)
    test = cluster_test(sample, tested)
    return _WordTest(sample, tested, test) if can_reject(test.smallest_p) else None


def _sizes(candidate: _WordTest) -> tuple[float, int, int]:
    """A word's debiased squared norm, uses and clusters."""
    sample = candidate.sample
    debiased = sum(map(Fit(sample).debiased, candidate.tested))
    return debiased, int(sample.sizes.sum()), len(sample.starts)


def _draw(result: Differences, axes: "Axes") -> None:
    words = result.words[:WORDS_DRAWN]
    for row, found in enumerate(words):
        draw_dot(axes, row, found.debiased, None, COLOURS[0], filled=found.q_value <= SIGNIFICANCE)
    label_rows(axes, [f"{found.word} (q = {found.q_value:.2g})" for found in words])
    axes.set_xlabel(f"Debiased squared norm; filled where q ≤ {SIGNIFICANCE}")
    axes.set_title(f"{result.on}: {result.discoveries:,} of {len(result.words):,} words differ")
