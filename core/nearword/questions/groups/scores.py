"""A score in each group of documents, with its interval and a test that the groups agree.

With `by`, an answer keeps its plain fields, from the word vectors, and gains those of `ByGroup`,
from the vectors of the words' uses in each group. An axis and WEAT's attributes are the same in
every group, so that a difference is the scored words' own.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.figures.figure import (
    COLOURS,
    GREY,
    Figure,
    dot_plot_height,
    label_rows,
    panel_grid,
    panels,
    truncated,
)
from nearword.questions.groups.controls import (
    CONTROL_USES,
    MIN_CONTROLS,
    Frequencies,
    drift_verdict,
    exceeds_drift,
    percentile_among,
    rounded_count,
)
from nearword.questions.groups.cosines import (
    MIN_CLUSTERS,
    ClusterMeans,
    cosine_between,
    cosine_with,
)
from nearword.questions.groups.design import Design, Dropped, cell_means, dropped_warnings
from nearword.questions.groups.embedding import UseEmbedder, Uses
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
MAX_PANELS = 24
MAX_VERDICTS = 5
CONTROLS = 40
BAND_PERCENTILES = (5, 95)
SHARED_WINDOWS, IMPRECISE = "shared windows", "imprecise"
DOUBTS = {
    SHARED_WINDOWS: "the words share most of their windows",
    IMPRECISE: "the interval spans most of the scale, or the score is at its end",
}

# A word's cluster means in each group, to its score in each.
Measure = Callable[[list[ClusterMeans]], list[Estimate | None]]


@dataclass(frozen=True)
class GroupScore:
    """The score of `word` in one group, from its `uses` there.

    It is null where a word is in fewer than three of the group's clusters. The interval is a
    jackknife's over `n` clusters. `band` is where the score would be if it moved between the groups
    as the middle 90% of `n` equally common words do. `doubt` says why a score means little.
    """

    word: str
    group: str
    score: float | None
    interval: Interval | None
    uses: int
    band: Interval | None = None
    doubt: str | None = None


@dataclass(frozen=True)
class GroupTest:
    """Welch's test that a word's score is the same in every group that has one.

    `adjusted_p_value` allows for testing all the words, by Holm's method. Where there are two
    groups, `difference` is the other's score less the reference's. `percentile` ranks how far the
    score strays from the common drift, among equally common words.
    """

    word: str
    difference: float | None
    interval: Interval | None
    p_value: float | None
    adjusted_p_value: float | None
    percentile: float | None = None
    exceeds_drift: bool | None = None
    verdict: str = ""


@dataclass(frozen=True, kw_only=True)
class ByGroup:
    """What an answer gains from `by`: scores in `groups`, and `tests` of their differences.

    `cluster` names the independent unit, and `dropped` the uses whose documents have no group.
    `verdict` says in sentences which scores differ, and whether beyond the corpus's general drift.
    """

    verdict: str
    by: str
    reference: str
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
        self._estimates: dict[str, list[Estimate | None]] = {}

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
        uses = self._embedder.uses(self._targets[word], self._design.selected)
        self._documents.append(uses.documents)
        return self._cluster_means(uses)

    def _cluster_means(self, uses: Uses) -> list[ClusterMeans]:
        uses = uses.subset(self._design.usable[uses.documents])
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
        for group, found, count in zip(self.groups, estimates, uses, strict=True):
            score, interval = _with_interval(found, bound)
            vague = interval and (interval.high - interval.low > bound or abs(score or 0) >= bound)
            doubt = IMPRECISE if vague else None
            self._scores.append(GroupScore(word, group, score, interval, count, None, doubt))
        scored, signs = (
            list(filter(None, estimates)),
            [1, -1] if self._covariate.reference else [-1, 1],
        )
        difference = weighted_sum(scored, signs) if len(scored) == len(estimates) == 2 else None
        p_value = welch_test(scored)
        self._tests.append(GroupTest(word, *_with_interval(difference, 2 * bound), p_value, None))

    def add_similarities(self, words: Mapping[str, str], to: str) -> None:
        """Score the cosine of each of `words` with `to`, under its key."""
        anchor, first = self.means(to), len(self._scores)
        self._add_words(words, lambda means: list(map(cosine_between, means, anchor)), to)
        shared = [group for word in words.values() for group in self._share_windows(word, to)]
        for at in first + np.flatnonzero(shared):
            self._scores[at] = replace(self._scores[at], doubt=SHARED_WINDOWS)

    def add_projections(self, words: Sequence[str], direction: Floats) -> None:
        named = {word: word for word in words}
        self._add_words(named, lambda means: [cosine_with(own, direction) for own in means])

    def add_mean(self, label: str) -> list[str]:
        """Score the mean of the words so far, and give those that it leaves out.

        Every group's mean is of the same words. A group that lacks most of them gets none.
        """
        known = np.array([[bool(e) for e in row] for row in self._estimates.values()], bool)
        known = known.reshape(-1, len(self.groups))
        scored = 2 * known.sum(axis=0) > known.any(axis=1).sum()
        kept = np.flatnonzero(known[:, scored].all(axis=1) & scored.any())
        rows, words = list(self._estimates.values()), list(self._estimates)
        means = [
            weighted_sum([e for at in kept if (e := rows[at][group])], [1 / len(kept)] * len(kept))
            if scored[group] and len(kept)
            else None
            for group in range(len(self.groups))
        ]
        uses = np.reshape([found.uses for found in self._scores], known.shape)[kept].sum(axis=0)
        self.add(label, means, uses.tolist())
        return [word for at, word in enumerate(words) if at not in kept]

    def _add_words(self, words: Mapping[str, str], measure: Measure, *anchors: str) -> None:
        """Score each of `words` under its key, and set it beside its control words."""
        space, usable = self._model.space, self._design.usable
        frequencies, controls = Frequencies(self._model, usable), {}
        own = {
            row for word in (*words.values(), *anchors) for row in self._targets[word].rows(space)
        }
        for label, word in words.items():
            means = self.means(word)
            self._estimates[label] = estimates = measure(means)
            self.add(label, estimates, [found.uses for found in means])
            if len(list(filter(None, estimates))) < 2:
                continue
            rows = frequencies.like(rounded_count(sum(m.uses for m in means)), CONTROLS, own)
            if new := [row for row in rows if row not in controls]:
                embedder = self._embedder.for_rows(new, usable, CONTROL_USES)
                for row in new:
                    uses = embedder.uses(Target.of_row(space, row), usable, CONTROL_USES)
                    controls[row] = _values(measure(self._cluster_means(uses)))
            self._compare(_values(estimates), [controls[row] for row in rows])

    def _compare(self, scores: Floats, controls: list[Floats]) -> None:
        """Give the last word its bands and its percentile, from its control words' scores."""
        others = np.ma.masked_invalid(np.reshape(controls, (-1, len(scores))) + 0 * scores)
        others = others[others.count(axis=1) > 1]
        groups = np.flatnonzero(others.count(axis=0) >= MIN_CONTROLS)
        if len(groups) < 2:
            return
        others, scores = others[:, groups], scores[groups]
        others = others[others.count(axis=1) > 1]
        moves = others - others.mean(axis=1)[:, None]
        for group, own in zip(groups - len(self.groups), moves.T, strict=True):
            ends = scores.mean() + np.percentile(own.compressed(), BAND_PERCENTILES)
            low, high = ends.clip(-1, 1).tolist()
            band = Interval(low, high, 0.9, int(own.count()))
            self._scores[group] = replace(self._scores[group], band=band)
        drift = np.ma.median(moves, axis=0)
        strays = (moves - drift).std(axis=1).tolist()
        percentile = percentile_among(float((scores - drift).std()), strays)
        self._tests[-1] = replace(self._tests[-1], percentile=percentile)

    def _share_windows(self, *words: str) -> list[bool]:
        """For each group, whether most uses of one of two words have the other near."""
        text, shared = self._embedder.text, []
        places = [text.find(self._targets[word]) for word in words]
        for own, other in (places, places[::-1]):
            own = own[self._design.usable[text.documents[own]]]
            reach = other.searchsorted([own - DEFAULT_WINDOW, own + DEFAULT_WINDOW + 1])
            first = np.append(text.documents[other], -1)[reach[0]]
            near = (reach[1] > reach[0]) & (first == text.documents[own])
            groups = self._covariate.codes[text.documents[own]]
            shared.append(np.bincount(groups, 2.0 * near - 1, len(self.groups)) > 0)
        return np.any(shared, axis=0).tolist()

    def result(self, warnings: Sequence[str] = ()) -> ByGroup:
        design, documents = self._design, np.concatenate(self._documents)
        dropped, documents = design.dropped(documents), documents[design.usable[documents]]
        tested = {test.word: test.p_value for test in self._tests if test.p_value is not None}
        adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
        notes = [*warnings, *dropped_warnings(dropped), *self._embedder.warnings]
        if gaps := [f"{s.word} in {s.group}" for s in self._scores if s.score is None]:
            notes.append(
                f"Too few clusters ({design.cluster}) to score {abridged(gaps, 5)}: each word "
                f"needs {MIN_CLUSTERS}."
            )
        for doubt, cause in DOUBTS.items():
            if doubted := [f"{s.word} in {s.group}" for s in self._scores if s.doubt == doubt]:
                notes.append(f"Read little into {abridged(doubted, 5)}: {cause}.")
        tests = [self._judged(test, adjusted.get(test.word)) for test in self._tests]
        told = sorted(tests, key=lambda test: not test.exceeds_drift)[:MAX_VERDICTS]
        # Here each value of a number is a group.
        notes += design.dominance_warnings(replace(self._covariate, numbers=None), documents)
        return ByGroup(
            verdict=" ".join([*(test.verdict for test in told), design.summary()]),
            by=self._covariate.name,
            reference=self.groups[self._covariate.reference or 0],
            cluster=design.cluster,
            groups=self._scores,
            tests=tests,
            dropped=dropped,
            warnings=[*notes, *design.unit_warnings(self._model)],
        )

    def _judged(self, test: GroupTest, p_value: float | None) -> GroupTest:
        by, percentile = self._covariate.name, test.percentile
        verdict = drift_verdict(f"The score of {test.word!r}", by, p_value, percentile)
        beyond = exceeds_drift(p_value, percentile)
        return replace(test, adjusted_p_value=p_value, exceeds_drift=beyond, verdict=verdict)


