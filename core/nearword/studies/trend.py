"""One measure followed across several models, such as one for each decade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mode
from typing import Literal

from nearword.bias.axis import Pairs, checked_pairs, find_axis, naming_pair, usable_pairs
from nearword.bias.presets import Pair
from nearword.bias.projection import projection
from nearword.figures import Figure
from nearword.parts.loaded import LoadedModel
from nearword.queries.similarity import similarity
from nearword.runtime.errors import InvalidRequest
from nearword.stats.intervals import Interval
from nearword.studies.drawing import draw_trend


@dataclass(frozen=True)
class TrendPoint:
    """`score` is null where the model lacks a word. `count` is that of the word followed."""

    model: str
    score: float | None
    interval: Interval | None
    count: int | None


@dataclass(frozen=True)
class Series:
    word: str
    points: list[TrendPoint]


@dataclass(frozen=True)
class Trend:
    """Cosines with the word `to`, or with the axis of `pairs_used`, which every model shares.

    `ends` names that axis's positive end, then its negative. `pairs_skipped` are those that
    some model lacks, and `missing` the words that no model knows.
    """

    measure: Literal["similarity", "projection"]
    to: str | None
    ends: Pair | None
    pairs_used: list[Pair]
    pairs_skipped: list[Pair]
    models: list[str]
    series: list[Series]
    missing: list[str]

    def figure(self) -> Figure:
        return Figure(partial(draw_trend, self))


def trend(
    models: Sequence[LoadedModel] | Mapping[str, LoadedModel],
    words: Sequence[str],
    *,
    to: str | None = None,
    pairs: Pairs | None = None,
    preset: str | None = None,
) -> Trend:
    """Each word's similarity `to` another, or else its projection, in each model in turn."""
    named = list(models.items()) if isinstance(models, Mapping) else [(m.name, m) for m in models]
    if not named:
        raise InvalidRequest("No models were given. Give them in the order to show.", "models")
    every = [model for _, model in named]
    known = {word for model in every for word in model.space.known(words).words}
    followed = [word for word in dict.fromkeys(words) if word in known]
    missing = [word for word in dict.fromkeys(words) if word not in known]
    if to is None:
        used, skipped = _common_pairs(every, pairs, preset)
        scored = [_projections(model, followed, used) for model in every]
    elif pairs is not None or preset is not None:
        raise InvalidRequest("Follow a similarity (to) or an axis (pairs, preset), not both.", "to")
    else:
        if not any(to in model for model in every):
            every[0].space.row(to, "to")
        used, skipped, scored = [], [], [_similarities(model, followed, to) for model in every]
    series = [
        Series(
            word,
            [
                _point(name, model, word, scores)
                for (name, model), scores in zip(named, scored, strict=True)
            ],
        )
        for word in followed
    ]
    names = [name for name, _ in named]
    if to is None:
        return Trend("projection", None, _ends(every, used), used, skipped, names, series, missing)
    return Trend("similarity", to, None, used, skipped, names, series, missing)


Scores = dict[str, tuple[float, Interval | None]]


def _similarities(model: LoadedModel, words: list[str], to: str) -> Scores:
    found = {word: similarity(model, word, to) for word in words if word in model and to in model}
    return {word: (result.score, result.interval) for word, result in found.items()}


def _projections(model: LoadedModel, words: list[str], pairs: list[Pair]) -> Scores:
    if len(usable_pairs(model.space, pairs)) < len(pairs):
        return {}
    found = projection(model, words, pairs=pairs).scores
    return {result.word: (result.score, result.interval) for result in found}


def _common_pairs(
    models: list[LoadedModel], pairs: Pairs | None, preset: str | None
) -> tuple[list[Pair], list[Pair]]:
    """Those to use, and the rest: an axis of other pairs in each model would move by itself."""
    pairs = None if pairs is None else checked_pairs(pairs, "pairs")
    axes, refusals = [], []
    for model in models:
        try:
            axes.append(find_axis(model.space, pairs, preset))
        except InvalidRequest as refusal:
            refusals.append(refusal)
    if not axes:
        raise refusals[0]
    if common := [pair for pair in axes[0].pairs if all(pair in axis.pairs for axis in axes)]:
        return common, [pair for pair in axes[0].pairs + axes[0].skipped if pair not in common]
    raise InvalidRequest(
        "The models know no pair in common. Give pairs of commoner words.", "pairs"
    )


def _ends(models: list[LoadedModel], pairs: list[Pair]) -> Pair:
    """The pair that names the axis in most of the models that have it."""
    spaces = [model.space for model in models if usable_pairs(model.space, pairs)]
    return mode(naming_pair(space, find_axis(space, pairs)) for space in spaces)


def _point(name: str, model: LoadedModel, word: str, scores: Scores) -> TrendPoint:
    score, interval = scores.get(word, (None, None))
    row, counts = model.space.find(word), model.space.counts
    count = None if row is None or counts is None else int(counts[row])
    return TrendPoint(name, score, interval, count)
