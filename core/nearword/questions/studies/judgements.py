"""How well cosines agree with people's ratings of word pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from nearword.parts.loaded import AskedModel
from nearword.questions.bias.projection import log_frequency
from nearword.questions.figures.figure import COLOURS, Figure, dot_plot_height, draw_dot, label_rows
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, TooLarge, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    MAX_SERVED_WORDS,
    Served,
    Word,
)
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import spearman, word_bootstrap
from nearword.stats.intervals import LEVEL, Interval
from nearword.vectors.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_GROUPS = 2000
MIN_PAIRS = 3
MAX_GROUPS_DRAWN = 100


class Rating(NamedTuple):
    """People's rating of a pair of words. Each `group` is correlated separately."""

    a: Word
    b: Word
    rating: float
    group: Word = "all"


@dataclass(frozen=True)
class Agreement:
    """The rank correlation of cosines with one group's ratings.

    `pairs` counts the ratings used, and `skipped` those with an unknown word.

    `interval` comes from resampling the group's `n` words, not from replicates. A figure is null
    where there are too few pairs, or they do not vary.
    """

    group: str
    spearman: float | None
    interval: Interval | None
    pairs: int
    skipped: int


@dataclass(frozen=True)
class Judgements(Tabular):
    """How well a model agrees with each group of ratings.

    With `partial_frequency`, each correlation has the two words' frequencies partialled out.
    """

    groups: list[Agreement]
    partial_frequency: bool
    missing: list[str]

    def figure(self) -> Figure:
        """A dot plot of each group's correlation and its interval."""
        check_limit("figure", len(self.groups), MAX_GROUPS_DRAWN, "groups")
        height = dot_plot_height([group.group for group in self.groups])
        return Figure(partial(_draw, self), (6.4, height))


@operation
def judgements(
    model: AskedModel,
    ratings: Annotated[
        Sequence[Rating],
        "Two words and people's rating of them, and optionally a group, for each pair.",
        Served(MAX_SERVED_WORDS),
    ],
    *,
    partial_frequency: Annotated[bool, "Partial out the two words' frequencies."] = False,
) -> Judgements:
    """Correlate cosines with people's ratings of word pairs, in each group, with intervals."""
    groups: dict[str, list[Rating]] = {}
    for rating in (Rating(*given) for given in ratings):
        if not math.isfinite(rating.rating):
            raise InvalidRequest(f"{rating.a} and {rating.b} have no finite rating.", "ratings")
        groups.setdefault(rating.group, []).append(rating)
    if len(groups) > MAX_GROUPS:
        message = f"There are {len(groups):,} groups; the limit is {MAX_GROUPS:,}. Use fewer."
        raise TooLarge(message, "ratings", limit=MAX_GROUPS, value=len(groups))
    words = dict.fromkeys(word for group in groups.values() for r in group for word in (r.a, r.b))
    known = model.space.known(words)
    row_of = dict(zip(known.words, known.rows, strict=True))
    agreements = [
        _agreement(model.space, row_of, name, group, partial_frequency)
        for name, group in groups.items()
    ]
    return Judgements(agreements, partial_frequency, known.missing)


def _agreement(
    space: Space, row_of: dict[str, int], name: str, ratings: list[Rating], controlled: bool
) -> Agreement:
    used = [rating for rating in ratings if rating.a in row_of and rating.b in row_of]
    counts = len(used), len(ratings) - len(used)
    if len(used) < MIN_PAIRS + 2 * controlled:
        return Agreement(name, None, None, *counts)
    pairs = np.array([(row_of[rating.a], row_of[rating.b]) for rating in used])
    columns = np.column_stack([_cosines(space, pairs), [rating.rating for rating in used]])
    if controlled:
        columns = np.column_stack([columns, np.sort(log_frequency(space, pairs), axis=1)])
    rho = spearman(columns)
    if np.isnan(rho):
        return Agreement(name, None, None, *counts)
    limits = word_bootstrap(columns, pairs)
    interval = limits and Interval(*limits, LEVEL, len(np.unique(pairs)))
    return Agreement(name, float(rho), interval, *counts)


def _cosines(space: Space, pairs: Ints) -> Floats:
    """The cosine of each pair, computed once for its repeats, so that they tie exactly."""
    distinct, indices = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    return np.einsum("ij,ij->i", *map(space.unit, distinct.T))[indices.reshape(-1)]


def _draw(judgements: Judgements, axes: "Axes") -> None:
    for row, group in enumerate(judgements.groups):
        if group.spearman is not None:
            draw_dot(axes, row, group.spearman, group.interval, COLOURS[0])
    label_rows(axes, [group.group for group in judgements.groups])
    kind = "Partial rank" if judgements.partial_frequency else "Rank"
    axes.set_xlabel(f"{kind} correlation of cosine with rating")
    axes.set_title("Lines are 95% intervals")
