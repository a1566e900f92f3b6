"""An LSTM language model with tied embeddings (Press and Wolf 2017), in numpy."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.text_models.classifiers.classifier import log_softmax
from nearword.text_models.classifiers.recurrent import lstm_cell
from nearword.text_models.language.tokenizer import END

BATCH_LINES, BATCH_STEPS = 256, 64
BATCH_LOGITS = 1 << 21


class LstmState(NamedTuple):
    """The hidden and cell states, with one row for each line being read."""

    hidden: Floats
    cell: Floats


class Lstm(NamedTuple):
    """The weights of a one-layer LSTM language model. The field names are stored.

    `input_gates` and `state_gates` are the input-to-hidden and hidden-to-hidden weights of all four
    gates. `embedding` is also the output layer.
    """

    embedding: Floats
    output_bias: Floats
    input_gates: Floats
    state_gates: Floats
    gate_bias: Floats
    projection: Floats
    projection_bias: Floats

    def initial_state(self, lines: int = 1) -> LstmState:
        """The state before a line's first token: that of having read END."""
        zeros = np.zeros((lines, len(self.state_gates)), np.float32)
        return self.step(LstmState(zeros, zeros), np.full(lines, END))

    def step(self, state: LstmState, tokens: Ints) -> LstmState:
        """The state after reading one more token of each line."""
        check_cancelled()
        gates = self.embedding[tokens] @ self.input_gates + state.hidden @ self.state_gates
        return LstmState(*lstm_cell(gates + self.gate_bias, state.cell))

    def predict(self, hidden: Floats) -> Floats:
        """The next token's log-probabilities, as [line, token]."""
        features = hidden @ self.projection + self.projection_bias
        return log_softmax(features @ self.embedding.T + self.output_bias)

    def losses(self, stream: Ints) -> Floats:
        """-ln P of each token. Each line of `stream` ends in END, and is read by itself."""
        starts, lengths = line_bounds(stream)
        # The longest first, so that the lines still being read are always the leading rows.
        starts = starts[np.argsort(-lengths, kind="stable")]
        losses, rows = np.empty(len(stream)), max(1, BATCH_LOGITS // len(self.embedding))
        for first in range(0, len(starts), BATCH_LINES):
            steps = self._steps(stream, starts[first : first + BATCH_LINES])
            # Steps are predicted together, or a lone line would read the embedding at every token.
            while batch := list(islice(steps, BATCH_STEPS)):
                positions, hidden = map(np.concatenate, zip(*batch, strict=True))
                for at in range(0, len(positions), rows):
                    chosen = positions[at : at + rows]
                    log_probs = self.predict(hidden[at : at + rows])
                    losses[chosen] = -log_probs[np.arange(len(log_probs)), stream[chosen]]
        return losses

    def _steps(self, stream: Ints, positions: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield each unfinished line's next position, and the hidden state that predicts it."""
        state = self.initial_state(len(positions))
        while len(positions):
            yield positions, state.hidden
            unfinished = np.count_nonzero(stream[positions] != END)
            state = LstmState(state.hidden[:unfinished], state.cell[:unfinished])
            state = self.step(state, stream[positions[:unfinished]])
            positions = positions[:unfinished] + 1


def line_bounds(stream: Ints) -> tuple[Ints, Ints]:
    """Where each line starts, and its length."""
    lengths = np.diff(np.flatnonzero(stream == END), prepend=-1)
    return np.cumsum(lengths) - lengths, lengths