def first_spellings(meanings: Mapping[str, Hashable]) -> dict[str, str]:
    """For each word, the first that stands for the same thing."""
    firsts: dict[Hashable, str] = {}
    return {word: firsts.setdefault(meaning, word) for word, meaning in meanings.items()}


def groups_figure(result: ByGroup, measure: str) -> Figure:
    """A dot plot of the groups, in a panel for each word. `measure` labels the scores."""
    count = min(len(result.tests), MAX_PANELS)
    groups = list(dict.fromkeys(found.group for found in result.groups))
    rows, _ = panel_grid(count)
    return Figure(
        partial(_draw, result, measure), (6.4, 0.5 + rows * (dot_plot_height(groups) - 0.3))
    )


def draw_score(axes: "Axes", place: float, found: GroupScore, *, upright: bool = False) -> None:
    """Draw a score with its interval, over its control words' band. A doubted one is a cross."""
    lines = axes.vlines if upright else axes.hlines
    colour = GREY if found.doubt else COLOURS[0]
    if found.band:
        lines(place, found.band.low, found.band.high, color="#DDDDDD", linewidth=7)
    if found.interval and found.score is not None:
        style: Literal[":", "-"] = ":" if found.doubt else "-"
        lines(place, found.interval.low, found.interval.high, colour, style, linewidth=1.2)
        point = (place, found.score) if upright else (found.score, place)
        axes.plot(*point, "x" if found.doubt else "o", color=colour, markersize=5)


