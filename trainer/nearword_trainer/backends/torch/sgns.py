"""Skip-gram with negative sampling on a device: its random draws, and a batched step."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nearword_trainer.algorithms.architectures import SKIPGRAM
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.algorithms.word2vec import run_schedule
from nearword_trainer.algorithms.word2vec.blocks import MIN_RATE_FRACTION
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.backends.torch.batches import (
    DeviceResult,
    DeviceWeights,
    batch_size,
    damping,
    summed_by_row,
)
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.kernels.sampling import (
    PROBABILITY_ONE,
    expected_kept,
    keep_probabilities,
    noise_table,
)
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

# Neighbouring words that share their negatives, and how many they share.
SEGMENT, SHARED_NEGATIVES = 16, 16
# The stream is shuffled in blocks, and subsampled a chunk of them at a time.
BLOCK, BLOCKS_PER_CHUNK = 1 << 13, 1 << 10
# The share of a row's curvature that lies along its step. Found by trial.
STIFFNESS = 0.1


class Batch(NamedTuple):
    """The examples of one step, in segments of neighbouring words.

    Each segment's `words` predict its `targets`: the same words with margins, then its shared
    negatives. `pairs` and `noise` are [segment, word, target]: how often each counts as a true
    example, and as a false one.
    """

    words: Tensor
    targets: Tensor
    pairs: Tensor
    noise: Tensor


class Sampler:
    """Holds the corpus on the device, and draws batches from it there."""

    def __init__(self, corpus: EncodedCorpus, settings: Settings, device: torch.device) -> None:
        self._device, self._length = device, corpus.length
        self._window, self._negatives = settings.window, settings.negatives
        self._stream = torch.empty(corpus.length, dtype=torch.int32, device=device)
        for start in range(0, corpus.length, BLOCK * BLOCKS_PER_CHUNK):
            stop = min(start + BLOCK * BLOCKS_PER_CHUNK, corpus.length)
            self._stream[start:stop] = torch.from_numpy(corpus.read(start, stop))
        probabilities = keep_probabilities(corpus.counts, settings.subsample)
        own_probabilities, others = noise_table(corpus.counts).T
        self._keep, self._own_probabilities = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (probabilities, own_probabilities / PROBABILITY_ONE)
        )
        self._aliases = torch.tensor(others.astype(np.int64), device=device)
        self._span = SEGMENT + 2 * settings.window
        width = (self._span + SHARED_NEGATIVES) * max(settings.dim, SEGMENT) // SEGMENT
        kept = int(expected_kept(corpus.counts, settings.subsample).sum())
        self._segments_a_batch = batch_size(kept, width) // SEGMENT
        places = torch.arange(self._span, device=device)
        self._centres = slice(settings.window, settings.window + SEGMENT)
        distances = (places - places[self._centres, None]).abs()
        # A word is not its own context.
        self._distances = distances.where(distances > 0, self._span)

    def epoch(self) -> Iterator[tuple[int, Batch]]:
        """Batches in random order, each with the number of the stream's entries it stands for."""
        # Blocks start elsewhere in each epoch, so no pair of words is always parted.
        shift = int(torch.randint(BLOCK, ()))
        blocks = torch.randperm(math.ceil((self._length + shift) / BLOCK), device=self._device)
        for chunk in blocks.tensor_split(math.ceil(len(blocks) / BLOCKS_PER_CHUNK)):
            entries, words, lines = self._segments(chunk.sort().values * BLOCK - shift)
            order = torch.randperm(len(words), device=self._device)
            parts = order.tensor_split(math.ceil(len(order) / self._segments_a_batch))
            for number, part in enumerate(parts):
                yield (entries + number) // len(parts), self.batch(words[part], lines[part])

    def _segments(self, starts: Tensor) -> tuple[int, Tensor, Tensor]:
        """What subsampling leaves of some blocks, as [segment, place]: words, and their lines."""
        places = (starts[:, None] + torch.arange(BLOCK, device=self._device)).flatten()
        places = places[(places >= 0) & (places < self._length)]
        entries = self._stream[places].long()
        breaks = (entries == LINE_END) | (places.diff(prepend=places[:1]) > 1)
        sampled = torch.rand(len(entries), device=self._device) < self._keep[entries]
        kept = sampled & (entries != LINE_END)
        words, lines = entries[kept], breaks.cumsum(0)[kept]
        # The padding is on line -1, and pairs with nothing.
        ends = self._window, self._window + SEGMENT - len(words) % SEGMENT
        words = torch.nn.functional.pad(words, ends).unfold(0, self._span, SEGMENT)
        lines = torch.nn.functional.pad(lines, ends, value=-1).unfold(0, self._span, SEGMENT)
        return len(entries), words, lines

    def batch(self, contexts: Tensor, lines: Tensor) -> Batch:
        """Draw window sizes and negatives for some segments."""
        words, own_lines = contexts[:, self._centres], lines[:, self._centres, None]
        reach = torch.randint(1, self._window + 1, own_lines.shape, device=self._device)
        pairs = (self._distances <= reach * (own_lines >= 0)) & (lines[:, None] == own_lines)
        pairs = pairs.float()
        negatives = self._draw_negatives((len(words), SHARED_NEGATIVES))
        # A pair spreads its noise over the shared negatives, but for any that is its true word.
        noise = pairs @ (contexts[:, :, None] != negatives[:, None]).float()
        targets = torch.cat([contexts, negatives], dim=1)
        return Batch(words, targets, pairs, noise * (self._negatives / SHARED_NEGATIVES))

    def _draw_negatives(self, shape: tuple[int, int]) -> Tensor:
        words = torch.randint(len(self._aliases), shape, device=self._device)
        own = torch.rand(shape, device=self._device) < self._own_probabilities[words]
        return words.where(own, self._aliases[words])


