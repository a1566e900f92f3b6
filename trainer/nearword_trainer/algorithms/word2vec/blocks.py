"""An epoch as small blocks of the token stream in random order, each with its own draws."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.algorithms.architectures import Architecture
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.kernels.sampling import (
    NOISE_POWER,
    Windows,
    draw_negatives,
    expected_kept,
    keep_thresholds,
    noise_table,
    noise_weights,
    place_windows,
    subsample,
)
from nearword_trainer.kernels.scratch import SOURCES
from nearword_trainer.runtime.settings import Settings

# Multiply-adds in a block's scores: about a tenth of a second, so that Ctrl-C is prompt.
MAX_WORK = 400_000_000
PAIR_OVERHEAD = 32
# Entries read beyond each end of a block for each word of reach, as subsampling drops many.
MARGIN = 32
MIN_RATE_FRACTION = 1e-4
# With many negatives from very few words, one step holds the same word many times. Past this many
# repeats the rate is lowered in proportion, or the step would overshoot.
MAX_REPEATS = 5
# The curvature that one visit adds to a row. Found by trial: much less and the loss swings.
CURVATURE = 0.04


class Block(NamedTuple):
    """A unit of training: the windows centred from `start` to `stop`, with a rate and seeds.

    `epoch_key` seeds subsampling, and is shared by the epoch's blocks.
    """

    start: int
    stop: int
    rate: float
    epoch_key: int
    window_key: int
    noise_key: int


class Blocks:
    """Cuts each epoch into blocks, and draws each block's windows and negatives.

    The keywords are gensim's `min_alpha` and `ns_exponent`.
    """

    def __init__(
        self,
        architecture: Architecture,
        corpus: EncodedCorpus,
        settings: Settings,
        seed: int,
        size: int,
        *,
        final_rate: float | None = None,
        noise_power: float = NOISE_POWER,
    ) -> None:
        self.final_rate = final_rate
        self.reach = architecture.reach
        self.draws_per_window = architecture.draws_per_window(settings)
        self.shape = architecture.step_shape(settings)
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.thresholds = keep_thresholds(corpus.counts, settings.subsample)
        self.noise = noise_table(corpus.counts, noise_power)
        self.margin = MARGIN * settings.window
        work = (settings.dim + PAIR_OVERHEAD) * (settings.window + 1) * (settings.negatives + 1)
        self.size = max(1, min(size, MAX_WORK // work))
        weights = noise_weights(corpus.counts, noise_power)
        repeats = settings.negatives * weights / weights.sum()
        self.first_rate = settings.learning_rate * min(1, MAX_REPEATS / float(repeats.max()))
        self.curvatures = self._curvatures(repeats)

    def shuffled(self, epoch: int) -> Iterator[Block]:
        """The epoch's blocks, in random order.

        The learning rate falls in a straight line over all the epochs' blocks.
        """
        random = np.random.default_rng([self.seed, epoch])
        starts = random.permutation(np.arange(0, self.corpus.length, self.size))
        epoch_key = int(random.integers(1 << 62))
        keys = random.integers(1 << 62, size=(len(starts), 2))
        for n, start in enumerate(map(int, starts)):
            rate = self._rate((epoch + n / len(starts)) / self.settings.epochs)
            stop = min(start + self.size, self.corpus.length)
            yield Block(start, stop, rate, epoch_key, *keys[n].tolist())

    def windows(self, block: Block, max_draws: int = 1 << 62) -> Windows:
        """Subsample the block, and draw its windows and negatives.

        After `max_draws` fresh negatives, the block goes through the same ones again.
        """
        words, first, last = self._kept_words(block)
        window, shape = self.settings.window, self.shape
        spans = place_windows(
            words, first, last, window, block.window_key, self.reach.value, SOURCES
        )
        draws = min(int(len(spans) * self.draws_per_window), max_draws)
        pool = np.empty(draws + shape.negatives + shape.fresh, np.int32)
        draw_negatives(pool, self.noise, block.noise_key)
        targets = np.concatenate([words, pool])
        # A line end among a step's true words weighs nothing, but must name a row.
        line_ends = np.flatnonzero(words == LINE_END)
        targets[line_ends] = pool[line_ends % len(pool)]
        return Windows(words, spans, targets)

    def kept_tokens(self, length: int) -> Floats:
        """Each word's expected tokens in one subsampled block of a stream of `length` entries."""
        return expected_kept(self.corpus.counts, self.settings.subsample) * (self.size / length)

    def _rate(self, done: float) -> float:
        """The learning rate after the fraction `done` of the run."""
        if self.final_rate is None:
            return self.first_rate * max(1 - done, MIN_RATE_FRACTION)
        return self.first_rate * (1 - done + done * self.final_rate / self.settings.learning_rate)

    def _curvatures(self, repeats: Floats) -> Floats:
        """The curvature of one block's loss at each row, which grows with the row's visits.

        Times the learning rate, it says roughly how far the block moves the row toward its optimum,
        where 1 is all the way.
        """
        kept = self.kept_tokens(self.corpus.length)
        visits = kept + repeats * kept.sum()
        return (visits * (self.settings.window + 1) * CURVATURE).astype(np.float32)

    def _kept_words(self, block: Block) -> tuple[Ints, int, int]:
        """What subsampling leaves of the block and its margins, and where the block lies in it."""
        start = max(0, block.start - self.margin)
        entries = self.corpus.read(start, min(block.stop + self.margin, self.corpus.length))
        first, last, count = subsample(
            entries, start, block.start, block.stop, self.thresholds, block.epoch_key
        )
        reach = self.settings.window
        skipped = max(0, first - reach)
        return entries[skipped : min(count, last + reach)], first - skipped, last - skipped