def panel_title(test: GroupTest) -> str:
    p_value = test.adjusted_p_value
    return truncated(test.word) + ("" if p_value is None else f": p = {p_value:.2g}")


def figure_title(result: ByGroup) -> str:
    """What a figure of the scores shows, and how to read its marks."""
    title = f"By {result.by}, clustered by {result.cluster}"
    title += f": the first {MAX_PANELS} words" * (len(result.tests) > MAX_PANELS)
    title += ". Grey: equally common words" * any(found.band for found in result.groups)
    return title + ". Crosses: unreliable" * any(found.doubt for found in result.groups)


def _values(estimates: Sequence[Estimate | None]) -> Floats:
    return np.array([found.value if found else np.nan for found in estimates])


def _with_interval(found: Estimate | None, bound: float) -> tuple[float | None, Interval | None]:
    return (found.value, found.interval(bound)) if found else (None, None)


def _draw(result: ByGroup, measure: str, axes: "Axes") -> None:
    tests, page = result.tests[:MAX_PANELS], axes.figure
    for test, panel in zip(tests, panels(axes, len(tests)), strict=False):
        scores = [found for found in result.groups if found.word == test.word]
        for row, found in enumerate(scores):
            draw_score(panel, row, found)
        label_rows(panel, [found.group for found in scores])
        panel.set_title(panel_title(test))
    page.supxlabel(f"{measure}, with 95% intervals", fontsize="medium")
    page.suptitle(figure_title(result), fontsize="medium")
