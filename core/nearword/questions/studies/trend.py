"""One measure followed across several models, such as one for each decade."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle
from statistics import mode
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from nearword.files.numbers import number
from nearword.parts.loaded import LoadedModel, model_labels
from nearword.questions.bias.axis import (
    Axis,
    AxisPairs,
    Preset,
    check_built_in,
    end_labels,
    find_axis,
    no_axis_error,
    requested_pairs,
    usable_pairs,
)
from nearword.questions.bias.presets import Pair
from nearword.questions.bias.projection import project
from nearword.questions.figures import COLOURS, GREY, Figure
from nearword.questions.figures.figure import panel_grid, panels, truncated
from nearword.questions.groups.options import Grouping
from nearword.questions.groups.scores import (
    MAX_PANELS,
    ByGroup,
    GroupedUses,
    GroupScore,
    draw_score,
    figure_title,
    first_spellings,
    panel_title,
)
from nearword.questions.studies.controls import ControlBand, ControlWords
from nearword.questions.words.similarity import word_similarity
from nearword.runtime.arrays import Floats
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Pairs,
    Served,
    Word,
    Words,
)
from nearword.runtime.tabular import Tabular
from nearword.stats.intervals import Interval
from nearword.stats.jackknife import Estimate
from nearword.vectors.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "os^Dv"
MAX_TICKS = 20
PERIOD = re.compile(r"\d{4}(-\d{4})?")
# More words than this, with intervals, get a panel each.
MAX_OVERLAID = 2
MEAN = "(mean)"
PERIOD_END = re.compile(r"(?<=\d)(s|-\d{4})$")

# One model's score and interval for each word that it can score.
Scores = dict[str, tuple[float, Interval | None]]


@dataclass(frozen=True)
class TrendPoint:
    """One word's score in one model.

    `score` is null where the model lacks a word, and `gap` then says which. `count` is that of the
    word followed. `control` is what equally common words do in this model: read the score against
    it.
    """

    model: str
    score: float | None
    interval: Interval | None
    count: int | None
    control: ControlBand | None = None
    gap: str | None = None


@dataclass(frozen=True)
class Series:
    """One word's scores, with a point for each model.

    `same_as` is set if the word was given before in another spelling. Count it only once.

    `moved` says whether any point leaves its `control` band, as up to 7% of unchanged words do.
    It is null without controls: for under two scores, a tiny vocabulary, or the groups of a model.
    """

    word: str
    points: list[TrendPoint]
    same_as: str | None = None
    moved: bool | None = None


@dataclass(frozen=True)
class Trend(Tabular, by="word"):
    """Words' cosines in a sequence of models: with the word `to`, or with an axis.

    The axis is that of `pairs_used`, which every model shares. `ends` names its positive end, then
    its negative. `pairs_skipped` are the rest, with the reason for each in `skip_reasons`.
    `missing` are the words that no model knows. `verdict` says in sentences which words moved.
    """

    measure: Literal["similarity", "projection"]
    to: str | None
    ends: Pair | None
    pairs_used: list[Pair]
    pairs_skipped: list[Pair]
    models: list[str]
    series: list[Series]
    missing: list[str]
    skip_reasons: list[str] = field(default_factory=list)
    verdict: str = ""

    def figure(self) -> Figure:
        """A line plot of the words, in a panel each where their intervals would overlap."""
        drawn = [series for series in self.series if series.same_as is None]
        banded = any(point.interval for series in drawn for point in series.points)
        if not isinstance(self, ByGroup) and not (banded and drawn[MAX_OVERLAID:]):
            return Figure(partial(_draw, self))
        drawn = sorted(drawn, key=lambda series: series.word != MEAN)[:MAX_PANELS]
        return Figure(
            partial(_draw_panels, self, drawn), (6.4, 1.2 + 2 * panel_grid(len(drawn))[0])
        )


@dataclass(frozen=True, kw_only=True)
class GroupedTrend(ByGroup, Trend, rows="groups"):
    """A trend across the groups of one model, which `models` and each point's `model` name."""


