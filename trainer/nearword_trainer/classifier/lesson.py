"""What the networks are taught, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearword.classifiers.encoding import Encoded
from nearword.classifiers.recurrent import Pieces
from nearword.runtime.arrays import Ints

MOST_EPOCHS = 12
# Terms read in all, which bounds the time that any data takes.
LARGEST_BUDGET = 3_000_000
LARGEST_BATCH, SMALLEST_BATCH, BATCHES_AN_EPOCH = 1024, 64, 30


@dataclass(frozen=True)
class Lesson:
    """`answers` holds each text's label. `terms` and `labels` say how many there are of each."""

    texts: Encoded
    answers: Ints
    terms: int
    labels: int

    @property
    def budget(self) -> int:
        return min(MOST_EPOCHS * len(self.texts.ids), LARGEST_BUDGET)

    @property
    def batch_terms(self) -> int:
        return min(max(len(self.texts.ids) // BATCHES_AN_EPOCH, SMALLEST_BATCH), LARGEST_BATCH)

    def batches(self, pieces: Pieces, random: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
        """Shuffled epochs, until the budget is spent."""
        left = self.budget
        while True:
            epoch = list(pieces.batches(random.permutation(len(pieces.texts)), self.batch_terms))
            for number in random.permutation(len(epoch)):
                yield epoch[number]
                left -= epoch[number][1].size
                if left <= 0:
                    return
