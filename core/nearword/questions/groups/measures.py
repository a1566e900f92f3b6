"""Similarity, projection, WEAT and trend as the library offers them: plain, or `by` a column.

With `by`, an answer keeps its plain fields, from the word vectors, and gains those of `ByGroup`,
from the vectors of the words' uses in each group. An axis and WEAT's attributes are the same in
every group, so that a difference is the scored words' own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.bias import projection as plain_projection
from nearword.questions.bias import weat as plain_weat
from nearword.questions.bias.axis import NEGLIGIBLE, Pairs, find_axis
from nearword.questions.bias.projection import Projection
from nearword.questions.bias.weat import Weat
from nearword.questions.figures.figure import Figure, truncated
from nearword.questions.groups.cosines import cosine_between, cosine_with
from nearword.questions.groups.design import DOCUMENT
from nearword.questions.groups.embedding import Vectors, open_vectors
from nearword.questions.groups.scores import ByGroup, GroupedUses, groups_figure
from nearword.questions.studies import trend as plain_trend
from nearword.questions.studies.trend import Series, Trend, TrendPoint
from nearword.questions.words import similarity as plain_similarity
from nearword.questions.words.similarity import Similarity
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, abridged
from nearword.runtime.operation import operation
from nearword.runtime.tabular import Tabular
from nearword.stats.jackknife import Estimate, weighted_sum

ASSOCIATION = "association"


@dataclass(frozen=True, kw_only=True)
class GroupedSimilarity(ByGroup, Similarity, Tabular, rows="groups"):
    """Two words' similarity, and the cosine of their uses in each of `groups`."""

    def figure(self) -> Figure:
        """A dot plot of the groups' cosines."""
        return groups_figure(self, f"Cosine of {truncated(self.tests[0].word)}")


@dataclass(frozen=True, kw_only=True)
class GroupedProjection(ByGroup, Projection, rows="groups"):
    """Words' projections on an axis, and those of their uses in each of `groups`."""

    def figure(self) -> Figure:
        """A dot plot of each word in each group."""
        first, second = map(truncated, self.ends)
        return groups_figure(self, f"Cosine with the axis from {second} (−) to {first} (+)")


@dataclass(frozen=True, kw_only=True)
class GroupedWeat(ByGroup, Weat, rows="groups"):
    """A WEAT, and in each of `groups` the association: x's mean leaning less y's.

    `effect_sizes` standardises each group's. Noise shrinks a small group's effect size, so it is
    the association that has the interval and the test.
    """

    effect_sizes: dict[str, float | None]

    def figure(self) -> Figure:
        """A dot plot of the groups' associations."""
        return groups_figure(self, "Association of x with a, and of y with b")


@dataclass(frozen=True, kw_only=True)
class GroupedTrend(ByGroup, Trend, rows="groups"):
    """A trend across the groups of one model, which `models` and each point's `model` name."""


@operation
def similarity(
    model: LoadedModel,
    a: str,
    b: str,
    *,
    by: str | None = None,
    period: int | None = None,
    cluster: str | None = DOCUMENT,
    vectors: Vectors | None = None,
) -> Similarity:
    """The cosine of two words, with an interval if the model has replicates.

    `by` adds it for each group of a metadata column. The other options are as in `regress`.
    """
    source = _source(model, by, period, cluster, vectors)
    plain = plain_similarity.similarity(source, a, b)
    if by is None:
        return plain
    uses = GroupedUses(model, [a, b], by, period, cluster, source)
    _check_occurs(model, uses, a=a, b=b)
    _add_similarities(uses, {f"{a} and {b}": a}, b)
    return GroupedSimilarity(**vars(plain), **vars(uses.result()))


@operation
def projection(
    model: LoadedModel,
    words: Sequence[str],
    *,
    pairs: Pairs | None = None,
    preset: str | None = None,
    by: str | None = None,
    period: int | None = None,
    cluster: str | None = DOCUMENT,
    vectors: Vectors | None = None,
) -> Projection:
    """Score `words` on the axis of `pairs` or of a named preset. The default is gender.

    `by` adds their scores in each group of a metadata column. The rest is as in `regress`.
    """
    source, words = _source(model, by, period, cluster, vectors), list(words)
    axis = find_axis(source.space, pairs, preset)
    plain = plain_projection.project(source, words, axis)
    if by is None:
        return plain
    uses = GroupedUses(model, words, by, period, cluster, source)
    _add_projections(
        uses, list(dict.fromkeys(uses.first_spellings(words).values())), axis.direction
    )
    return GroupedProjection(**vars(plain), **vars(uses.result()))


@operation
def weat(
    model: LoadedModel,
    x: Sequence[str],
    y: Sequence[str],
    a: Sequence[str],
    b: Sequence[str],
    *,
    by: str | None = None,
    period: int | None = None,
    cluster: str | None = DOCUMENT,
    vectors: Vectors | None = None,
) -> Weat:
    """Test whether x is closer to a, against b, than y is. The lists may differ in length.

    `by` adds the association in each group of a metadata column. The rest is as in `regress`.
    """
    source, a, b = _source(model, by, period, cluster, vectors), list(a), list(b)
    plain = plain_weat.weat(source, x, y, a, b)
    if by is None:
        return plain
    space, in_x = source.space, {found.word: found.list == "x" for found in plain.leanings}
    first, second = (space.unit(np.unique(space.known(w).rows)).mean(axis=0) for w in (a, b))
    uses = GroupedUses(model, list(in_x), by, period, cluster, source)
    effect_sizes, left_out = _add_association(uses, in_x, first - second)
    notes = [f"Left out, as too rare in some group: {abridged(left_out)}."] if left_out else []
    return GroupedWeat(**vars(plain), **vars(uses.result(notes)), effect_sizes=effect_sizes)


