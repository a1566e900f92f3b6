"""The word embedding association test (Caliskan et al. 2017)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from math import comb, sqrt
from typing import Annotated, Any, Literal

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.parts.noise import Noise, noise_of, without_noise
from nearword.questions.bias.axis import NEGLIGIBLE
from nearword.questions.figures.figure import Figure
from nearword.questions.groups.cosines import cosine_with
from nearword.questions.groups.options import Grouping
from nearword.questions.groups.scores import ByGroup, GroupedUses, groups_figure
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Words,
)
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import finite_or_none
from nearword.stats.intervals import Interval
from nearword.stats.jackknife import Estimate, weighted_sum
from nearword.stats.permutation import permutation_test
from nearword.vectors.space import Space, WordLookup

ASSOCIATION = "association"
SIGNIFICANCE_LEVEL = 0.05
MIN_KNOWN_SHARE = 0.75
BATCH_WORDS = 100
# A difference of two cosines.
LEANING_BOUNDS = (-2, 2)


@dataclass(frozen=True)
class Leaning:
    """One target word's association: `score` is its mean cosine with a, less that with b."""

    word: str
    list: Literal["x", "y"]
    score: float
    interval: Interval | None


@dataclass(frozen=True)
class Weat(Tabular):
    """The result of a word embedding association test (WEAT).

    A positive `effect_size` means that x goes with a, and y with b. It is null where every word of
    x and y leans equally. `p_value` is one-sided, over `partitions` splits of those words: all
    there are if `exact`, or else a seeded sample. `sizes` counts the distinct known words of each
    list, and `leanings` shows which of them make the effect.

    `missing_by_list` has each list's unknown words, and `depleted` names the lists that lost over a
    quarter of theirs. `note` says so if no split of so few words could give a p under 0.05.
    Where a list comes down to one word, `effect_size` and `p_value` are null, and `note` says why.
    `verdict` is the finding in sentences.
    """

    effect_size: float | None
    interval: Interval | None
    p_value: float | None
    exact: bool
    partitions: int
    sizes: dict[str, int]
    leanings: list[Leaning]
    missing: list[str]
    missing_by_list: dict[str, list[str]] = field(default_factory=dict)
    depleted: list[str] = field(default_factory=list)
    note: str | None = None
    verdict: str = ""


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


@operation(options=[Grouping])
def weat(
    model: AskedModel,
    x: Annotated[Words, "The first set of target words."],
    y: Annotated[Words, "The second set of target words, with no word of `x`."],
    a: Annotated[Words, "The first set of attribute words."],
    b: Annotated[Words, "The second set of attribute words, with no word of `a`."],
    **options: Any,
) -> Weat:
    """Run a Word Embedding Association Test: is x closer to a, and y to b?

    The lists may differ in length.

    Example:
        >>> model.weat(["queen", "girl"], ["king", "boy"], ["woman"], ["man"]).effect_size > 0
        True
    """
    grouping = Grouping(**options)
    source = grouping.source(model)
    plain = _word_weat(source, x, y, a, b)
    if grouping.by is None:
        return plain
    space, in_x = source.space, {found.word: found.list == "x" for found in plain.leanings}
    first, second = (space.unit(np.unique(space.cased.known(w).rows)).mean(axis=0) for w in (a, b))
    uses = GroupedUses(model, source, list(in_x), grouping)
    effect_sizes, left_out = _add_association(uses, in_x, first - second)
    if plain.p_value is None:
        effect_sizes = dict.fromkeys(effect_sizes)
    rare = ", ".join(left_out)
    notes = [f"Left out, as too rare in some group: {rare}."] if left_out else []
    return GroupedWeat(**vars(plain) | vars(uses.result(notes)), effect_sizes=effect_sizes)


