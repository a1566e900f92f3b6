"""Minimising skip-gram's exact loss with Adam. Only a torch process imports this.

Every pair with the same centre word shares one denominator, so the loss is summed from the counts
of pairs, and a pass costs the same however long the corpus is.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

BATCH = 256
# A small vocabulary is passed over several times in an epoch, to make this many steps.
MIN_STEPS = 32
INITIAL_NORM = 0.3


class Adam(NamedTuple):
    """The Adam optimizer.

    Unlike torch's, it can step some rows alone, and keeps its state where checkpoints see it.
    """

    rate_scale: float
    mean_decay: float
    square_decay: float

    def step(self, state: torch.Tensor, gradient: torch.Tensor, rate: float, number: int) -> None:
        """Take one step in place.

        `state` stacks the vectors and their two moments. `number` counts from 1.
        """
        vectors, means, squares = state
        means.lerp_(gradient, 1 - self.mean_decay)
        squares.lerp_(gradient.square(), 1 - self.square_decay)
        rate *= math.sqrt(1 - self.square_decay**number) / (1 - self.mean_decay**number)
        vectors.addcdiv_(means, squares.sqrt().add_(1e-12), value=-rate * self.rate_scale)


# A centre takes one step in a pass and a context one in every batch, so theirs are much shorter.
FOR_CENTRES, FOR_CONTEXTS = Adam(1, 0.5, 0.9), Adam(0.1, 0.9, 0.99)


def summed_loss(centres: torch.Tensor, contexts: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
    """The sum of -log P(o | c), where `pairs[c, o]` counts each pair."""
    return torch.nn.functional.cross_entropy(centres @ contexts.T, pairs, reduction="sum")


def descend(
    counts: sparse.csr_array, weights: Floats, settings: Settings, run: Run, progress: Progress
) -> Fitted:
    """Train centre and context vectors on the pair `counts`, whose rows `weights` scale."""
    pairs = sparse.csr_array(sparse.diags_array(weights.astype(np.float32)) @ counts)
    words, totals = len(weights), pairs.sum(axis=1, dtype=np.float64)
    batches = math.ceil(words / BATCH)
    passes = math.ceil(MIN_STEPS / batches)
    state = _initial_state(pairs, settings.dim, run.seed)
    centres, contexts = map(torch.from_numpy, state)

    def step(rows: Ints, this_pass: int, batch: int) -> StepResult:
        chosen, number = centres[:, rows], this_pass * batches + batch
        sides = [side[0].detach().requires_grad_() for side in (chosen, contexts)]
        loss = summed_loss(sides[0], sides[1], torch.from_numpy(pairs[rows].toarray()))
        centre_gradients, context_gradients = torch.autograd.grad(loss, sides)
        rate = settings.learning_rate * (1 - number / (settings.epochs * passes * batches))
        FOR_CENTRES.step(chosen, centre_gradients, rate, this_pass + 1)
        FOR_CONTEXTS.step(contexts, context_gradients, rate, number + 1)
        centres[:, rows] = chosen
        return StepResult(1, loss.item(), totals[rows].sum())

    def epoch(number: int) -> Iterator[StepResult]:
        for this_pass in range(number * passes, (number + 1) * passes):
            order = np.random.default_rng([run.seed, this_pass, 1]).permutation(words)
            for batch, rows in enumerate(np.array_split(order, batches)):
                yield step(rows, this_pass, batch)

    losses = run_epochs(
        epoch,
        {"state": state},
        settings,
        replace(run, progress=progress),
        size=passes * batches,
        unit="steps",
        worst_loss=1 + 2 * math.log(words),
    )
    return Fitted(state[0, 0].copy(), state[1, 0].copy(), losses)


def _initial_state(pairs: sparse.csr_array, dim: int, seed: int) -> Floats:
    """The initial state: vectors and Adam's two moments, for centres and then contexts.

    The first dimension starts out predicting each context by its frequency alone. Left to be
    learned, that would spread over every dimension and make all words look alike.
    """
    state = np.zeros((2, 3, pairs.shape[0], dim), np.float32)
    (centres, _, _), (contexts, _, _) = state
    centres[...] = np.random.default_rng(seed).normal(0, INITIAL_NORM / dim**0.5, centres.shape)
    seen = pairs.sum(axis=0, dtype=np.float64)
    logs = np.log(seen.clip(seen[seen > 0].min()))
    centres[:, 0], contexts[:, 0] = 1, logs - logs.mean()
    return state
