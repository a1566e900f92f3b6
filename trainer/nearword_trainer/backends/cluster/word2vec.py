"""One SGNS or CBOW model on all the workers.

Each worker has a shard of the corpus. In a round every shard trains its own copy of the weights on
its next blocks, and stores the rows that changed. Then each part of the weights takes in what all
the shards changed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.interface import DataParallel, Fitted
from nearword_trainer.algorithms.word2vec import run_schedule
from nearword_trainer.algorithms.word2vec.blocks import Block, Blocks
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.algorithms.word2vec.parallel import Hogwild
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.store import Range, Record, Records
from nearword_trainer.backends.cluster.stream import StoredCorpus, get_vocabulary
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.backends.cluster.weights import StoredWeights
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.kernels.sampling import NOISE_POWER
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

ROUNDS_PER_EPOCH = 6
# The first round is halved this many times: shards must agree on axes before they can be merged.
HALVINGS = 4
# Shards take turns at stripes of the stream, so that each sees all parts of a sorted corpus.
STRIPES_PER_SHARD = 64
STRIPE_SIZES = (1 << 10, 1 << 22)
# Step sizes are overstated, because too long a step swings and too short a one only loses a little.
STEP_SAFETY_FACTOR = 1.5
SAMPLED_ROWS = 4096
ROWS_AT_ONCE = 1024
MIN_RELATIVE_STEP = np.float32(1e-9)


@dataclass(frozen=True)
class Sharding:
    """What every task of one data-parallel fit needs to know."""

    strategy: DataParallel
    corpus: StoredCorpus
    settings: Settings
    seed: int
    stripe: int
    shards: int

    def learner(self, threads: int) -> WordLearner:
        words = self.corpus.summary.words
        return WordLearner(self.strategy.architecture, words, self.settings, self.seed, threads)


@dataclass(frozen=True)
class Round:
    """The part of an epoch between two merges. `start` and `stop` are fractions of the epoch."""

    epoch: int
    start: float
    stop: float


class RowUpdates(NamedTuple):
    """What one shard did to `rows`. Along an axis, p is a row's step size times the moment."""

    rows: Ints
    steps: Floats
    step_sizes: Floats

    @classmethod
    def between(cls, old: Floats, new: Floats, step_sizes: Floats) -> "RowUpdates":
        """The change from `old` to `new`. `old` is overwritten."""
        steps = np.subtract(new, old, out=old)
        rows = np.flatnonzero(steps.any(axis=1))
        return cls(rows.astype(np.int32), steps[rows], step_sizes[rows].astype(np.float32))


MergeRule = Callable[[Floats, Sequence[RowUpdates], Floats], None]


