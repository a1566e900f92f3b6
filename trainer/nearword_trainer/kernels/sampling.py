"""word2vec's random draws: subsampling, window sizes and negatives.

Each depends only on a key and a counter, never on which thread asks.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints
from nearword_trainer.kernels.chunks import ENDS_LINE
from nearword_trainer.kernels.compiling import inlined, kernel

NOISE_POWER = 0.75
# Probabilities are held as integers out of PROBABILITY_ONE, to compare with 32 random bits.
PROBABILITY_ONE = 1 << 32
HALF = np.uint64(32)
LOW_HALF = np.uint64(PROBABILITY_ONE - 1)


@inlined
def random_bits(key: int, counter: int) -> np.uint64:
    """The output of SplitMix64 (Steele et al. 2014), `counter` steps from the state `key`."""
    bits = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, limit: int) -> int:
    """A uniform integer under `limit`, from the high half of the bits."""
    return np.int64((bits >> HALF) * np.uint64(limit) >> HALF)  # type: ignore[return-value]


def keep_thresholds(counts: Ints, subsample: float) -> Ints:
    """word2vec's subsampling formula, as a 32-bit threshold for each word.

    A token is kept if 32 random bits are at most its word's entry. 0 keeps every token.
    """
    ratio = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    return _as_bits(np.sqrt(ratio) + ratio)


def keep_probabilities(counts: Ints, subsample: float) -> Floats:
    """The probability that subsampling keeps a token of each word."""
    return keep_thresholds(counts, subsample) / PROBABILITY_ONE


def expected_kept(counts: Ints, subsample: float) -> Floats:
    """How many tokens of each word subsampling keeps in an epoch, on average."""
    return counts * keep_probabilities(counts, subsample)


def noise_weights(counts: Ints, power: float) -> Floats:
    """How often each word is drawn as a negative, in proportion. One that is absent never is."""
    return np.where(counts > 0, counts.clip(1).astype(np.float64) ** power, 0)


def noise_table(counts: Ints, power: float = NOISE_POWER) -> Ints:
    """Walker's alias table for count ** power. A row is (chance of the row's word, other word)."""
    weights = noise_weights(counts, power)
    weights *= len(weights) / weights.sum()
    table = np.empty((len(counts), 2), np.uint32)
    table[:, 1] = np.arange(len(counts))
    _fill_aliases(weights, np.flatnonzero(weights < 1), np.flatnonzero(weights >= 1), table)
    table[:, 0] = _as_bits(weights)
    return table


def _as_bits(probabilities: Floats) -> Ints:
    return np.minimum(probabilities * PROBABILITY_ONE, PROBABILITY_ONE - 1).astype(np.uint32)


@kernel
def _fill_aliases(weights: Floats, light: Ints, heavy: Ints, table: Array) -> None:
    """Top each light row up to 1 from a heavy one, which may become light and need the same."""
    giver = 0
    for taker in light:
        while giver < len(heavy):
            table[taker, 1] = heavy[giver]
            weights[heavy[giver]] -= 1 - weights[taker]
            if weights[heavy[giver]] >= 1 or giver == len(heavy) - 1:
                break
            taker = heavy[giver]
            giver += 1


@kernel
def draw_negatives(negatives: Ints, noise: Ints, key: int) -> None:
    """Fill `negatives` with draws from the alias table `noise`."""
    for n in range(len(negatives)):
        bits = random_bits(key, n)
        word = below(bits, len(noise))
        # Arithmetic, because a branch here would be mispredicted half of the time.
        other = (bits & LOW_HALF) >= noise[word, 0]
        negatives[n] = word + other * (noise[word, 1] - word)


class Windows(NamedTuple):
    """A block's training examples.

    Window `n` is `words[start:stop]` around `words[centre]`, where `spans[n]` holds the three.
    `words` are rows of the input matrix. `targets` are rows of the output matrix: the same words,
    and then a pool of negatives.
    """

    words: Ints
    spans: Ints
    targets: Ints


@kernel
def subsample(
    entries: Ints, position: int, start: int, stop: int, thresholds: Ints, key: int
) -> tuple[int, int, int]:
    """Subsample in place; count the tokens kept before `start`, before `stop` and in all.

    `entries[0]` is at `position` in the stream. A token's position decides its fate, so
    neighbouring blocks agree about the tokens that both read.
    """
    first = last = count = 0
    for at in range(position, position + len(entries)):
        entry = entries[at - position]
        sampled = (random_bits(key, at) & LOW_HALF) <= thresholds[max(entry, 0)]
        kept = sampled | (entry == ENDS_LINE)
        entries[count] = entry
        count += kept
        first += kept & (at < start)
        last += kept & (at < stop)
    return first, last, count


class Reach(IntEnum):
    """How far a word's window reaches, up to `window` words on each side.

    With RANDOM, as in word2vec, a word at distance d is in it with chance 1 - (d - 1) / window.
    SHARED gives the same chances, with windows that overlap more and so train faster: the text is
    cut into runs of `window` words, from a random start, and all the words of a run have one
    window, the run and a word on each side.
    """

    FULL, RANDOM, SHARED = range(3)


@kernel
def place_windows(
    words: Ints, first: int, last: int, window: int, key: int, reach: int, group: int
) -> Ints:
    """The spans of the windows of `words[first:last]`. A word alone on its line has none.

    Windows are trained `group` at a time. So that a group starts where a SHARED run does, a few
    windows with no context stand for what the first run lacks.
    """
    place = below(random_bits(key, -1), window) if reach == Reach.SHARED else 0
    lacking = place % group
    spans, count, line_start = np.empty((lacking + last - first, 3), np.int32), lacking, 0
    while line_start < last:
        line_stop = line_start
        while line_stop < len(words) and words[line_stop] != ENDS_LINE:
            line_stop += 1
        if line_stop - line_start > 1:
            for centre in range(max(first, line_start), min(last, line_stop)):
                before = after = window
                if reach == Reach.RANDOM:
                    before = after = 1 + below(random_bits(key, centre), window)
                elif reach == Reach.SHARED:
                    before, after = place + 1, window - place
                    place = place + 1 if after > 1 else 0
                spans[count, 0] = max(line_start, centre - before)
                spans[count, 1] = centre
                spans[count, 2] = min(line_stop, centre + after + 1)
                count += 1
        line_start = line_stop + 1
    if count == lacking:
        return spans[:0]
    centre = spans[lacking, 1]
    for n in range(lacking):
        spans[n, 0], spans[n, 1], spans[n, 2] = centre, centre, centre + 1
    return spans[:count]
