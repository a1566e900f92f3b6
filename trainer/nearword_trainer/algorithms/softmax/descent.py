"""Minimising skip-gram's exact loss with Adam. Only a torch process imports this.

Every pair with the same centre word shares one denominator, so the loss is summed from the counts
of pairs, and a pass costs the same however long the corpus is.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from nearword.arrays import Floats
from nearword.progress import Progress
from nearword_trainer.algorithms.interface import Fitted, Run
from nearword_trainer.epochs import Work, run_epochs
from nearword_trainer.settings import Settings

BATCH = 256
# A small vocabulary is passed over several times in an epoch, to make this many steps.
LEAST_STEPS = 64
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.99, 1e-12


def summed_loss(centres: torch.Tensor, contexts: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
    """The sum of -log P(o | c), where `pairs[c, o]` counts each pair."""
    return torch.nn.functional.cross_entropy(centres @ contexts.T, pairs, reduction="sum")


def descend(
    counts: sparse.csr_array, weights: Floats, settings: Settings, run: Run, progress: Progress
) -> Fitted:
    """`weights` scale the rows of `counts`."""
    pairs = sparse.csr_array(sparse.diags_array(weights.astype(np.float32)) @ counts)
    words, totals = len(weights), pairs.sum(axis=1, dtype=np.float64)
    batches = math.ceil(words / BATCH)
    passes = math.ceil(LEAST_STEPS / batches)
    steps, usual_weight = passes * batches, totals.sum() / batches
    # The vectors and Adam's two moments, each of the centres and then of the contexts.
    state = np.zeros((3, 2, words, settings.dim), np.float32)
    state[0, 0] = np.random.default_rng(run.seed).normal(0, 1 / settings.dim, state.shape[2:])
    centres, contexts = (side.requires_grad_() for side in map(torch.from_numpy, state[0]))

    def step(rows: np.ndarray, number: int) -> Work:
        loss = summed_loss(centres[rows], contexts, torch.from_numpy(pairs[rows].toarray()))
        gradient = torch.stack(torch.autograd.grad(loss / usual_weight, [centres, contexts]))
        rate = settings.learning_rate * (1 - number / (steps * settings.epochs))
        _adam_step(torch.from_numpy(state), gradient, rate, number + 1)
        return Work(1, loss.item(), totals[rows].sum())

    def epoch(number: int) -> Iterator[Work]:
        random = np.random.default_rng([run.seed, number, 1])
        orders = (np.array_split(random.permutation(words), batches) for _ in range(passes))
        for at, rows in enumerate(rows for order in orders for rows in order):
            yield step(rows, number * steps + at)

    losses = run_epochs(
        epoch,
        {"state": state},
        settings,
        replace(run, progress=progress),
        size=steps,
        unit="steps",
        worst_loss=1 + 2 * math.log(words),
    )
    return Fitted(state[0, 0].copy(), state[0, 1].copy(), losses)


def _adam_step(state: torch.Tensor, gradient: torch.Tensor, rate: float, step: int) -> None:
    """Unlike torch's optimizer, it keeps its state in the array that a checkpoint saves."""
    vectors, means, squares = state
    means.lerp_(gradient, 1 - MEAN_DECAY)
    squares.lerp_(gradient.square_(), 1 - SQUARE_DECAY)
    unbiasing = math.sqrt(1 - SQUARE_DECAY**step) / (1 - MEAN_DECAY**step)
    vectors.addcdiv_(means, squares.sqrt().add_(EPSILON), value=-rate * unbiasing)
