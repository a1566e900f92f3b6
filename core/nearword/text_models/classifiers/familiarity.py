"""Telling when a text is about other things than a classifier's training texts were."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nearword.runtime.arrays import Array, Floats
from nearword.store.snapshot import Snapshot

# The share of held-out texts like the training ones that are called unfamiliar all the same.
FALSE_ALARMS = 0.05
# The share of the mean variance that is added in every direction.
SHRINKAGE = 0.01
MAX_FITTED_TEXTS = 10_000

T = TypeVar("T")


class Topics(NamedTuple):
    """Each text's mean word vector, and the number of vectors in that mean."""

    means: Floats
    counts: Floats


class Familiarity(NamedTuple):
    """The Mahalanobis distance of a text's mean word vector from the training texts'.

    The mean of few words strays further, so distances are scaled by the root of their number, up to
    the `usual_length`. The field names are stored.
    """

    usual_topic: Floats
    whitening: Floats
    usual_length: Floats
    farthest: Floats

    @classmethod
    def fit(cls, train: Topics, dev: Topics) -> "Familiarity":
        """Describe the training texts, and set the limit that few of the dev texts pass."""
        usual_length = np.array([max(1, np.median(dev.counts))])
        usual_topic = train.counts @ train.means / max(1, train.counts.sum())
        deviations = _deviations(train, usual_topic, usual_length)
        variances, directions = np.linalg.eigh(deviations.T @ deviations / len(deviations))
        whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-12)
        unlimited = cls(usual_topic, whitening.astype(np.float32), usual_length, np.array([np.inf]))
        farthest = np.quantile(unlimited.distances(dev), [1 - FALSE_ALARMS], method="higher")
        return unlimited._replace(farthest=farthest)

    @classmethod
    def stored(cls, snapshot: Snapshot, part: str) -> "Familiarity | None":
        """A classifier's, or None if it was attached or stored without one."""
        if not snapshot.has(part, "farthest"):
            return None
        return cls(*(snapshot.array(part, role) for role in cls._fields))

    def distances(self, topics: Topics) -> Floats:
        deviations = _deviations(topics, self.usual_topic, self.usual_length)
        return np.linalg.norm(deviations @ self.whitening, axis=1)

    def is_unfamiliar(self, topics: Topics) -> Array:
        return self.distances(topics) > self.farthest


def evenly_spaced(texts: Sequence[T]) -> Sequence[T]:
    """As many of the texts as `Familiarity.fit` needs."""
    return texts[:: -(-len(texts) // MAX_FITTED_TEXTS)]


def _deviations(topics: Topics, usual_topic: Floats, usual_length: Floats) -> Floats:
    return (topics.means - usual_topic) * np.sqrt(np.minimum(topics.counts, usual_length))[:, None]
