"""Cosines of a word's vector in one group, corrected for the noise of a small group.

A mean of few uses is longer than the true vector, so its plain cosines shrink towards zero, and a
small group would seem to differ from a large one. Here every squared length and product is taken
between different clusters only, whose noise is independent.
"""

from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.stats.jackknife import Estimate

MIN_CLUSTERS = 3
# The correction leaves at least this share of a squared length, which is then divided by.
MIN_SIGNAL = 0.1


class ClusterMeans(NamedTuple):
    """A word's `uses` in one group, as its mean vector in each of some sorted `clusters`."""

    clusters: Ints
    vectors: Floats
    uses: int


def cosine_with(word: ClusterMeans, direction: Floats) -> Estimate | None:
    """The product of a word's unit vector with a fixed direction, if it has enough clusters."""
    if len(word.clusters) < MIN_CLUSTERS:
        return None
    rows, present = _padded(word, word.clusters)
    means, lengths = _without_each(rows) / _without_each(present)[:, None], _lengths(rows, present)
    found = Estimate.jackknifed(means @ direction / lengths, word.clusters, len(word.clusters) - 1)
    return found.clipped(float(np.linalg.norm(direction)))


def cosine_between(a: ClusterMeans, b: ClusterMeans) -> Estimate | None:
    """The cosine of two words in one group, if both have enough clusters."""
    if (fewest := min(len(a.clusters), len(b.clusters))) < MIN_CLUSTERS:
        return None
    clusters = np.union1d(a.clusters, b.clusters)
    first, second = _padded(a, clusters), _padded(b, clusters)
    values = _products(*first, *second) / (_lengths(*first) * _lengths(*second))
    return Estimate.jackknifed(values, clusters, fewest - 1).clipped(1)


def _padded(word: ClusterMeans, clusters: Ints) -> tuple[Floats, Floats]:
    """The word's vector in each of `clusters` and a 1, or zeros where it is absent."""
    rows, present = np.zeros((len(clusters), word.vectors.shape[1])), np.zeros(len(clusters))
    places = clusters.searchsorted(word.clusters)
    rows[places], present[places] = word.vectors, 1
    return rows, present


def _without_each(rows: Floats) -> Floats:
    """The sum of the rows without each in turn, and then of them all."""
    total = rows.sum(axis=0, keepdims=True)
    return np.concatenate([total - rows, total])


def _products(a: Floats, in_a: Floats, b: Floats, in_b: Floats) -> Floats:
    """The mean product of two words' vectors from different clusters, as in `_without_each`."""
    total = np.einsum("ij,ij->i", _without_each(a), _without_each(b))
    pairs = _without_each(in_a) * _without_each(in_b) - _without_each(in_a * in_b)
    return (total - _without_each(np.einsum("ij,ij->i", a, b))) / pairs


def _lengths(rows: Floats, present: Floats) -> Floats:
    plain = np.square(_without_each(rows)).sum(axis=1) / _without_each(present) ** 2
    squares = np.maximum(_products(rows, present, rows, present), MIN_SIGNAL * plain)
    return np.sqrt(np.where(squares > 0, squares, 1))