def fit(corpus: EncodedCorpus, settings: Settings, run: Run, device: torch.device) -> Fitted:
    """Train SGNS on `device`."""
    # The kernels' matrices, for the same start and the same checkpoints.
    learner = WordLearner(SKIPGRAM, len(corpus.words), settings, run.seed, threads=1)
    inputs, outputs = learner.inputs[:, : settings.dim], learner.outputs[:, : settings.dim]
    sampler = Sampler(corpus, settings, device)

    def steps(number: int, inputs: Tensor, outputs: Tensor) -> Iterator[DeviceResult]:
        done = number * corpus.length
        for entries, batch in sampler.epoch():
            left = max(1 - done / (settings.epochs * corpus.length), MIN_RATE_FRACTION)
            yield entries, step(inputs, outputs, batch, settings.learning_rate * left)
            done += entries

    epoch = partial(DeviceWeights([inputs, outputs], device, run.seed).epoch, steps)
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
    word_scales = _step_scales(batch.words, errors, targets, len(inputs))
    target_scales = _step_scales(batch.targets, errors.mT, words, len(outputs))
    _add(inputs, batch.words, (slopes * word_scales) @ targets)
    _add(outputs, batch.targets, (slopes * target_scales.mT).mT @ words)
    loss = -right.clamp_(min=1e-30).log_().mul_(signed.abs_()).sum()
    return torch.stack([loss, batch.pairs.sum()])


def _step_scales(rows: Tensor, errors: Tensor, others: Tensor, count: int) -> Tensor:
    """The damping of each row's summed step.

    Adding 1 to the others' squared lengths bounds the step while they are still short.
    """
    lengths = torch.linalg.vector_norm(others, dim=2)[:, None]
    relative_steps = (errors * (lengths.square() + 1)).sum(dim=2).flatten()
    return damping(STIFFNESS * summed_by_row(rows.flatten(), relative_steps, count)).view(
        *rows.shape, 1
    )


def _add(matrix: Tensor, rows: Tensor, changes: Tensor) -> None:
    matrix.index_add_(0, rows.flatten(), changes.flatten(0, 1))
