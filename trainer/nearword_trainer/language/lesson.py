"""What the network is taught, from what start, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.language.lstm import line_bounds
from nearword.language.units import END, SPECIAL
from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import Space

EMBEDDING, STATE = 128, 256
EMBEDDING_SPREAD = 0.1
MOST_EPOCHS = 6
# Unless told otherwise, as many epochs as read about this many tokens, and at least one.
BUDGET = 3_000_000
STEPS, MOST_STREAMS, BATCHES_AN_EPOCH = 24, 32, 40


@dataclass(frozen=True)
class Lesson:
    train: Ints
    dev: Ints
    embedding: Floats
    epochs: int
    seed: int

    def shuffled(self, random: np.random.Generator) -> Ints:
        """The lines in a new order, dealt into streams that are read together, as [step, stream].

        The order tells nothing, so the network learns to forget at a line's end.
        """
        starts, lengths = line_bounds(self.train)
        order = random.permutation(len(starts))
        shifts = starts[order] - (np.cumsum(lengths[order]) - lengths[order])
        places = np.repeat(shifts.astype(np.int32), lengths[order])
        places += np.arange(len(places), dtype=np.int32)
        stream = np.insert(self.train[places], 0, END)
        streams = min(max(1, len(stream) // (STEPS * BATCHES_AN_EPOCH)), MOST_STREAMS)
        return stream[: len(stream) - len(stream) % streams].reshape(streams, -1).T


def default_epochs(tokens: int) -> int:
    return min(max(1, round(BUDGET / tokens)), MOST_EPOCHS)


def first_embedding(tokens: Sequence[str], space: Space | None, seed: int) -> tuple[Floats, int]:
    """Random, but for the vectors of the words that `space` has; and how many those are."""
    shape = len(tokens), EMBEDDING
    embedding = np.random.default_rng(seed).normal(0, EMBEDDING_SPREAD, shape).astype(np.float32)
    rows = np.array([-1 if space is None else _row(space, token) for token in tokens])
    if space is None or np.count_nonzero(found := rows >= 0) < 2:
        return embedding, 0
    vectors = space.unit(rows[found])
    vectors -= vectors.mean(axis=0)
    if space.dim > EMBEDDING:
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -EMBEDDING:]
    embedding[found, : space.dim] = vectors * (EMBEDDING_SPREAD / max(vectors.std(), 1e-6))
    return embedding, len(vectors)


def _row(space: Space, token: str) -> int:
    """Vectors that were imported with their case may hold `Paris` or `DVD` alone."""
    word = token.removeprefix("'")
    spellings = () if token in SPECIAL else (token, word, word.title(), word.upper())
    return next((row for row in map(space.vocabulary.find, spellings) if row is not None), -1)
