"""Skip-gram with negative sampling, as a few batched matrix products a step."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from nearword_trainer.algorithms.interface import Fitted, Run
from nearword_trainer.algorithms.word2vec.blocks import LAST_RATE
from nearword_trainer.algorithms.word2vec.fitting import run_schedule
from nearword_trainer.algorithms.word2vec.learner import Learner
from nearword_trainer.backends.torch.batches import Resident, Result, damping, summed_by_row
from nearword_trainer.backends.torch.sampling import Batch, Sampler
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.word2vec import skipgram_kernel
from nearword_trainer.runtime.settings import Settings

# The share of a row's curvature that lies along its step. Found by trial.
STIFFNESS = 0.1


def fit(corpus: EncodedCorpus, settings: Settings, run: Run, device: torch.device) -> Fitted:
    # The kernels' matrices, for the same start and the same checkpoints.
    learner = Learner(skipgram_kernel, len(corpus.words), settings, run.seed, threads=1)
    inputs, outputs = learner.inputs[:, : settings.dim], learner.outputs[:, : settings.dim]
    sampler = Sampler(corpus, settings, device)

    def steps(number: int, inputs: Tensor, outputs: Tensor) -> Iterator[Result]:
        done = number * corpus.length
        for entries, batch in sampler.epoch():
            left = max(1 - done / (settings.epochs * corpus.length), LAST_RATE)
            yield entries, step(inputs, outputs, batch, settings.learning_rate * left)
            done += entries

    epoch = partial(Resident([inputs, outputs], device, run.seed).epoch, steps)
    return Fitted(inputs, outputs, run_schedule(epoch, learner, settings, run, corpus.length))


def step(inputs: Tensor, outputs: Tensor, batch: Batch, rate: float) -> Tensor:
    """Train on one batch, and return its summed loss and its number of pairs."""
    words = torch.nn.functional.embedding(batch.words, inputs)
    targets = torch.nn.functional.embedding(batch.targets, outputs)
    signed = torch.cat([batch.pairs, -batch.noise], dim=2)
    # The probability that each example is given its right label.
    right = (words @ targets.mT).mul_(signed.sign()).sigmoid_()
    slopes = (1 - right).mul_(signed).mul_(rate)
    # An error is at least the logistic's curvature, and unlike it stays large when far wrong.
    errors = slopes.abs()
    word_shares = _shares(batch.words, errors, targets, len(inputs))
    target_shares = _shares(batch.targets, errors.mT, words, len(outputs))
    _add(inputs, batch.words, (slopes * word_shares) @ targets)
    _add(outputs, batch.targets, (slopes * target_shares.mT).mT @ words)
    loss = -right.clamp_(min=1e-30).log_().mul_(signed.abs_()).sum()
    return torch.stack([loss, batch.pairs.sum()])


def _shares(rows: Tensor, errors: Tensor, others: Tensor, count: int) -> Tensor:
    """Adding 1 to the others' squared lengths bounds the step while they are still short."""
    lengths = torch.linalg.vector_norm(others, dim=2)[:, None]
    pulls = (errors * (lengths.square() + 1)).sum(dim=2).flatten()
    return damping(STIFFNESS * summed_by_row(rows.flatten(), pulls, count)).view(*rows.shape, 1)


def _add(matrix: Tensor, rows: Tensor, changes: Tensor) -> None:
    matrix.index_add_(0, rows.flatten(), changes.flatten(0, 1))