@operation
def trend(
    models: Sequence[LoadedModel] | Mapping[str, LoadedModel] | LoadedModel,
    words: Sequence[str],
    *,
    to: str | None = None,
    pairs: Pairs | None = None,
    preset: str | None = None,
    by: str | None = None,
    period: int | None = None,
    cluster: str | None = DOCUMENT,
    vectors: Vectors | None = None,
) -> Trend:
    """Each word's similarity `to` another, or else its projection, in each model in turn.

    `by` follows it across the groups of one model's column instead. The rest is as in `regress`.
    """
    models = [models] if isinstance(models, LoadedModel) else models
    if by is None:
        _refuse_without_by(period, cluster, vectors)
        return plain_trend.trend(models, words, to=to, pairs=pairs, preset=preset)
    given = list(models.values() if isinstance(models, Mapping) else models)
    if len(given) != 1:
        raise InvalidRequest("by compares the groups of one model. Give exactly one.", "by")
    (model,) = given
    source, words = open_vectors(model, vectors), list(dict.fromkeys(words))
    uses = GroupedUses(model, words if to is None else [*words, to], by, period, cluster, source)
    firsts = uses.first_spellings(list(filter(uses.occurs, words)))
    followed = list(dict.fromkeys(firsts.values()))
    # With no words, the plain trend only checks the measure and finds the axis.
    frame = plain_trend.trend([source], [], to=to, pairs=pairs, preset=preset)
    if to is None:
        _add_projections(uses, followed, find_axis(source.space, frame.pairs_used).direction)
    else:
        _check_occurs(model, uses, to=to)
        _add_similarities(uses, {word: word for word in followed}, to)
    result, series = uses.result(), {word: Series(word, []) for word in followed}
    for found in result.groups:
        point = TrendPoint(found.group, found.score, found.interval, found.uses)
        series[found.word].points.append(point)
    for word, first in firsts.items():
        series.setdefault(word, Series(word, series[first].points, same_as=first))
    missing = [word for word in words if word not in series]
    filled = replace(frame, models=uses.groups, series=list(series.values()), missing=missing)
    return GroupedTrend(**vars(filled), **vars(result))


def _source(
    model: LoadedModel,
    by: str | None,
    period: int | None,
    cluster: str | None,
    vectors: Vectors | None,
) -> LoadedModel:
    """The model whose word vectors are used."""
    if by is None:
        _refuse_without_by(period, cluster, vectors)
    return open_vectors(model, vectors)


def _refuse_without_by(period: int | None, cluster: str | None, vectors: Vectors | None) -> None:
    if period is not None or cluster != DOCUMENT or vectors is not None:
        raise InvalidRequest(
            "period, cluster and vectors are for comparing groups. Name their column with --by.",
            "by",
        )


def _check_occurs(model: LoadedModel, uses: GroupedUses, **words: str) -> None:
    for param, word in words.items():
        if not uses.occurs(word):
            raise model.space.unknown(word, param)


def _add_similarities(uses: GroupedUses, words: Mapping[str, str], to: str) -> None:
    """Score the cosine of each of `words` with `to`, under its key."""
    anchor = uses.means(to)
    for label, word in words.items():
        means = uses.means(word)
        uses.add(label, list(map(cosine_between, means, anchor)), [m.uses for m in means])


def _add_projections(uses: GroupedUses, words: Sequence[str], direction: Floats) -> None:
    for word in words:
        means = uses.means(word)
        uses.add(word, [cosine_with(m, direction) for m in means], [m.uses for m in means])


def _add_association(
    uses: GroupedUses, in_x: Mapping[str, bool], contrast: Floats
) -> tuple[dict[str, float | None], list[str]]:
    """Score each group on the same targets. Gives the effect sizes, and the targets left out.

    A group that lacks over half of the usable targets gets no score, so that the rest keep them.
    """
    leanings: list[list[Estimate | None]] = []
    counts = []
    for word in in_x:
        means = uses.means(word)
        leanings.append([cosine_with(found, contrast) for found in means])
        counts.append([found.uses for found in means])
    known = np.array([[found is not None for found in row] for row in leanings])
    scored = 2 * known.sum(axis=0) >= known.any(axis=1).sum()
    kept = known[:, scored].all(axis=1) & scored.any()
    sides = np.array(list(in_x.values()))[kept]
    estimates: list[Estimate | None] = [None] * len(uses.groups)
    effect_sizes: dict[str, float | None] = dict.fromkeys(uses.groups)
    if sides.any() and not sides.all():
        weights = np.where(sides, 1 / sides.sum(), -1 / (~sides).sum()).tolist()
        for group in np.flatnonzero(scored):
            own = [found for at in np.flatnonzero(kept) if (found := leanings[at][group])]
            estimates[group] = total = weighted_sum(own, weights)
            if (deviation := float(np.std([found.value for found in own], ddof=1))) > NEGLIGIBLE:
                effect_sizes[uses.groups[group]] = total.value / deviation
    uses.add(ASSOCIATION, estimates, np.array(counts)[kept].sum(axis=0).tolist(), bound=4)
    return effect_sizes, [word for word, used in zip(in_x, kept, strict=True) if not used]
