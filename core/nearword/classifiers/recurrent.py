"""The half of a classifier that reads in order: bidirectional LSTMs with max pooling."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.classifiers.encoding import Encoded
from nearword.runtime.arrays import Floats, Ints

# A longer text is read in equal pieces, side by side, and their scores are averaged.
LONGEST_PIECE = 64
TERMS_AT_ONCE = 2048


class Pieces(NamedTuple):
    texts: Ints
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, lengths: Ints) -> "Pieces":
        counts = -(-lengths // LONGEST_PIECE)
        texts = np.repeat(np.arange(len(lengths)), counts)
        place = np.arange(len(texts)) - (np.cumsum(counts) - counts)[texts]
        sizes = (lengths[texts] + place) // counts[texts]
        return cls(texts, np.cumsum(sizes) - sizes, sizes)

    def batches(self, chosen: Ints, terms: int) -> Iterator[tuple[Ints, Ints]]:
        """Pieces of one length, which need no padding, and their positions as [step, piece]."""
        for length in np.unique(self.lengths[chosen]):
            alike = chosen[self.lengths[chosen] == length]
            for batch in np.array_split(alike, min(len(alike), -(-len(alike) * length // terms))):
                yield batch, np.arange(length)[:, None] + self.starts[batch]


class Recurrent(NamedTuple):
    """Every array's first axis is the member of an ensemble; the gates' second, the direction."""

    projection: Floats
    residual: Floats
    input_gates: Floats
    state_gates: Floats
    gate_bias: Floats
    output: Floats
    output_bias: Floats

    def logits(self, texts: Encoded) -> Floats:
        embedded = texts.vectors @ self.projection + self.residual[:, texts.own]
        pieces = Pieces.of(texts.lengths)
        shares = pieces.lengths / texts.lengths[pieces.texts]
        logits = np.zeros((len(texts), self.output.shape[-1]))
        for batch, positions in pieces.batches(np.arange(len(shares)), TERMS_AT_ONCE):
            scores = self._pooled(embedded[:, texts.ids[positions]]) @ self.output
            mean = (scores + self.output_bias[:, None]).mean(axis=0)
            np.add.at(logits, pieces.texts[batch], mean * shares[batch, None])
        return logits

    def _pooled(self, inputs: Floats) -> Floats:
        """From [member, step, piece, feature] to each state's peak, as [member, piece, state]."""
        members, steps, count, _ = inputs.shape
        both_ways = np.stack([inputs, inputs[:, ::-1]], axis=1)
        state = np.zeros((members, 2, count, self.state_gates.shape[2]), np.float32)
        cell, peak = state.copy(), state - 1
        for step in range(steps):
            gates = both_ways[:, :, step] @ self.input_gates + state @ self.state_gates
            enter, keep, new, show = np.split(gates + self.gate_bias[:, :, None], 4, axis=-1)
            cell = sigmoid(keep) * cell + sigmoid(enter) * np.tanh(new)
            state = sigmoid(show) * np.tanh(cell)
            np.maximum(peak, state, out=peak)
        return np.concatenate([peak[:, 0], peak[:, 1]], axis=-1)


def sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * values)