@operation(options=[Grouping])
def trend(
    models: Annotated[
        Annotated[Sequence[LoadedModel], Served(200)] | Mapping[str, LoadedModel] | LoadedModel,
        "The models, in the order to show.",
    ],
    words: Annotated[Words, "The words to follow.", Served(50)],
    *,
    to: Annotated[
        Word | None, "Follow each word's similarity to this one, and not an axis."
    ] = None,
    pairs: AxisPairs = None,
    preset: Preset = None,
    mean: Annotated[bool, "Also follow the mean of the words' scores, named (mean)."] = False,
    **options: Any,
) -> Trend:
    """Follow a similarity or a projection across models, or `by` the groups of one model.

    A score is null where a model lacks a word. A dict gives the models other names.
    """
    grouping, given = Grouping(**options), [models] if isinstance(models, LoadedModel) else models
    named = list(given.items()) if isinstance(given, Mapping) else _named(given)
    if grouping.by is None:
        plain = _across_models(named, words, to, pairs, preset)
        return replace(plain, series=[*plain.series, _mean_series(plain)]) if mean else plain
    if len(named) != 1:
        raise InvalidRequest("by compares the groups of one model. Give exactly one.", "by")
    model = named[0][1]
    source, words = grouping.source(model), list(dict.fromkeys(words))
    uses = GroupedUses(model, source, words if to is None else [*words, to], grouping)
    firsts = uses.first_spellings(list(filter(uses.occurs, words)))
    followed = list(dict.fromkeys(firsts.values()))
    # With no words, this only checks the measure and finds the axis.
    frame = _across_models(_named([source]), [], to, pairs, preset)
    if to is None:
        uses.add_projections(followed, find_axis(source.space, frame.pairs_used).direction)
    else:
        uses.check_occurs(to=to)
        uses.add_similarities({word: word for word in followed}, to)
    left_out = uses.add_mean(MEAN) if mean else []
    notes = [f"Left out of the mean, as too rare in some group: {abridged(left_out)}."]
    result = uses.result(notes if left_out else [])
    series = {test.word: Series(test.word, []) for test in result.tests}
    for found in result.groups:
        point = TrendPoint(found.group, found.score, found.interval, found.uses)
        series[found.word].points.append(point)
    for word, first in firsts.items():
        series.setdefault(word, Series(word, series[first].points, same_as=first))
    missing = [word for word in words if word not in series]
    filled = replace(frame, models=uses.groups, series=list(series.values()), missing=missing)
    return GroupedTrend(**vars(filled) | vars(result))


def _mean_series(trend: Trend) -> Series:
    """The mean of the words that every model scores, with an interval over those words."""
    rows = [[p.score for p in s.points] for s in trend.series if s.same_as is None]
    scores = np.array([row for row in rows if None not in row], float)
    if (count := len(scores)) < 2:
        raise InvalidRequest("`mean` needs two words that every model can score.", "mean")
    points = []
    for name, own in zip(trend.models, scores.T, strict=True):
        means = np.append((own.sum() - own) / (count - 1), own.mean())
        found = Estimate.jackknifed(means, np.arange(count), count - 1)
        points.append(TrendPoint(name, found.value, found.interval(1), None))
    return Series(MEAN, points)


def _named(models: Sequence[LoadedModel]) -> list[tuple[str, LoadedModel]]:
    return list(zip(model_labels(models), models, strict=True))


