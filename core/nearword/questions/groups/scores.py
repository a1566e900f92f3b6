"""A score in each group of documents, with its interval and a test that the groups agree.

With `by`, an answer keeps its plain fields, from the word vectors, and gains those of `ByGroup`,
from the vectors of the words' uses in each group. An axis and WEAT's attributes are the same in
every group, so that a difference is the scored words' own.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.questions.groups.cosines import (
    MIN_CLUSTERS,
    ClusterMeans,
    cosine_between,
    cosine_with,
)
from nearword.questions.groups.design import Design, Dropped, cell_means, dropped_warnings
from nearword.questions.groups.embedding import UseEmbedder
from nearword.questions.groups.options import DEFAULT_WINDOW, Grouping
from nearword.questions.groups.uses import Target
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, TooLarge, abridged, check_limit
from nearword.stats.intervals import Interval
from nearword.stats.jackknife import Estimate, weighted_sum, welch_test
from nearword.stats.permutation import holm

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_GROUPS = 300
MAX_WORDS = 1_000
ROWS_DRAWN = 80


@dataclass(frozen=True)
class GroupScore:
    """The score of `word` in one group, from its `uses` there.

    It is null where a word is in fewer than three of the group's clusters. The interval is a
    jackknife's over `n` clusters.
    """

    word: str
    group: str
    score: float | None
    interval: Interval | None
    uses: int


@dataclass(frozen=True)
class GroupTest:
    """Welch's test that a word's score is the same in every group that has one.

    `adjusted_p_value` allows for testing all the words, by Holm's method. Where there are two
    groups, `difference` is the second's score less the first's.
    """

    word: str
    difference: float | None
    interval: Interval | None
    p_value: float | None
    adjusted_p_value: float | None


@dataclass(frozen=True, kw_only=True)
class ByGroup:
    """What an answer gains from `by`: scores in `groups`, and `tests` of their differences.

    `cluster` names the independent unit, and `dropped` the uses whose documents have no group.
    """

    by: str
    cluster: str
    groups: list[GroupScore]
    tests: list[GroupTest]
    dropped: list[Dropped]
    warnings: list[str]


class GroupedUses:
    """The uses of some words in each group of a column, and the scores made from them."""

    def __init__(
        self, model: LoadedModel, source: LoadedModel, words: Sequence[str], grouping: Grouping
    ) -> None:
        check_limit("words", len(set(words)), MAX_WORDS, "words to score by group")
        by = grouping.by or ""
        self._model, self._design = model, Design.read(model, by, grouping, "by")
        (self._covariate,) = self._design.covariates
        self.groups = groups = self._covariate.levels
        if len(groups) > MAX_GROUPS:
            raise TooLarge(
                f"{by} has {len(groups):,} values ({abridged(groups, 3)}); the limit is "
                f"{MAX_GROUPS}. Use a coarser column, or group dates with `period`.",
                "by",
                limit=MAX_GROUPS,
                value=len(groups),
            )
        if len(groups) < 2:
            raise InvalidRequest(f"{by} has fewer than two values. Choose another column.", "by")
        self._targets = {word: Target.parse(model.space, word) for word in words}
        targets = list(self._targets.values())
        self._embedder = UseEmbedder(model, targets, DEFAULT_WINDOW, source, None)
        self._documents: list[Ints] = [np.empty(0, np.int32)]
        self._scores: list[GroupScore] = []
        self._tests: list[GroupTest] = []

    def occurs(self, word: str) -> bool:
        return len(self._embedder.text.find(self._targets[word])) > 0

    def check_occurs(self, **words: str) -> None:
        """Refuse any of these arguments that is not in the corpus."""
        for param, word in words.items():
            if not self.occurs(word):
                raise self._model.space.unknown(word, param)

    def first_spellings(self, words: Sequence[str]) -> dict[str, str]:
        """For each word, the first that has the same uses. Only that one should be tested."""
        return first_spellings({word: self._targets[word] for word in words})

    def means(self, word: str) -> list[ClusterMeans]:
        """The word's cluster means in each group."""
        uses = self._embedder.uses(self._targets[word])
        self._documents.append(uses.documents)
        uses = uses.subset(self._design.complete(uses.documents))
        levels = self._covariate.codes[uses.documents]
        clusters = self._design.clusters(uses.documents, uses.places)
        firsts, sizes, vectors = cell_means([levels, clusters], uses.vectors)
        edges = levels[firsts].searchsorted(np.arange(len(self.groups) + 1))
        return [
            ClusterMeans(clusters[firsts[cells]], vectors[cells], int(sizes[cells].sum()))
            for cells in map(slice, edges, edges[1:])
        ]

    def add(
        self, word: str, estimates: Sequence[Estimate | None], uses: Sequence[int], bound: float = 1
    ) -> None:
        """Record a score's estimate in each group, and test them. No score can exceed `bound`."""
        self._scores += [
            GroupScore(word, group, *_with_interval(found, bound), count)
            for group, found, count in zip(self.groups, estimates, uses, strict=True)
        ]
        scored = [found for found in estimates if found]
        difference = weighted_sum(scored, [-1, 1]) if len(scored) == len(estimates) == 2 else None
        p_value = welch_test(scored)
        self._tests.append(GroupTest(word, *_with_interval(difference, 2 * bound), p_value, None))

    def add_similarities(self, words: Mapping[str, str], to: str) -> None:
        """Score the cosine of each of `words` with `to`, under its key."""
        anchor = self.means(to)
        for label, word in words.items():
            means = self.means(word)
            self.add(label, list(map(cosine_between, means, anchor)), [m.uses for m in means])

    def add_projections(self, words: Sequence[str], direction: Floats) -> None:
        for word in words:
            means = self.means(word)
            self.add(word, [cosine_with(m, direction) for m in means], [m.uses for m in means])

    def result(self, warnings: Sequence[str] = ()) -> ByGroup:
        design, documents = self._design, np.concatenate(self._documents)
        dropped, documents = design.dropped(documents), documents[design.complete(documents)]
        tested = {test.word: test.p_value for test in self._tests if test.p_value is not None}
        adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
        notes = [*warnings, *dropped_warnings(dropped), *self._embedder.warnings]
        if gaps := [f"{s.word} in {s.group}" for s in self._scores if s.score is None]:
            notes.append(
                f"Too few clusters ({design.cluster}) to score {abridged(gaps, 5)}: each word "
                f"needs {MIN_CLUSTERS}."
            )
        # Here each value of a number is a group.
        notes += design.dominance_warnings(replace(self._covariate, numbers=None), documents)
        return ByGroup(
            by=self._covariate.name,
            cluster=design.cluster,
            groups=self._scores,
            tests=[replace(test, adjusted_p_value=adjusted.get(test.word)) for test in self._tests],
            dropped=dropped,
            warnings=[*notes, *design.unit_warnings(self._model, documents)],
        )


