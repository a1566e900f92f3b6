"""Hard debiasing (Bolukbasi et al. 2016), and how much it only hides (Gonen & Goldberg 2019)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import numpy as np

from nearword.files.finding import StrPath
from nearword.model import Model
from nearword.parts.publishing import publishing, put_vectors
from nearword.questions.bias.axis import (
    CASINGS,
    NEGLIGIBLE,
    Axis,
    AxisPairs,
    MeasuredWords,
    Preset,
    SpecificWords,
    components,
    default_words,
    distinct_pairs,
    find_axis,
    most_skewed,
    neutral_mask,
    remove_direction,
    usable_pairs,
)
from nearword.questions.bias.presets import Pair, equalized_pairs
from nearword.questions.bias.projection import direct_bias
from nearword.questions.evaluation import evaluate
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    File,
    Out,
    Overwrite,
)
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.vectors.index.build import IndexKind
from nearword.vectors.phrases import PART as PHRASES
from nearword.vectors.phrases import put_phrases
from nearword.vectors.space import Space, lengths, normalised

BATCH_SIZE = 10_000
CLUSTERED_FROM_EACH_END = 500
KMEANS_RESTARTS = 10

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class Change:
    """A measure before and after debiasing."""

    before: float | None
    after: float | None


@dataclass(frozen=True)
class Debiased(Tabular):
    """The report of `debias`: what it changed, and how much bias remains.

    `clustering` is how well k-means parts the `clustered` most skewed words by their old end.

    0.5 would mean that the skew is gone. `parts_dropped` belonged to the old vectors.
    """

    direct_bias: Change
    clustering: Change
    benchmarks: dict[str, Change]
    measured: int
    clustered: int
    neutralized: int
    pairs_equalized: int
    parts_dropped: list[str]
    missing: list[str]


@dataclass(frozen=True)
class _HardDebias:
    """The neutralize and equalize steps, applied to any rows of a space.

    `neutral` words lose the direction, and each line of `equalized` is a pair's rows.
    """

    space: Space
    direction: Floats
    neutral: Mask
    equalized: Ints

    def vectors(self, rows: Ints) -> Floats:
        units = self.space.unit(rows)
        rest = remove_direction(units, self.direction)
        # What is left of a word that lay on the axis is rounding error, not a direction.
        rest[lengths(rest) < NEGLIGIBLE] = 0
        vectors = np.where(self.neutral[rows, None], normalised(rest), units)
        for at in np.flatnonzero(np.isin(rows, self.equalized)):
            (pair,), (side,) = np.nonzero(self.equalized == rows[at])
            vectors[at] = self._equalize(self.equalized[pair])[side]
        return vectors

    def _equalize(self, pair: Ints) -> tuple[Floats, Floats]:
        first, second = self.space.unit(pair)
        middle = remove_direction((first + second) / 2, self.direction)
        side = -1 if (first - second) @ self.direction < 0 else 1
        offset = side * np.sqrt(np.maximum(0, 1 - middle @ middle)) * self.direction
        return middle + offset, middle - offset


@operation
def debias(
    model: Annotated[Model, "A model."],
    out: Annotated[Out | None, "The model directory to write. Without it, only report."] = None,
    *,
    pairs: AxisPairs = None,
    preset: Preset = None,
    specific: SpecificWords = None,
    equalize: Annotated[
        AxisPairs, "Pairs to set at equal distances from every neutral word, beside the axis's own."
    ] = None,
    words: MeasuredWords = None,
    benchmarks: Annotated[Sequence[File], "Evaluation files to score before and after."] = (),
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
) -> Debiased:
    """Remove an axis from a copy of a model, and measure the bias that remains.

    The copy has unit vectors, of which only the `specific` and the equalised words keep the axis.
    """
    if benchmarks and out is None:
        raise InvalidRequest("Benchmarks are scored on the written model. Give `out`.", "out")
    space = model.space
    axis = find_axis(space, pairs, preset)
    if space.dim < 2:
        raise InvalidRequest("A model of one dimension has nothing but the axis. Raise `dim`.")
    equalize = None if equalize is None else distinct_pairs(equalize)
    equalized = _equalized_rows(space, axis, equalize)
    neutral = neutral_mask(space, axis, specific)
    neutral[equalized] = False
    if specific is None and not equalized_pairs(axis.preset):
        log.warning("Only the pairs' own words keep this axis. Name others with `specific`.")
    measured = space.known(default_words(space, neutral)[0] if words is None else words)
    rows = np.unique(np.array(measured.rows, np.int64))
    transform = _HardDebias(space, axis.direction, neutral, equalized)
    scores: dict[str, Change] = {}
    dropped = [part for part in model.info().parts if part != PHRASES]
    if out is not None:
        with publishing(
            Path(out), "debias", overwrite=overwrite, index=index, progress=progress
        ) as new:
            new.derive_from(model.snapshot.manifest)
            scores = _put_debiased(new.draft, model, axis, transform, benchmarks)
        # Over the model's own directory, a part that needs no vectors is carried over.
        old, kept = model.snapshot.manifest.parts, new.draft.parts
        dropped = [n for n in dropped if n not in kept or kept[n].files != old[n].files]
    # The axis is found again, as a query of the new model would find it.
    firsts, seconds = map(transform.vectors, axis.rows.T)
    new_direction = components(firsts - seconds)[0]
    ends = most_skewed(space, axis, neutral, min(CLUSTERED_FROM_EACH_END, len(space) // 10))
    missing = ([] if words is None else measured.missing) + axis.missing
    missing += space.known(word for pair in equalize or () for word in pair).missing
    return Debiased(
        direct_bias=Change(
            direct_bias(space.cosines(axis.direction, rows)),
            direct_bias(transform.vectors(rows) @ new_direction),
        ),
        clustering=Change(
            _clustering(*map(space.unit, ends)), _clustering(*map(transform.vectors, ends))
        ),
        benchmarks=scores,
        measured=len(rows),
        clustered=sum(map(len, ends)),
        neutralized=int(neutral.sum()),
        pairs_equalized=len(equalized),
        parts_dropped=dropped,
        missing=list(dict.fromkeys(missing)),
    )


def _put_debiased(
    draft: Draft, model: Model, axis: Axis, transform: _HardDebias, benchmarks: Sequence[StrPath]
) -> dict[str, Change]:
    """Put the new vectors in the draft, and score them beside the old."""
    before = evaluate(model, benchmarks).results if benchmarks else []
    vectors = np.empty(model.space.vectors.shape, np.float32)
    for rows in np.array_split(np.arange(len(model)), 1 + len(model) // BATCH_SIZE):
        vectors[rows] = transform.vectors(rows)
    put_vectors(draft, _origin(model, axis), model.words(), vectors, model.space.counts)
    put_phrases(draft, model.space.phrases)
    after = evaluate(Model(draft.preview()), benchmarks).results if benchmarks else []
    return {old.file: Change(old.score, new.score) for old, new in zip(before, after, strict=True)}


def _equalized_rows(space: Space, axis: Axis, equalize: list[Pair] | None) -> Ints:
    """The rows of the pairs to equalize.

    The axis's pairs, then the others. A word can be in one place only: its first pair wins.
    """
    if equalize is None:
        built_in = equalized_pairs(axis.preset) and axis.pairs + equalized_pairs(axis.preset)
        equalize = [(cased(a), cased(b)) for cased in CASINGS for a, b in built_in]
    taken: set[int] = set()
    rows = []
    for pair in usable_pairs(space, axis.pairs + equalize).values():
        if taken.isdisjoint(pair):
            taken.update(pair)
            rows.append(pair)
    return np.array(rows)


def _origin(model: Model, axis: Axis) -> Origin:
    """The debiased model's origin.

    The record of training goes, because its scores are those of the old vectors.
    """
    origin = model.snapshot.manifest.origin
    settings = {name: value for name, value in origin.settings.items() if name != "replicates"}
    record = {"version": model.version, "pairs": list(map(list, axis.pairs))}
    return replace(origin, settings=settings | {"debiased": record}, training=None)


def _clustering(positive: Floats, negative: Floats) -> float | None:
    """The accuracy with which two-means clustering separates the two groups."""
    from scipy.cluster.vq import kmeans, vq

    if min(len(positive), len(negative)) < 2:
        return None
    points = np.concatenate([positive, negative])
    random = np.random.default_rng(0)
    tries = (
        kmeans(points, random.choice(points, 2, replace=False)) for _ in range(KMEANS_RESTARTS)
    )
    clusters, _ = vq(points, min(tries, key=itemgetter(1))[0])
    agreement = np.mean(clusters == (np.arange(len(points)) < len(positive)))
    return float(max(agreement, 1 - agreement))
