"""An LSTM whose output layer is its embedding (Press and Wolf 2017), as plain arrays."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from nearword.classifiers.classifier import log_softmax
from nearword.classifiers.recurrent import sigmoid
from nearword.language.units import END
from nearword.runtime.arrays import Floats, Ints

LINES_AT_ONCE, STEPS_AT_ONCE = 256, 64
LOGITS_AT_ONCE = 1 << 21


class State(NamedTuple):
    """One row for each line being read."""

    output: Floats
    cell: Floats


class Lstm(NamedTuple):
    embedding: Floats
    output_bias: Floats
    input_gates: Floats
    state_gates: Floats
    gate_bias: Floats
    projection: Floats
    projection_bias: Floats

    def start(self, lines: int = 1) -> State:
        """The state before a line's first token, which is to have read the end of a line."""
        blank = np.zeros((lines, len(self.state_gates)), np.float32)
        return self.read(State(blank, blank), np.full(lines, END))

    def read(self, state: State, tokens: Ints) -> State:
        gates = self.embedding[tokens] @ self.input_gates + state.output @ self.state_gates
        enter, keep, new, show = np.split(gates + self.gate_bias, 4, axis=-1)
        cell = sigmoid(keep) * state.cell + sigmoid(enter) * np.tanh(new)
        return State(sigmoid(show) * np.tanh(cell), cell)

    def predict(self, outputs: Floats) -> Floats:
        """Log-probabilities, as [line, token]."""
        features = outputs @ self.projection + self.projection_bias
        return log_softmax(features @ self.embedding.T + self.output_bias)

    def losses(self, stream: Ints) -> Floats:
        """-ln P of each token. Each line of `stream` ends in END, and is read by itself."""
        starts, lengths = line_bounds(stream)
        # The longest first, so that the lines still being read are always the leading rows.
        starts = starts[np.argsort(-lengths, kind="stable")]
        losses, most = np.empty(len(stream)), max(1, LOGITS_AT_ONCE // len(self.embedding))
        for first in range(0, len(starts), LINES_AT_ONCE):
            steps = self._steps(stream, starts[first : first + LINES_AT_ONCE])
            # Steps are predicted together, or a lone line would read the embedding at every token.
            while some := list(islice(steps, STEPS_AT_ONCE)):
                places, outputs = map(np.concatenate, zip(*some, strict=True))
                for at in range(0, len(places), most):
                    chosen, logs = places[at : at + most], self.predict(outputs[at : at + most])
                    losses[chosen] = -logs[np.arange(len(logs)), stream[chosen]]
        return losses

    def _steps(self, stream: Ints, places: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Each unfinished line's next place in the stream, and the output that predicts it."""
        state = self.start(len(places))
        while len(places):
            yield places, state.output
            going = np.count_nonzero(stream[places] != END)
            state = State(state.output[:going], state.cell[:going])
            state, places = self.read(state, stream[places[:going]]), places[:going] + 1


def line_bounds(stream: Ints) -> tuple[Ints, Ints]:
    """Where each line starts, and its length."""
    lengths = np.diff(np.flatnonzero(stream == END), prepend=-1)
    return np.cumsum(lengths) - lengths, lengths
