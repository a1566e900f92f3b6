"""A classifier's bidirectional LSTMs with max pooling, and the LSTM cell, in numpy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.text_models.classifiers.encoding import EncodedTexts

# A longer text is read in equal chunks, side by side, and their scores are averaged.
MAX_CHUNK_LENGTH = 64
BATCH_TERMS = 2048


class Chunks(NamedTuple):
    """Texts cut into chunks of bounded length: each chunk's text, first position and length."""

    texts: Ints
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, lengths: Ints) -> "Chunks":
        """Cut texts of these lengths, each into chunks as equal as can be."""
        counts = -(-lengths // MAX_CHUNK_LENGTH)
        texts = np.repeat(np.arange(len(lengths)), counts)
        position = np.arange(len(texts)) - (np.cumsum(counts) - counts)[texts]
        sizes = (lengths[texts] + position) // counts[texts]
        return cls(texts, np.cumsum(sizes) - sizes, sizes)

    def batches(self, chosen: Ints, terms: int) -> Iterator[tuple[Ints, Ints]]:
        """Yield batches of about `terms` terms: the chunks, and their positions as [step, chunk].

        The chunks of a batch have one length, so they need no padding.
        """
        for length in np.unique(self.lengths[chosen]):
            same_length = chosen[self.lengths[chosen] == length]
            for batch in np.array_split(
                same_length, min(len(same_length), -(-len(same_length) * length // terms))
            ):
                yield batch, np.arange(length)[:, None] + self.starts[batch]


class BiLstmEnsemble(NamedTuple):
    """The weights of an ensemble of BiLSTMs. The field names are stored.

    A term's embedding is its vector times `projection`, plus its row of `residual`. `input_gates`
    and `state_gates` are the input-to-hidden and hidden-to-hidden weights of all four gates.
    Every array's first axis is the ensemble's member; the gates' second is the direction.
    """

    projection: Floats
    residual: Floats
    input_gates: Floats
    state_gates: Floats
    gate_bias: Floats
    output: Floats
    output_bias: Floats

    def logits(self, texts: EncodedTexts) -> Floats:
        """The members' mean logits, as [text, label]."""
        embedded = texts.vectors @ self.projection + self.residual[:, texts.term_ids]
        chunks = Chunks.of(texts.lengths)
        weights = chunks.lengths / texts.lengths[chunks.texts]
        logits = np.zeros((len(texts), self.output.shape[-1]))
        for batch, positions in chunks.batches(np.arange(len(weights)), BATCH_TERMS):
            check_cancelled()
            scores = self._max_pooled(embedded[:, texts.ids[positions]]) @ self.output
            mean = (scores + self.output_bias[:, None]).mean(axis=0)
            np.add.at(logits, chunks.texts[batch], mean * weights[batch, None])
        return logits

    def _max_pooled(self, inputs: Floats) -> Floats:
        """Max-pool the hidden states of [member, step, chunk, feature] over the steps."""
        members, steps, count, _ = inputs.shape
        directions = np.stack([inputs, inputs[:, ::-1]], axis=1)
        hidden = np.zeros((members, 2, count, self.state_gates.shape[2]), np.float32)
        cell, pooled = hidden.copy(), hidden - 1
        for step in range(steps):
            gates = directions[:, :, step] @ self.input_gates + hidden @ self.state_gates
            hidden, cell = lstm_cell(gates + self.gate_bias[:, :, None], cell)
            np.maximum(pooled, hidden, out=pooled)
        return np.concatenate([pooled[:, 0], pooled[:, 1]], axis=-1)


def lstm_cell(gates: Floats, cell: Floats) -> tuple[Floats, Floats]:
    """One LSTM step: the next hidden and cell states, from the gates' pre-activations.

    The four gates lie along the last axis, in torch's order.
    """
    input_gate, forget_gate, candidate, output_gate = np.split(gates, 4, axis=-1)
    cell = sigmoid(forget_gate) * cell + sigmoid(input_gate) * np.tanh(candidate)
    return sigmoid(output_gate) * np.tanh(cell), cell


def sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * values)
