"""The corpus on the device, and SGNS's random draws from it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nearword_trainer.backends.torch.batches import batch_size
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.kernels.sampling import CERTAIN, keep_chances, noise_table
from nearword_trainer.runtime.settings import Settings

# Neighbouring words that share their negatives, and how many they share.
SEGMENT, RIVALS = 16, 16
# The stream is shuffled in blocks, and subsampled a chunk of them at a time.
BLOCK, BLOCKS_A_CHUNK = 1 << 13, 1 << 10


class Batch(NamedTuple):
    """Each segment's `words` predict its `targets`: the same words with margins, then its rivals.

    `pairs` and `noise` are [segment, word, target]: how often each counts as a true example, and
    as a false one.
    """

    words: Tensor
    targets: Tensor
    pairs: Tensor
    noise: Tensor


class Sampler:
    def __init__(self, corpus: EncodedCorpus, settings: Settings, device: torch.device) -> None:
        self._device, self._length = device, corpus.length
        self._window, self._negatives = settings.window, settings.negatives
        self._stream = torch.empty(corpus.length, dtype=torch.int32, device=device)
        for start in range(0, corpus.length, BLOCK * BLOCKS_A_CHUNK):
            stop = min(start + BLOCK * BLOCKS_A_CHUNK, corpus.length)
            self._stream[start:stop] = torch.from_numpy(corpus.read(start, stop))
        chances = keep_chances(corpus.counts, settings.subsample) / CERTAIN
        own_chances, others = noise_table(corpus.counts).T
        self._keep, self._own_chances = (
            torch.tensor(shares, dtype=torch.float32, device=device)
            for shares in (chances, own_chances / CERTAIN)
        )
        self._others = torch.tensor(others.astype(np.int64), device=device)
        self._span = SEGMENT + 2 * settings.window
        width = (self._span + RIVALS) * max(settings.dim, SEGMENT) // SEGMENT
        self._segments_a_batch = batch_size(int(corpus.counts @ chances), width) // SEGMENT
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
        for chunk in blocks.tensor_split(math.ceil(len(blocks) / BLOCKS_A_CHUNK)):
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
        lucky = torch.rand(len(entries), device=self._device) < self._keep[entries]
        kept = lucky & (entries != LINE_END)
        words, lines = entries[kept], breaks.cumsum(0)[kept]
        # The padding is on line -1, and pairs with nothing.
        ends = self._window, self._window + SEGMENT - len(words) % SEGMENT
        words = torch.nn.functional.pad(words, ends).unfold(0, self._span, SEGMENT)
        lines = torch.nn.functional.pad(lines, ends, value=-1).unfold(0, self._span, SEGMENT)
        return len(entries), words, lines

    def batch(self, contexts: Tensor, lines: Tensor) -> Batch:
        words, own_lines = contexts[:, self._centres], lines[:, self._centres, None]
        reach = torch.randint(1, self._window + 1, own_lines.shape, device=self._device)
        pairs = (self._distances <= reach * (own_lines >= 0)) & (lines[:, None] == own_lines)
        pairs = pairs.float()
        rivals = self._draw_negatives((len(words), RIVALS))
        # Each pair spreads its negatives over the rivals, but for any that is its own true word.
        noise = pairs @ (contexts[:, :, None] != rivals[:, None]).float()
        targets = torch.cat([contexts, rivals], dim=1)
        return Batch(words, targets, pairs, noise * (self._negatives / RIVALS))

    def _draw_negatives(self, shape: tuple[int, int]) -> Tensor:
        words = torch.randint(len(self._others), shape, device=self._device)
        own = torch.rand(shape, device=self._device) < self._own_chances[words]
        return words.where(own, self._others[words])
