"""Random draws that depend only on a key and a counter, never on which thread asks."""

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel

NOISE_POWER = 0.75
# Probabilities are held as integers out of CERTAIN, to compare with 32 random bits.
CERTAIN = 1 << 32
HALF = np.uint64(32)
LOW_HALF = np.uint64(CERTAIN - 1)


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


def keep_chances(counts: Ints, subsample: float) -> Ints:
    """A token is kept if 32 random bits are at most its word's entry. 0 keeps every token."""
    ratio = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    return _as_bits(np.sqrt(ratio) + ratio)


def noise_table(counts: Ints) -> Ints:
    """Walker's alias table for count ** 0.75. A row is (chance of the row's word, other word)."""
    weights = counts.astype(np.float64) ** NOISE_POWER
    weights *= len(weights) / weights.sum()
    table = np.empty((len(counts), 2), np.uint32)
    table[:, 1] = np.arange(len(counts))
    _pair_up(weights, np.flatnonzero(weights < 1), np.flatnonzero(weights >= 1), table)
    table[:, 0] = _as_bits(weights)
    return table


def _as_bits(chances: Floats) -> Ints:
    return np.minimum(chances * CERTAIN, CERTAIN - 1).astype(np.uint32)


@kernel
def _pair_up(weights: Floats, light: Ints, heavy: Ints, table: Array) -> None:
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
def draw_negatives(targets: Ints, noise: Ints, key: int, period: int) -> None:
    """Fill all but the first column. The draws start over after `period` of them."""
    counter = 0
    for n in range(len(targets)):
        for j in range(1, targets.shape[1]):
            bits = random_bits(key, counter)
            word = below(bits, len(noise))
            # Arithmetic, because a branch here would be mispredicted half of the time.
            other = (bits & LOW_HALF) >= noise[word, 0]
            targets[n, j] = word + other * (noise[word, 1] - word)
            counter = counter + 1 if counter + 1 < period else 0