def fit(
    strategy: DataParallel, runner: Runner, corpus: StoredCorpus, settings: Settings, run: Run
) -> Fitted:
    """Train a shard on each worker, merging their changes after every round."""
    length, workers = len(corpus.stream), len(runner.workers())
    stripe = int(np.clip(length // (workers * STRIPES_PER_SHARD), *STRIPE_SIZES))
    shards = min(workers, math.ceil(length / stripe))
    sharding = Sharding(strategy, corpus, settings, run.seed, stripe, shards)
    learner = sharding.learner(1)
    matrices = _matrices(learner, settings)
    weights = StoredWeights(runner, matrices, shards)

    def rounds(epoch: int) -> Iterator[StepResult]:
        for round in schedule(epoch):
            jobs = [partial(_train, sharding, round, weights.parts, n) for n in range(shards)]
            changes, works = zip(*runner.spread("training", jobs), strict=True)
            moments = [changed[shards] for changed in changes]
            merges = [
                partial(_merge, merge_changes, part, [changed[n] for changed in changes], moments)
                for n, part in enumerate(weights.parts)
            ]
            weights.advance(runner.spread("merging", merges), (changed[0] for changed in changes))
            yield from works

    size = length + math.ceil(length / stripe)
    losses = run_schedule(weights.epochs(rounds), learner, settings, run, size)
    inputs, outputs = map(np.ascontiguousarray, matrices)
    return Fitted(inputs, outputs, losses)


def schedule(epoch: int) -> list[Round]:
    """The rounds of one epoch."""
    cuts = [number / ROUNDS_PER_EPOCH for number in range(ROUNDS_PER_EPOCH + 1)]
    if epoch == 0:
        cuts[1:1] = [cuts[1] / 2**halvings for halvings in range(HALVINGS, 0, -1)]
    return [Round(epoch, start, stop) for start, stop in pairwise(cuts)]


class RoundBlocks(Blocks):
    """The blocks of one round, out of the epoch's."""

    def __init__(self, sharding: Sharding, shard: int, round: Round, task: Task) -> None:
        corpus = _shard(sharding, shard, task)
        seed = int(np.random.default_rng([sharding.seed, shard]).integers(1 << 62))
        size = Hogwild.block_size(corpus.length, task.threads)
        super().__init__(sharding.strategy.architecture, corpus, sharding.settings, seed, size)
        # The counts are the whole corpus's, but the length is one shard's.
        self.curvatures /= sharding.shards
        every = list(super().shuffled(round.epoch))
        self.own = every[int(round.start * len(every)) : int(round.stop * len(every))]

    def shuffled(self, epoch: int) -> Iterator[Block]:
        return iter(self.own)

    def visits(self, length: int) -> tuple[Floats, Floats]:
        """How often a block has each word as a token, and as a target, out of `length` entries."""
        tokens, noise = self.kept_tokens(length), self.corpus.counts**NOISE_POWER
        return tokens, tokens + self.settings.negatives * tokens.sum() * noise / noise.sum()


def _shard(sharding: Sharding, shard: int, task: Task) -> EncodedCorpus:
    """Copy a shard's stripes to this worker's disk, each ended like a line."""
    stream, stripe = sharding.corpus.stream, sharding.stripe

    def fill(folder: Path) -> None:
        np.save(folder / "counts.npy", get_vocabulary(sharding.corpus.vocabulary, task)[1])
        with (folder / "tokens.bin").open("wb") as file:
            for start in range(shard * stripe, len(stream), sharding.shards * stripe):
                file.write(stream.lines(task.store, start, min(start + stripe, len(stream))).data)
                file.write(np.array(LINE_END, TOKEN).tobytes())

    folder = task.cached(f"{sharding.corpus.vocabulary.name}-{shard}", fill)
    path, counts = folder / "tokens.bin", np.load(folder / "counts.npy")
    return EncodedCorpus(path, [], counts, np.array([0, path.stat().st_size // TOKEN.itemsize]))


def _matrices(learner: WordLearner, settings: Settings) -> list[Floats]:
    return [learner.inputs[:, : settings.dim], learner.outputs[:, : settings.dim]]


def _train(
    sharding: Sharding, round: Round, parts: list[Range], shard: int, task: Task
) -> tuple[Records, StepResult]:
    """Train one shard for a round. Store its changes to each part, and then its moments."""
    blocks, learner = RoundBlocks(sharding, shard, round, task), sharding.learner(task.threads)
    matrices, originals = _matrices(learner, sharding.settings), task.store.get(parts)
    for part, stored in enumerate(originals):
        for matrix, rows in zip(matrices, stored, strict=True):
            matrix[part :: len(parts)] = rows
    with ThreadPool(task.threads) as workers:
        work = task.train(Hogwild(learner, blocks, workers).epoch(round.epoch))
    visits, step_sizes = blocks.visits(len(sharding.corpus.stream)), _step_sizes(sharding, blocks)

    def changes(part: int) -> Record:
        own = slice(part, None, len(parts))
        return [
            array
            for old, new, count, step_size in zip(
                originals[part], matrices, visits, step_sizes, strict=True
            )
            for array in RowUpdates.between(old, new[own], step_size * count[own])
        ]

    moments = list(map(second_moments, matrices, visits, (_variance_kept(sharding), 1)))
    return task.store.put(chain(map(changes, range(len(parts))), [moments])), work


def _step_sizes(sharding: Sharding, blocks: RoundBlocks) -> tuple[float, float]:
    """The round's summed step size for an input and an output row that each block visits once."""
    targets = 1 + sharding.settings.negatives
    # The sigmoid's slope where one target in `targets` is true.
    slope = (1 - 1 / targets) / targets
    predictions = (
        1 if sharding.strategy.architecture.averages_context else 1 + sharding.settings.window
    )
    step_size = STEP_SAFETY_FACTOR * slope * predictions * sum(block.rate for block in blocks.own)
    return step_size * targets, step_size


def _variance_kept(sharding: Sharding) -> float:
    """The fraction of the input rows' variance that the output rows meet.

    CBOW's output rows meet the mean of a window's input rows.
    """
    reaches = np.arange(1, sharding.settings.window + 1)
    return (
        float(np.mean(1 / (2 * reaches))) if sharding.strategy.architecture.averages_context else 1
    )


def _merge(
    rule: MergeRule, part: Range, changes: list[Range], moments: list[Range], task: Task
) -> Range:
    """Apply every shard's changes to one part of the weights, and store the new part."""
    (inputs, outputs), *records = task.store.get([part, *changes])
    size = len(RowUpdates._fields)
    # Weights that have diverged are reported with the round's loss.
    with np.errstate(all="ignore"):
        mean = np.mean(task.store.get(moments), axis=0)
        of_inputs, of_outputs = np.nan_to_num(mean, posinf=0, neginf=0)
        rule(inputs, [RowUpdates(*record[:size]) for record in records], of_outputs)
        rule(outputs, [RowUpdates(*record[size:]) for record in records], of_inputs)
    return task.store.put_one(inputs, outputs)


def second_moments(matrix: Floats, visits: Floats, spread: float) -> Floats:
    """Second moments of rows, weighted by visits. A mean keeps `spread` of the variance."""
    ends = np.cumsum(visits)
    rows = matrix[ends.searchsorted((np.arange(SAMPLED_ROWS) + 0.5) / SAMPLED_ROWS * ends[-1])]
    mean = rows.mean(axis=0)
    return spread * (rows.T @ rows) / SAMPLED_ROWS + (1 - spread) * np.outer(mean, mean)


def merge_changes(matrix: Floats, changes: Sequence[RowUpdates], moments: Floats) -> None:
    """Add the shards' changes to `matrix`, scaled to what one machine would have done.

    In a round a shard goes a fraction 1 - exp(-p) of the way to the row's optimum, where p grows
    with the word's visits and with the loss's curvature. One machine, taking n shards' text in
    turn, would go 1 - exp(-np). So the sum of the steps is scaled by the ratio: 1 for a rare word,
    which averaging would starve, and 1 / n for a common one, which summing would overshoot.

    The curvature is not the same in every direction. For an input row it follows the second moments
    of the output rows that it meets, and the other way round, so each of their axes has its own p.

    `moments` are those of the other matrix.
    """
    total, step_sizes, shards = (
        np.zeros_like(matrix),
        np.zeros(len(matrix), np.float32),
        len(changes),
    )
    for change in changes:
        step_sizes[change.rows] = change.step_sizes
        for chunk in _chunks(len(change.rows)):
            total[change.rows[chunk]] += change.steps[chunk]
    curvatures, axes = np.linalg.eigh(moments)
    for chunk in _chunks(len(matrix)):
        p = np.maximum(np.outer(step_sizes[chunk], curvatures), MIN_RELATIVE_STEP)
        scales = np.expm1(-shards * p) / (shards * np.expm1(-p))
        matrix[chunk] += (total[chunk] @ axes * scales) @ axes.T


def _chunks(rows: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE)]
