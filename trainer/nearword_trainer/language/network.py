"""The LSTM language model in torch, and its training loop. Only a child process imports this."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nearword.runtime.arrays import Floats
from nearword.text_models.language.lstm import Lstm
from nearword.text_models.language.tokenizer import END
from nearword_trainer.language.dataset import SEQUENCE_LENGTH, TokenDataset, shuffled_streams

HIDDEN_DIM = 256
LEARNING_RATE, WEIGHT_DECAY, WARM_UP, MAX_GRADIENT_NORM = 6e-3, 0.2, 0.02, 0.5
# Reached at this many epochs. Text that is read only once cannot be learnt by heart.
DROPOUT, EPOCHS_OF_FULL_DROPOUT = 0.4, 6
# The tokens sampled for one batch's softmax. A smaller vocabulary is summed exactly.
NEGATIVE_SAMPLES = 1024
# How much of dev is scored after each epoch.
DEV_TOKENS = 8_000

RecurrentState = tuple[Tensor, Tensor] | None


class LstmNetwork(nn.Module):
    """`nearword.text_models.language.lstm.Lstm` as a trainable module, with a sampled softmax."""

    def __init__(self, embedding: Tensor, counts: Tensor, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Parameter(embedding)
        self.output_bias = nn.Parameter(((counts + 1) / counts.sum()).log())
        self.lstm = nn.LSTM(embedding.shape[1], HIDDEN_DIM)
        self.projection = nn.Linear(HIDDEN_DIM, embedding.shape[1])
        self.sampling_probabilities = _sampling_probabilities(counts)
        self.dropout = dropout

    def forward(
        self, inputs: Tensor, targets: Tensor, state: RecurrentState
    ) -> tuple[Tensor, RecurrentState]:
        """The mean loss of [step, stream] tokens, and the state to go on from.

        The softmax's sum is estimated from a sample of negatives, each weighed by the inverse of
        its probability of being drawn, so a step's cost does not grow with the vocabulary.
        """
        probabilities = self.sampling_probabilities
        negatives = (torch.rand(len(probabilities)) < probabilities).nonzero()[:, 0]
        targets = targets.flatten()
        rows = self.embedding.index_select(0, torch.cat([inputs.flatten(), targets, negatives]))
        sizes = [len(targets), len(targets), len(negatives)]
        input_rows, target_rows, negative_rows = rows.split(sizes)
        embedded = self._locked_dropout(input_rows.view(*inputs.shape, -1))
        outputs, (hidden, cell) = self.lstm(embedded, state)
        features = self.projection(self._locked_dropout(outputs)).flatten(0, 1)
        target_logits = (features * target_rows).sum(dim=1) + self.output_bias[targets]
        offsets = self.output_bias[negatives] - probabilities[negatives].log()
        negative_logits = torch.addmm(offsets, features, negative_rows.T)
        negative_logits.masked_fill_(negatives == targets[:, None], -math.inf)
        log_probs = torch.cat([target_logits[:, None], negative_logits], dim=1).log_softmax(dim=1)
        return -log_probs[:, 0].mean(), (hidden.detach(), cell.detach())

    def _locked_dropout(self, steps: Tensor) -> Tensor:
        # One mask for all of a stream's steps (Gal and Ghahramani 2016).
        return steps * nn.functional.dropout(torch.ones_like(steps[0]), self.dropout, self.training)

    def to_numpy(self) -> Lstm:
        weights = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        return Lstm(
            embedding=weights["embedding"].copy(),
            output_bias=weights["output_bias"].copy(),
            input_gates=weights["lstm.weight_ih_l0"].T.copy(),
            state_gates=weights["lstm.weight_hh_l0"].T.copy(),
            gate_bias=weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"],
            projection=weights["projection.weight"].T.copy(),
            projection_bias=weights["projection.bias"].copy(),
        )


def train(
    dataset: TokenDataset,
    embedding: Floats,
    epochs: int,
    seed: int,
    report: Callable[[float, float], None],
) -> tuple[Lstm, list[float]]:
    """Train, and return the weights of the epoch that did best on dev, and each epoch's dev loss.

    `report` gets the share of the work that is done, and the epoch's mean loss so far.
    """
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    counts = torch.tensor(np.bincount(dataset.train, minlength=len(embedding))).float()
    dropout = DROPOUT * min(1, epochs / EPOCHS_OF_FULL_DROPOUT)
    network = LstmNetwork(torch.tensor(embedding), counts, dropout)
    matrices, biases = ([p for p in network.parameters() if p.ndim == n] for n in (2, 1))
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
    adam = torch.optim.AdamW(groups, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    dev = dataset.held_out["dev"]
    ends = np.flatnonzero(dev == END)
    dev = dev[: ends[min(int(ends.searchsorted(DEV_TOKENS)), len(ends) - 1)] + 1]
    best, losses = network.to_numpy(), []
    for epoch in range(epochs):
        streams, state, total_loss = shuffled_streams(dataset.train, random), None, 0.0
        starts = range(0, len(streams) - 1, SEQUENCE_LENGTH)
        for number, start in enumerate(starts, 1):
            done = (epoch + (number - 0.5) / len(starts)) / epochs
            batch = torch.tensor(streams[start : start + SEQUENCE_LENGTH + 1], dtype=torch.int64)
            loss, state = network(batch[:-1], batch[1:], state)
            _step(network, adam, loss, LEARNING_RATE * min(done / WARM_UP, 1 - done))
            total_loss += loss.item()
            report(done, total_loss / number)
        arrays = network.to_numpy()
        losses.append(float(arrays.losses(dev).mean()))
        if epoch == 0 or losses[-1] == min(losses):
            best = arrays
    return best, losses


def _step(network: LstmNetwork, adam: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    network.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
    for group in adam.param_groups:
        group["lr"] = rate
    adam.step()


def _sampling_probabilities(counts: Tensor) -> Tensor:
    """Each token's probability of being sampled as a negative.

    They are in proportion to count ** 0.75 and at most 1, and sum to about NEGATIVE_SAMPLES.
    """
    if len(counts) <= NEGATIVE_SAMPLES:
        return torch.ones(len(counts))
    probabilities = (counts + 1) ** 0.75 / len(counts)
    for _ in range(20):
        probabilities = probabilities * NEGATIVE_SAMPLES / probabilities.clamp(max=1).sum()
    return probabilities.clamp(max=1)