def first_spellings(meanings: Mapping[str, Hashable]) -> dict[str, str]:
    """For each word, the first that stands for the same thing."""
    firsts: dict[Hashable, str] = {}
    return {word: firsts.setdefault(meaning, word) for word, meaning in meanings.items()}


def groups_figure(result: ByGroup, measure: str) -> Figure:
    """A dot plot with a row for each word in each group. `measure` labels the scores."""
    several = len(result.tests) > 1
    shown = result.groups[:ROWS_DRAWN]
    labels = [f"{found.word}: {found.group}" if several else found.group for found in shown]
    draw = partial(_draw, result, labels, measure)
    return Figure(draw, (6.4, 0.2 + dot_plot_height(labels)))


def _with_interval(found: Estimate | None, bound: float) -> tuple[float | None, Interval | None]:
    return (found.value, found.interval(bound)) if found else (None, None)


def _draw(result: ByGroup, labels: list[str], measure: str, axes: "Axes") -> None:
    colours = dict(zip(dict.fromkeys(s.group for s in result.groups), cycle(COLOURS), strict=False))
    for row, found in enumerate(result.groups[: len(labels)]):
        if found.score is not None:
            draw_dot(axes, row, found.score, found.interval, colours[found.group])
    label_rows(axes, labels)
    axes.set_xlabel(f"{measure}, with 95% intervals")
    title = f"By {result.by}, clustered by {result.cluster}"
    if len(result.tests) == 1 and (p_value := result.tests[0].p_value) is not None:
        title += f": p = {p_value:.2g}"
    elif len(labels) < len(result.groups):
        title += f": the first {len(labels)} of {len(result.groups):,} scores"
    axes.set_title(title)
