"""A map of words in two dimensions, with a measure of how much it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from nearword.bias.axis import Pairs, checked_pairs
from nearword.bias.presets import Pair
from nearword.figures import Figure
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import InvalidRequest, TooLarge, check_at_least, check_choice
from nearword.stats.mds import nonmetric_plane, principal_plane
from nearword.stats.tsne import neighbourly_plane
from nearword.studies.drawing import draw_layout

MOST_POINTS = {"pca": 100_000, "mds": 500, "tsne": 5_000}


@dataclass(frozen=True)
class Point:
    word: str
    x: float
    y: float


@dataclass(frozen=True)
class Layout:
    """With `pca`, `explained_variance` is the share that the plane keeps: `axis_variance`'s sum.

    With `mds`, `stress` is Kruskal's: 0 if the distances keep their order, and poor above 0.2.
    With `tsne`, `neighbors_kept` is the share of each word's ten nearest that stay so on the map.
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
        return Figure(partial(draw_layout, self), (6.4, 6.4))


def layout(
    model: LoadedModel,
    words: Sequence[str] = (),
    *,
    pairs: Pairs = (),
    commonest: int = 0,
    method: str = "pca",
) -> Layout:
    """Map `words`, the words of `pairs` and the `commonest` ones, each once, by unit vectors."""
    check_choice("method", method, list(MOST_POINTS))
    check_at_least("commonest", commonest, 0)
    space, joined = model.space, checked_pairs(pairs, "pairs")
    if not (len(words) or joined or commonest):
        raise InvalidRequest("There is nothing to map. Give words, pairs or commonest.", "words")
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
        plane, shares = principal_plane(space.unit(rows))
        variances = shares.tolist()
    elif method == "mds":
        plane, stress = nonmetric_plane(space.unit(rows))
    else:
        plane, kept = neighbourly_plane(space.unit(rows))
    points = [
        Point(names.get(row) or space.vocabulary[row], x, y)
        for row, (x, y) in zip(rows, plane.tolist(), strict=True)
    ]
    ends = (space.known(pair).rows for pair in joined)
    lines = [(names[both[0]], names[both[1]]) for both in ends if len(both) == 2]
    explained = None if variances is None else sum(variances)
    return Layout(method, points, lines, explained, variances, stress, kept, missing)


def _check_size(size: int, method: str) -> None:
    if size > (limit := MOST_POINTS[method]):
        remedy = "Give fewer." if method == "pca" else "Give fewer, or use pca."
        message = f"{method} maps up to {limit:,} words, and there are {size:,}. {remedy}"
        raise TooLarge(message, "words", limit=limit, value=size)
