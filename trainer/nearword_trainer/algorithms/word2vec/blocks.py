"""An epoch as small blocks of the token stream in random order, each with its own draws."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearword.arrays import Ints
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.sampling import draw_negatives, keep_chances, noise_table
from nearword_trainer.kernels.windows import Windows, place_windows, subsample
from nearword_trainer.settings import Settings

# Enough blocks to mix a corpus that is sorted by topic, none so small that Python's share shows.
BLOCKS_WANTED = 1024
SMALLEST_BLOCK = 256
# Multiply-adds in a block's scores: a few hundredths of a second, so that Ctrl-C is prompt.
MOST_WORK = 200_000_000
# Entries read beyond each end of a block for each word of reach, as subsampling drops many.
MARGIN = 32
LAST_RATE = 1e-4


class Block(NamedTuple):
    """The windows centred from `start` to `stop`. `epoch_key` is shared by the epoch's blocks."""

    start: int
    stop: int
    rate: float
    epoch_key: int
    window_key: int
    noise_key: int


class Blocks:
    def __init__(self, corpus: EncodedCorpus, settings: Settings, seed: int, largest: int) -> None:
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.chances = keep_chances(corpus.counts, settings.subsample)
        self.noise = noise_table(corpus.counts)
        self.margin = MARGIN * settings.window
        work = settings.dim * (settings.window + 1) * (settings.negatives + 1)
        wanted = max(SMALLEST_BLOCK, corpus.length // BLOCKS_WANTED)
        self.size = max(1, min(wanted, largest, MOST_WORK // work))

    def shuffled(self, epoch: int) -> Iterator[Block]:
        """The learning rate falls in a straight line over all the epochs' blocks."""
        random = np.random.default_rng([self.seed, epoch])
        starts = random.permutation(np.arange(0, self.corpus.length, self.size))
        epoch_key = int(random.integers(1 << 62))
        keys = random.integers(1 << 62, size=(len(starts), 2))
        for n, start in enumerate(map(int, starts)):
            done = (epoch + n / len(starts)) / self.settings.epochs
            rate = self.settings.learning_rate * max(1 - done, LAST_RATE)
            stop = min(start + self.size, self.corpus.length)
            yield Block(start, stop, rate, epoch_key, *keys[n].tolist())

    def windows(self, block: Block, most_draws: int = 1 << 62) -> Windows:
        """After `most_draws` fresh negatives, the block goes through the same ones again."""
        words, first, last = self._kept_words(block)
        spans = np.empty((last - first, 3), np.int32)
        targets = np.empty((last - first, 1 + self.settings.negatives), np.int32)
        room = Windows(words, spans, targets)
        count = place_windows(room, first, last, self.settings.window, block.window_key)
        draw_negatives(targets[:count], self.noise, block.noise_key, most_draws)
        return Windows(words, spans[:count], targets[:count])

    def _kept_words(self, block: Block) -> tuple[Ints, int, int]:
        """What subsampling leaves of the block and its margins, and where the block lies in it."""
        start = max(0, block.start - self.margin)
        entries = self.corpus.read(start, min(block.stop + self.margin, self.corpus.length))
        first, last, count = subsample(
            entries, start, block.start, block.stop, self.chances, block.epoch_key
        )
        reach = self.settings.window
        skipped = max(0, first - reach)
        return entries[skipped : min(count, last + reach)], first - skipped, last - skipped