def _across_models(
    named: list[tuple[str, LoadedModel]],
    words: Sequence[str],
    to: str | None,
    pairs: Pairs | None,
    preset: str | None,
) -> Trend:
    if not named:
        raise InvalidRequest("No models were given. Give them in the order to show.", "models")
    loaded = [model for _, model in named]
    # On an axis, Bill is not bill.
    spaces = [model.space.cased if to is None else model.space for model in loaded]
    known = {word for space in spaces for word in space.known(words).words}
    followed = [word for word in dict.fromkeys(words) if word in known]
    missing = [word for word in dict.fromkeys(words) if word not in known]
    if to is None:
        used, skipped = _common_pairs(loaded, pairs, preset)
        axes = [find_axis(m.space, used) if usable_pairs(m.space, used) else None for m in loaded]
        with_axes = list(zip(loaded, axes, strict=True))
        ends = mode(end_labels(model.space, axis) for model, axis in with_axes if axis)
        scored = [_projections(model, followed, axis) if axis else {} for model, axis in with_axes]
        directions = [axis.direction if axis else None for axis in axes]
    elif pairs is not None or preset is not None:
        raise InvalidRequest("Give `to` for a similarity, or `pairs` or `preset`, not both.", "to")
    else:
        if not any(to in model for model in loaded):
            loaded[0].space.row(to, "to")
        used, skipped, scored = [], [], [_similarities(model, followed, to) for model in loaded]
        directions = [None if (row := s.find(to)) is None else s.unit(row) for s in spaces]
    firsts = first_spellings({w: tuple(space.find(w) for space in spaces) for w in followed})
    names, series = [name for name, _ in named], []
    controls = ControlWords(spaces, directions)
    defining = [word for pair in used for word in pair] if to is None else [to]
    for word in followed:
        points = list(map(partial(_point, word, to), names, spaces, scored))
        bands = controls.bands(word, [point.score for point in points], defining)
        points = [replace(point, control=bands.get(at)) for at, point in enumerate(points)]
        same_as = None if firsts[word] == word else firsts[word]
        series.append(Series(word, points, same_as, _moved(points)))
    verdict = _verdict([found for found in series if found.same_as is None])
    if to is None:
        reasons = [_skip_reason(pair, named) for pair in skipped]
        return Trend(
            "projection", None, ends, used, skipped, names, series, missing, reasons, verdict
        )
    return Trend("similarity", to, None, used, skipped, names, series, missing, verdict=verdict)


def _verdict(series: list[Series]) -> str:
    findings = {
        True: "Moved beyond what equally common control words do",
        False: "No evidence of a move beyond what equally common control words do",
        None: "Not judged, for lack of scores or of control words",
    }
    chance = " Up to 7% of unchanged words do so by chance."
    return " ".join(
        f"{finding}: {', '.join(words)}." + (chance if moved else "")
        for moved, finding in findings.items()
        if (words := [found.word for found in series if found.moved is moved])
    )


def _similarities(model: LoadedModel, words: list[str], to: str) -> Scores:
    found = {
        word: word_similarity(model, word, to) for word in words if word in model and to in model
    }
    return {word: (result.score, result.interval) for word, result in found.items()}


def _projections(model: LoadedModel, words: list[str], axis: Axis) -> Scores:
    check_cancelled()
    found = project(model, words, axis).scores
    return {result.word: (result.score, result.interval) for result in found}


def _common_pairs(
    models: list[LoadedModel], pairs: Pairs | None, preset: str | None
) -> tuple[list[Pair], list[Pair]]:
    """The pairs that all the models share, and the rest.

    An axis of other pairs in each model would move by itself. A model that knows no pair at all has
    no say, and leaves a gap.
    """
    asked, preset = requested_pairs(pairs, preset)
    usable = [found for model in models if (found := usable_pairs(model.space, asked))]
    if not usable:
        raise no_axis_error(models[0].space, asked, preset)
    if common := [pair for pair in usable[0] if all(pair in found for found in usable)]:
        if preset:
            able = [model.space for model in models if usable_pairs(model.space, common)]
            check_built_in(able, common, preset)
        return common, [pair for pair in dict.fromkeys([*usable[0], *asked]) if pair not in common]
    raise InvalidRequest(
        "The models know no pair in common. Give pairs of commoner words.", "pairs"
    )


def _skip_reason(pair: Pair, named: list[tuple[str, LoadedModel]]) -> str:
    """Why the models' common axis could not use `pair`."""
    faults = []
    for word in dict.fromkeys(pair):
        lacking = [name for name, model in named if word not in model]
        if len(lacking) == len(named):
            faults.append(f"no model has {word!r}")
        elif lacking:
            faults.append(f"{word!r} is not in {abridged(lacking)}")
    if faults:
        return "; ".join(faults)
    if all(usable_pairs(model.space, [pair]) for _, model in named):
        return "it repeats an earlier pair"
    return "its two words do not have different vectors"


