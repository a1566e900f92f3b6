"""One member of `nearword.classifiers.recurrent.Recurrent`, in torch. Only workers import this."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from nearword.classifiers.encoding import UNKNOWN
from nearword.classifiers.recurrent import Pieces, Recurrent
from nearword.runtime.arrays import Floats
from nearword_trainer.classifier.lesson import Lesson

EMBEDDING, STATE = 64, 64
LEARNING_RATE, RESIDUAL_RATE = 4e-3, 0.05
WARM_UP = 0.03
INPUT_DROPOUT, OUTPUT_DROPOUT = 0.2, 0.2
# Without its residual a word must be understood from its vector, as unseen words will have to be.
RESIDUAL_DROPOUT = 0.3


class Network(nn.Module):
    def __init__(self, dim: int, terms: int, labels: int) -> None:
        super().__init__()
        self.projection = nn.Linear(dim, EMBEDDING, bias=False)
        self.residual = nn.Embedding(terms + 1, EMBEDDING, padding_idx=UNKNOWN, sparse=True)
        self.lstm = nn.LSTM(EMBEDDING, STATE, bidirectional=True)
        self.output = nn.Linear(2 * STATE, labels)
        nn.init.zeros_(self.residual.weight)

    def forward(self, vectors: Tensor, own: Tensor) -> Tensor:
        """From [step, piece, feature] and [step, piece] to [piece, label]."""
        embedded = self.projection(vectors) + self.residual(self._dropped(own, RESIDUAL_DROPOUT))
        # One mask for all of a piece's steps (Gal and Ghahramani 2016).
        mask = nn.functional.dropout(torch.ones_like(embedded[0]), INPUT_DROPOUT, self.training)
        peaks = self.lstm(embedded * mask)[0].max(dim=0).values
        return self.output(nn.functional.dropout(peaks, OUTPUT_DROPOUT, self.training))

    def _dropped(self, own: Tensor, share: float) -> Tensor:
        return own.where(torch.rand(own.shape) >= share, UNKNOWN) if self.training else own

    def arrays(self) -> Recurrent:
        """As an ensemble of one."""
        weights = {name: tensor.numpy() for name, tensor in self.state_dict().items()}

        def both_ways(name: str) -> Floats:
            return np.stack([weights[f"lstm.{name}_l0{way}"].T for way in ("", "_reverse")])

        return Recurrent(
            projection=weights["projection.weight"].T[None],
            residual=weights["residual.weight"][None],
            input_gates=both_ways("weight_ih")[None],
            state_gates=both_ways("weight_hh")[None],
            gate_bias=(both_ways("bias_ih") + both_ways("bias_hh"))[None],
            output=weights["output.weight"].T[None],
            output_bias=weights["output.bias"][None],
        )


def learn(lesson: Lesson, seed: int, report: Callable[[int, float], None]) -> Recurrent:
    """`report` hears of each batch's number of terms and its loss."""
    torch.manual_seed(seed)
    texts = lesson.texts
    network = Network(texts.vectors.shape[1], lesson.terms, lesson.labels)
    dense = [p for p in network.parameters() if p is not network.residual.weight]
    adam = torch.optim.Adam(dense, LEARNING_RATE, fused=True)
    squares = torch.zeros(lesson.terms + 1)
    vectors, own = torch.from_numpy(texts.vectors), torch.from_numpy(texts.own)
    pieces, done = Pieces.of(texts.lengths), 0
    for batch, positions in lesson.batches(pieces, np.random.default_rng(seed)):
        done += positions.size
        pace = min(done / lesson.budget / WARM_UP, max(0, 1 - done / lesson.budget))
        ids = torch.from_numpy(texts.ids[positions])
        logits = network(vectors[ids], own[ids])
        answers = torch.from_numpy(lesson.answers[pieces.texts[batch]])
        loss = nn.functional.cross_entropy(logits, answers)
        network.zero_grad()
        # A batch that its length left small must not count as much as a full one.
        (loss * min(1, positions.size / lesson.batch_terms)).backward()
        adam.param_groups[0]["lr"] = LEARNING_RATE * pace
        adam.step()
        _adagrad(network.residual.weight, squares, RESIDUAL_RATE * pace)
        report(positions.size, loss.item())
    return network.arrays()


@torch.no_grad()
def _adagrad(table: Tensor, squares: Tensor, rate: float) -> None:
    """One step size for each row, so that a step costs only the rows that its batch used."""
    assert table.grad is not None
    gradient = table.grad.coalesce()
    rows, values = gradient.indices()[0], gradient.values()
    squares[rows] += values.square().mean(dim=1)
    table.index_add_(0, rows, values * (squares[rows, None] + 1e-8).rsqrt(), alpha=-rate)