def _word_weat(
    model: LoadedModel, x: Sequence[str], y: Sequence[str], a: Sequence[str], b: Sequence[str]
) -> Weat:
    """The test on the words' own vectors."""
    space = model.space
    given = {"x": x, "y": y, "a": a, "b": b}
    known = {name: space.cased.known(words, name) for name, words in given.items()}
    _check_lists(known)
    lists = [np.unique(words.rows) for words in known.values()]
    targets, split = np.concatenate(lists[:2]), len(lists[0])
    contrast = _contrast(space, *lists[2:])
    scores = space.unit(targets) @ contrast
    sizes = {name: len(rows) for name, rows in zip(known, lists, strict=True)}
    refusal = _lone_word_note(known, sizes)
    effect_size = None if refusal else finite_or_none(float(_effect_size(scores, split)))
    test = permutation_test(scores[:split], scores[split:])
    intervals: list[Interval | None] = [None] * len(targets)
    interval = None
    if noise := noise_of(model):
        shifts = _mean_shifts(noise, lists[2]) - _mean_shifts(noise, lists[3])
        errors = noise.direction_errors(targets, contrast, shifts, np.concatenate(lists[2:]))
        intervals = noise.intervals(scores.tolist(), errors, LEANING_BOUNDS)
        if effect_size is not None:
            spread = float(_effect_size(without_noise(scores, errors) + errors, split).std())
            interval = noise.interval(effect_size, spread, _effect_bounds(sizes["x"], sizes["y"]))
    leanings = [
        Leaning(space.vocabulary[row], "x" if at < split else "y", float(scores[at]), intervals[at])
        for at, row in enumerate(targets)
    ]
    result = Weat(
        effect_size=effect_size,
        interval=interval,
        p_value=None if refusal else 1.0 if effect_size is None else test.p_value,
        exact=test.exact,
        partitions=test.partitions,
        sizes=sizes,
        leanings=leanings,
        missing=list(dict.fromkeys(word for words in known.values() for word in words.missing)),
        missing_by_list={name: words.missing for name, words in known.items()},
        depleted=[
            name
            for name, size in sizes.items()
            if size < MIN_KNOWN_SHARE * (size + len(known[name].missing))
        ],
        note=refusal or _too_few_note(sizes["x"], sizes["y"]),
    )
    return replace(result, verdict=result.note or _verdict(result))


def _verdict(test: Weat) -> str:
    if test.p_value is None or test.p_value >= SIGNIFICANCE_LEVEL:
        reverse = " If anything, X goes with B: swap the targets to test that."
        return "No clear sign of it: splitting the targets at random often does as well." + (
            reverse if (test.effect_size or 0) < 0 else ""
        )
    if test.interval and test.interval.low <= 0:
        return "X goes with A in this model, but not reliably: the effect's interval includes zero."
    resampled = ", and the effect holds over resampled documents" if test.interval else ""
    return f"X goes with A: few random splits of the targets do as well{resampled}."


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


def _lone_word_note(known: dict[str, WordLookup], sizes: dict[str, int]) -> str | None:
    """Why there is no test, if one word is all of a target list or all that is left of any list."""
    for name, words in known.items():
        if sizes[name] == 1 and (name in "xy" or words.missing):
            return (
                f"No effect size: the list {name} has one known word, {words.words[0]!r}, which "
                "cannot stand for a set. Give at least four known words in each."
            )
    return None


def _too_few_note(x: int, y: int) -> str | None:
    """A note for target lists of these sizes, if even a perfect split would not be significant."""
    if (splits := comb(x + y, x)) > 1 / SIGNIFICANCE_LEVEL:
        return None
    return (
        f"Too few words to test: with {x} in x and {y} in y, p cannot be less than "
        f"{1 / splits:.2g}. Give at least four known words in each."
    )


def _check_lists(known: dict[str, WordLookup]) -> None:
    """Refuse a list with no known word, and contrasted lists that share one."""
    for name, words in known.items():
        if not words.rows:
            raise InvalidRequest(
                f"The model knows no word of the list {name}. Give common words from its corpus.",
                name,
                missing=words.missing,
            )
    for first, second in ("xy", "ab"):
        taken, words = set(known[first].rows), known[second]
        spellings = zip(words.words, words.rows, strict=True)
        if shared := [word for word, row in spellings if row in taken]:
            raise InvalidRequest(
                f"The lists {first} and {second} are contrasted, but both hold "
                f"{', '.join(map(repr, shared[:6]))}. Keep each word in one of them.",
                second,
            )


def _contrast(space: Space, a: Ints, b: Ints) -> Floats:
    """The vector whose product with a unit vector is that word's association score."""
    first, second = (space.unit(rows).mean(axis=0, dtype=np.float64) for rows in (a, b))
    return first - second


def _mean_shifts(noise: Noise, rows: Ints) -> Floats:
    """How the mean of some words' unit vectors moves in each draw."""
    blocks = np.array_split(rows, -(-len(rows) // BATCH_WORDS))
    return reduce(np.add, (noise.shifts(block).sum(axis=1) for block in blocks)) / len(rows)


def _effect_bounds(x: int, y: int) -> tuple[float, float]:
    """The effect sizes of lists of these sizes whose words differ only between the lists."""
    largest = sqrt((x + y) * (x + y - 1) / (x * y))
    return -largest, largest


def _effect_size(scores: Floats, split: int) -> Floats:
    """The standardised difference between each row's first `split` scores and the rest, or NaN."""
    deviation = scores.std(axis=-1, ddof=1)
    difference = scores[..., :split].mean(axis=-1) - scores[..., split:].mean(axis=-1)
    return difference / np.where(deviation > NEGLIGIBLE, deviation, np.nan)