def _point(word: str, to: str | None, name: str, space: Space, scores: Scores) -> TrendPoint:
    score, interval = scores.get(word, (None, None))
    row, counts = space.find(word), space.counts
    count = None if row is None or counts is None else int(counts[row])
    if score is not None:
        return TrendPoint(name, score, interval, count)
    lacking = [repr(own) for own in (word, to) if own is not None and space.find(own) is None]
    gap = f"{name} lacks {' and '.join(lacking) or 'every pair of the axis'}"
    return TrendPoint(name, None, None, count, gap=gap)


def _moved(points: list[TrendPoint]) -> bool | None:
    outside = [
        not point.control.low <= point.score <= point.control.high
        for point in points
        if point.control and point.score is not None
    ]
    return any(outside) if outside else None


def _draw(trend: Trend, axes: "Axes") -> None:
    x, lines = _x_positions(trend.models), []
    drawn = [series for series in trend.series if series.same_as is None]
    for series, colour, marker in zip(drawn, cycle(COLOURS), cycle(MARKERS), strict=False):
        scores = np.array([point.score for point in series.points], float)
        bands = [point.interval for point in series.points]
        low, high = np.array([(b.low, b.high) if b else (None, None) for b in bands], float).T
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        # A point between two gaps has no band to stand in.
        axes.vlines(x, low, high, color=colour, alpha=0.4, linewidth=1)
        predicted = [point.control.score if point.control else np.nan for point in series.points]
        axes.plot(x, predicted, color=colour, linestyle=":", linewidth=1)
        lines += axes.plot(x, scores, color=colour, marker=marker, markersize=4)
    _label_models(trend, axes, MAX_TICKS)
    axes.set_ylabel(_measure_label(trend))
    banded = any(point.interval for series in trend.series for point in series.points)
    title = "Bands are 95% intervals" if banded else "No intervals: no replicates"
    controlled = any(series.moved is not None for series in drawn)
    axes.set_title(title + ". Dotted: control words" * controlled)
    # Labels are given outright, since a legend would skip a word that starts with an underscore.
    words = [series.word for series in drawn]
    axes.legend(lines, words, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(words) // 21)


def _draw_panels(trend: Trend, drawn: list[Series], axes: "Axes") -> None:
    x, page = _x_positions(trend.models), axes.figure
    for series, panel in zip(drawn, panels(axes, len(drawn)), strict=True):
        scores = [GroupScore(series.word, p.model, p.score, p.interval, 0) for p in series.points]
        panel.set_title(truncated(series.word))
        if isinstance(trend, ByGroup):
            scores = [found for found in trend.groups if found.word == series.word]
            panel.set_title(panel_title(next(t for t in trend.tests if t.word == series.word)))
        for place, found in zip(x, scores, strict=True):
            draw_score(panel, place, found, upright=True)
        trusted = np.array([None if found.doubt else found.score for found in scores], float)
        panel.plot(x, trusted, color=COLOURS[0], linewidth=1)
        _label_models(trend, panel, MAX_TICKS // panel_grid(len(drawn))[1])
    page.supylabel(f"{_measure_label(trend)}, with 95% intervals", fontsize="medium")
    page.suptitle(figure_title(trend) if isinstance(trend, ByGroup) else "", fontsize="medium")


def _label_models(trend: Trend, axes: "Axes", ticks: int) -> None:
    x, step = _x_positions(trend.models), -(-len(trend.models) // ticks)
    slanted = sum(len(name) + 2 for name in trend.models[::step]) > 3.5 * ticks
    style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(x[::step], trend.models[::step], **style)  # type: ignore[arg-type]
    axes.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)  # A gap at an end keeps its room.
    axes.grid(axis="y")
    if trend.ends:
        axes.axhline(0, color=GREY, linewidth=0.8)


def _measure_label(trend: Trend) -> str:
    axis = trend.ends and "the axis from {1} (−) to {0} (+)".format(*trend.ends)
    return fill(f"Cosine with {axis or trend.to}", 50)


def _x_positions(names: list[str]) -> Floats:
    """Where each model stands on the x axis.

    Models named by rising numbers, or by periods such as 1850-1859, are spaced by them.
    """
    numbers = np.array([number(PERIOD_END.sub("", name)) for name in names], float)
    if all(PERIOD.fullmatch(name) for name in names):  # A short one would crowd the next's start.
        numbers = (numbers + [int(name[-4:]) for name in names]) / 2
    rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if rising else np.arange(len(names), dtype=float)
