"""A map of words in two dimensions, with a measure of how much it leaves out."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel
from nearword.questions.bias.axis import distinct_pairs
from nearword.questions.bias.presets import Pair
from nearword.questions.figures import COLOURS, GREY, Figure
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, TooLarge
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Pairs, Served, Words
from nearword.runtime.tabular import Tabular
from nearword.stats.reduction import nonmetric_mds, pca, tsne

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_POINTS = {"pca": 100_000, "mds": 500, "tsne": 5_000}
# A letter's width and a line's height, as shares of a map's side.
LETTER_WIDTH, LINE_HEIGHT = 0.0125, 0.026
# Where a label may stand, as steps right and up, the best first.
LABEL_OFFSETS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
MAX_UNCROWDED, MAX_LABELS = 100, 5000


@dataclass(frozen=True)
class Point:
    """A word's position on a map."""

    word: str
    x: float
    y: float


@dataclass(frozen=True)
class Layout(Tabular):
    """A two-dimensional map of words, with its method's measure of fit.

    With `pca`, `explained_variance` is the share that the plane keeps: `axis_variance`'s sum. With
    `mds`, `stress` is Kruskal's: 0 if the distances keep their order, and poor above 0.2. With
    `tsne`, `neighbors_kept` is the share of each word's ten nearest that stay so on the map.
    `pairs` are those given whose words are both on the map.
    """

    method: str
    points: list[Point]
    pairs: list[Pair]
    explained_variance: float | None
    axis_variance: list[float] | None
    stress: float | None
    neighbors_kept: float | None
    missing: list[str]

    def figure(self) -> Figure:
        """A labelled scatter plot, with a line joining each pair."""
        return Figure(partial(_draw, self), (6.4, 6.4))


@operation
def layout(
    model: AskedModel,
    words: Annotated[Words, "The words to map."] = (),
    *,
    pairs: Annotated[
        Pairs, "More words to map, which a figure joins by lines.", Served(5_000)
    ] = (),
    commonest: Annotated[
        int, "Also map this many of the commonest words.", Ge(0), Served(10_000)
    ] = 0,
    method: Annotated[
        Literal["pca", "mds", "tsne"],
        "Principal components, non-metric scaling of up to 500 words, or t-SNE of up to 5,000.",
    ] = "pca",
) -> Layout:
    """Map words in two dimensions, with a measure of the map's distortion."""
    space, joined = model.space, distinct_pairs(pairs)
    if not (len(words) or joined or commonest):
        raise InvalidRequest(
            "There is nothing to map. Give `words`, `pairs` or `commonest`.", "words"
        )
    listed, paired = space.known(words), space.known(word for pair in joined for word in pair)
    names: dict[int, str] = {}
    for row, word in zip(listed.rows + paired.rows, listed.words + paired.words, strict=True):
        names.setdefault(row, word)
    rows = list(dict.fromkeys([*names, *range(min(commonest, len(space)))]))
    _check_size(len(rows), method)
    missing = list(dict.fromkeys(listed.missing + paired.missing))
    if not rows:
        return Layout(method, [], [], None, None, None, None, missing)
    variances, stress, kept = None, None, None
    if method == "pca":
        plane, shares = pca(space.unit(rows))
        variances = shares.tolist()
    elif method == "mds":
        plane, stress = nonmetric_mds(space.unit(rows))
    else:
        plane, kept = tsne(space.unit(rows))
    points = [
        Point(names.get(row) or space.vocabulary[row], x, y)
        for row, (x, y) in zip(rows, plane.tolist(), strict=True)
    ]
    ends = (space.known(pair).rows for pair in joined)
    lines = [(names[both[0]], names[both[1]]) for both in ends if len(both) == 2]
    explained = None if variances is None else sum(variances)
    return Layout(method, points, lines, explained, variances, stress, kept, missing)


def _check_size(size: int, method: str) -> None:
    if size > (limit := MAX_POINTS[method]):
        remedy = "Give fewer." if method == "pca" else "Give fewer, or use pca."
        message = f"{method} maps up to {limit:,} words, and there are {size:,}. {remedy}"
        raise TooLarge(message, "words", limit=limit, value=size)


def _draw(layout: Layout, axes: "Axes") -> None:
    positions = {point.word: (point.x, point.y) for point in layout.points}
    xy = np.array(list(positions.values())).reshape(-1, 2)
    for first, second in layout.pairs:
        axes.plot(*zip(positions[first], positions[second], strict=True), color=GREY, linewidth=0.7)
    seconds = {second for _, second in layout.pairs}
    colours = [COLOURS[word in seconds] for word in positions]
    # In a crowd, labels must stand on other words' dots, and are drawn over them.
    size, layer = (16, 4) if len(xy) <= MAX_UNCROWDED else (4, 2)
    axes.scatter(xy[:, 0], xy[:, 1], s=size, color=colours, zorder=layer)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    _place_labels(axes, list(positions), xy)
    if layout.axis_variance:
        axes.set_title(f"Principal components: {layout.explained_variance:.0%} of the variance")
        axes.set_xlabel(f"First component ({layout.axis_variance[0]:.0%})")
        axes.set_ylabel(f"Second component ({layout.axis_variance[1]:.0%})")
    elif layout.stress is not None:
        axes.set_title(f"Non-metric scaling: stress {layout.stress:.3f}")
    elif layout.neighbors_kept is not None:
        axes.set_title(f"t-SNE: {layout.neighbors_kept:.0%} of nearest neighbours stay near")
    if not layout.axis_variance:
        axes.set(xticks=[], yticks=[])


def _place_labels(axes: "Axes", words: list[str], xy: Floats) -> None:
    """Label each point on the side with least overlap. In a crowd, later words go unlabelled."""
    side, crowded = 1.2 * np.ptp(xy, axis=0).max() if len(xy) else 0, len(xy) > MAX_UNCROWDED
    taken = (
        np.empty((0, 4))
        if crowded
        else np.column_stack([xy, np.full_like(xy, side * LETTER_WIDTH)])
    )
    for word, point in list(zip(words, xy, strict=True))[:MAX_LABELS]:
        size = side * np.array([LETTER_WIDTH * (len(word) + 1), LINE_HEIGHT])
        centres = point + (size + side * LETTER_WIDTH) / 2 * LABEL_OFFSETS
        shared = (taken[:, 2:] + size) / 2 - abs(taken[:, :2] - centres[:, None])
        overlaps = shared.clip(min=0).prod(axis=2).sum(axis=1).round(9)
        freest = overlaps.argmin()
        if crowded and overlaps[freest]:
            continue
        taken = np.vstack([taken, [*centres[freest], *size]])
        right, up = LABEL_OFFSETS[freest].tolist()
        axes.annotate(
            word,
            point,
            (3 * right, 3 * up),
            textcoords="offset points",
            ha=("center", "left", "right")[right],
            va=("center", "bottom", "top")[up],
            bbox={"color": "white", "alpha": 0.7, "pad": 0, "linewidth": 0},
        )
