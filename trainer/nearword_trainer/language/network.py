"""`nearword.language.lstm.Lstm` in torch, and its training. Only the child process imports this."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nearword.language.lstm import Lstm
from nearword.language.units import END
from nearword_trainer.language.lesson import STATE, STEPS, Lesson

LEARNING_RATE, WEIGHT_DECAY, WARM_UP, LONGEST_GRADIENT = 6e-3, 0.2, 0.02, 0.5
# Reached at this many epochs. Text that is read only once cannot be learnt by heart.
DROPOUT, EPOCHS_OF_FULL_DROPOUT = 0.4, 6
# The tokens that one batch's softmax is summed over. A smaller vocabulary is summed exactly.
RIVALS = 1024
DEV_TOKENS = 8_000

Memory = tuple[Tensor, Tensor] | None


class Network(nn.Module):
    def __init__(self, embedding: Tensor, counts: Tensor, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Parameter(embedding)
        self.output_bias = nn.Parameter(((counts + 1) / counts.sum()).log())
        self.lstm = nn.LSTM(embedding.shape[1], STATE)
        self.projection = nn.Linear(STATE, embedding.shape[1])
        self.chances = rival_chances(counts)
        self.dropout = dropout

    def forward(self, inputs: Tensor, answers: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """The mean loss of [step, stream] tokens, and the state to go on from.

        The softmax's sum is estimated from a sample of rivals, each weighed by the inverse of its
        chance of being drawn, so a step's cost does not grow with the vocabulary.
        """
        rivals = (torch.rand(len(self.chances)) < self.chances).nonzero()[:, 0]
        answers = answers.flatten()
        rows = self.embedding.index_select(0, torch.cat([inputs.flatten(), answers, rivals]))
        read, right, wrong = rows.split([len(answers), len(answers), len(rivals)])
        states, (output, cell) = self.lstm(self._dropped(read.view(*inputs.shape, -1)), memory)
        features = self.projection(self._dropped(states)).flatten(0, 1)
        own = (features * right).sum(dim=1) + self.output_bias[answers]
        offsets = self.output_bias[rivals] - self.chances[rivals].log()
        others = torch.addmm(offsets, features, wrong.T)
        others.masked_fill_(rivals == answers[:, None], -math.inf)
        logs = torch.cat([own[:, None], others], dim=1).log_softmax(dim=1)
        return -logs[:, 0].mean(), (output.detach(), cell.detach())

    def _dropped(self, steps: Tensor) -> Tensor:
        # One mask for all of a stream's steps (Gal and Ghahramani 2016).
        return steps * nn.functional.dropout(torch.ones_like(steps[0]), self.dropout, self.training)

    def arrays(self) -> Lstm:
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


def rival_chances(counts: Tensor) -> Tensor:
    """In proportion to count ** 0.75 and at most 1, and about RIVALS in sum."""
    if len(counts) <= RIVALS:
        return torch.ones(len(counts))
    chances = (counts + 1) ** 0.75 / len(counts)
    for _ in range(20):
        chances = chances * RIVALS / chances.clamp(max=1).sum()
    return chances.clamp(max=1)


def learn(lesson: Lesson, report: Callable[[float, float], None]) -> tuple[Lstm, list[float]]:
    """The arrays of the epoch that did best on dev, and every epoch's loss there.

    `report` hears the share of the work that is done, and the epoch's mean loss so far.
    """
    torch.manual_seed(lesson.seed)
    random = np.random.default_rng(lesson.seed)
    counts = torch.tensor(np.bincount(lesson.train, minlength=len(lesson.embedding))).float()
    dropout = DROPOUT * min(1, lesson.epochs / EPOCHS_OF_FULL_DROPOUT)
    network = Network(torch.tensor(lesson.embedding), counts, dropout)
    matrices, biases = ([p for p in network.parameters() if p.ndim == n] for n in (2, 1))
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
    adam = torch.optim.AdamW(groups, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    ends = np.flatnonzero(lesson.dev == END)
    dev = lesson.dev[: ends[min(int(ends.searchsorted(DEV_TOKENS)), len(ends) - 1)] + 1]
    kept, losses = network.arrays(), []
    for epoch in range(lesson.epochs):
        streams, memory, summed = lesson.shuffled(random), None, 0.0
        starts = range(0, len(streams) - 1, STEPS)
        for number, start in enumerate(starts, 1):
            done = (epoch + (number - 0.5) / len(starts)) / lesson.epochs
            batch = torch.tensor(streams[start : start + STEPS + 1], dtype=torch.int64)
            loss, memory = network(batch[:-1], batch[1:], memory)
            _step(network, adam, loss, LEARNING_RATE * min(done / WARM_UP, 1 - done))
            summed += loss.item()
            report(done, summed / number)
        arrays = network.arrays()
        losses.append(float(arrays.losses(dev).mean()))
        if epoch == 0 or losses[-1] == min(losses):
            kept = arrays
    return kept, losses


def _step(network: Network, adam: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    network.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)
    for group in adam.param_groups:
        group["lr"] = rate
    adam.step()
