"""A classifier's BiLSTM in torch, and its training loop. Only a child process imports this."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from nearword.runtime.arrays import Floats, Ints
from nearword.text_models.classifiers.encoding import UNKNOWN
from nearword.text_models.classifiers.recurrent import BiLstmEnsemble, Chunks
from nearword_trainer.classifier.dataset import UNGRADED, TrainingSet
from nearword_trainer.classifier.ensemble import term_budget

EMBEDDING_DIM, HIDDEN_DIM = 64, 64
LEARNING_RATE, RESIDUAL_RATE = 4e-3, 0.05
WARM_UP = 0.03
MAX_BATCH_TERMS, MIN_BATCH_TERMS, BATCHES_PER_EPOCH = 1024, 64, 30
INPUT_DROPOUT, OUTPUT_DROPOUT = 0.2, 0.2
# Without its residual a word must be understood from its vector, as unseen words will have to be.
RESIDUAL_DROPOUT = 0.3


class BiLstmNetwork(nn.Module):
    """One member of a `BiLstmEnsemble`, as a trainable module."""

    def __init__(self, dim: int, terms: int, labels: int) -> None:
        super().__init__()
        self.projection = nn.Linear(dim, EMBEDDING_DIM, bias=False)
        self.residual = nn.Embedding(terms + 1, EMBEDDING_DIM, padding_idx=UNKNOWN, sparse=True)
        self.lstm = nn.LSTM(EMBEDDING_DIM, HIDDEN_DIM, bidirectional=True)
        self.output = nn.Linear(2 * HIDDEN_DIM, labels)
        nn.init.zeros_(self.residual.weight)

    def forward(self, vectors: Tensor, term_ids: Tensor) -> Tensor:
        """Logits as [chunk, label], from [step, chunk, feature] and [step, chunk]."""
        embedded = self.projection(vectors) + self.residual(
            self._word_dropout(term_ids, RESIDUAL_DROPOUT)
        )
        # One mask for all of a chunk's steps (Gal and Ghahramani 2016).
        mask = nn.functional.dropout(torch.ones_like(embedded[0]), INPUT_DROPOUT, self.training)
        pooled = self.lstm(embedded * mask)[0].max(dim=0).values
        return self.output(nn.functional.dropout(pooled, OUTPUT_DROPOUT, self.training))

    def _word_dropout(self, term_ids: Tensor, rate: float) -> Tensor:
        return (
            term_ids.where(torch.rand(term_ids.shape) >= rate, UNKNOWN)
            if self.training
            else term_ids
        )

    def to_numpy(self) -> BiLstmEnsemble:
        """The weights, as an ensemble of one."""
        weights = {name: tensor.numpy() for name, tensor in self.state_dict().items()}

        def directions(name: str) -> Floats:
            return np.stack([weights[f"lstm.{name}_l0{suffix}"].T for suffix in ("", "_reverse")])

        return BiLstmEnsemble(
            projection=weights["projection.weight"].T[None],
            residual=weights["residual.weight"][None],
            input_gates=directions("weight_ih")[None],
            state_gates=directions("weight_hh")[None],
            gate_bias=(directions("bias_ih") + directions("bias_hh"))[None],
            output=weights["output.weight"].T[None],
            output_bias=weights["output.bias"][None],
        )


def train(
    training_set: TrainingSet, seed: int, report: Callable[[int, float], None]
) -> BiLstmEnsemble:
    """Train one network. `report` gets each batch's number of terms and its loss."""
    torch.manual_seed(seed)
    texts = training_set.texts
    network = BiLstmNetwork(
        texts.vectors.shape[1], training_set.term_count, training_set.label_count
    )
    dense = [p for p in network.parameters() if p is not network.residual.weight]
    adam = torch.optim.Adam(dense, LEARNING_RATE, fused=True)
    squared_gradients = torch.zeros(training_set.term_count + 1)
    vectors, term_ids = torch.from_numpy(texts.vectors), torch.from_numpy(texts.term_ids)
    chunks, budget, done = Chunks.of(texts.lengths), term_budget(training_set), 0
    batch_terms = min(max(len(texts.ids) // BATCHES_PER_EPOCH, MIN_BATCH_TERMS), MAX_BATCH_TERMS)
    for batch, positions in _batches(chunks, batch_terms, budget, np.random.default_rng(seed)):
        done += positions.size
        rate_scale = min(done / budget / WARM_UP, max(0, 1 - done / budget))
        ids = torch.from_numpy(texts.ids[positions])
        logits = network(vectors[ids], term_ids[ids])
        loss = _mean_loss(logits, training_set, chunks.texts[batch])
        network.zero_grad()
        # A batch that its length left small must not count as much as a full one.
        (loss * min(1, positions.size / batch_terms)).backward()
        adam.param_groups[0]["lr"] = LEARNING_RATE * rate_scale
        adam.step()
        _adagrad(network.residual.weight, squared_gradients, RESIDUAL_RATE * rate_scale)
        report(positions.size, loss.item())
    return network.to_numpy()


def _mean_loss(logits: Tensor, training_set: TrainingSet, texts: Ints) -> Tensor:
    """The cross-entropy of each text's label or, where it has none, of its side."""
    targets = torch.from_numpy(training_set.targets[texts])
    loss = nn.functional.cross_entropy(logits, targets, ignore_index=UNGRADED, reduction="sum")
    if (ungraded := targets == UNGRADED).any():
        positive, negative = (
            logits[:, training_set.sides == side].logsumexp(dim=1) for side in (1, -1)
        )
        wanted = torch.from_numpy(training_set.positive[texts])
        loss = loss + nn.functional.binary_cross_entropy_with_logits(
            positive - negative, wanted, ungraded.float(), reduction="sum"
        )
    return loss / len(texts)


def _batches(
    chunks: Chunks, batch_terms: int, budget: int, random: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """Yield the batches of shuffled epochs, until `budget` terms have been read."""
    while True:
        epoch = list(chunks.batches(random.permutation(len(chunks.texts)), batch_terms))
        for number in random.permutation(len(epoch)):
            yield epoch[number]
            budget -= epoch[number][1].size
            if budget <= 0:
                return


@torch.no_grad()
def _adagrad(table: Tensor, squared_gradients: Tensor, rate: float) -> None:
    """A row-wise sparse AdaGrad step, which costs only the rows that the batch used."""
    assert table.grad is not None
    gradient = table.grad.coalesce()
    rows, values = gradient.indices()[0], gradient.values()
    squared_gradients[rows] += values.square().mean(dim=1)
    table.index_add_(0, rows, values * (squared_gradients[rows, None] + 1e-8).rsqrt(), alpha=-rate)
