"""The settings that suit a corpus, for each algorithm that has a choice to make.

docs/algorithms.md explains the rules, and says on which data they were chosen.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nearword.runtime.arrays import Array

# From about this size on, the textbook's epochs and window are enough.
LARGE = 15_000_000
MIN_EPOCHS, MAX_EPOCHS = 5, 20
# At this size, a word's context vector weighs as much as its own.
EQUAL_CONTEXTS = 1_800_000
# Below this many words, the mean is much of each vector, and centring would invent opposites.
MIN_TO_CENTER = 10
# From this size on, PPMI's vectors add too little for the time and memory that they take.
PPMI_LIMIT = 5_000_000
# With fewer words than this for each dimension, a factorization has little noise to remove.
WORDS_PER_DIMENSION = 10
USUAL_DIM = 100
# An average word has little more to learn once it has been seen this many times.
ENOUGH_VISITS = 2000
# By tokens. Around a million PPMI does much of the work, and past that the epochs must make up.
SKIPGRAM_EPOCHS = {10_000: 10, 250_000: 7, 1_000_000: 6, 4_000_000: 11, LARGE: 7}
# From this size on, an epoch with one negative less learns as much in less time.
FEWER_NEGATIVES_FROM, FEWER_NEGATIVES = 2_000_000, 4
SKIPGRAM_RATE = {1_000_000: 0.11, 4_000_000: 0.07}


@dataclass(frozen=True)
class CorpusSize:
    """What settings are chosen by: the tokens that are kept, and the distinct words among them."""

    tokens: int
    words: int

    @classmethod
    def of(cls, counts: Array) -> "CorpusSize":
        return cls(max(1, int(counts.sum())), max(1, len(counts)))

    def scaled(self, when_large: int, most: int, power: float) -> int:
        """A number that grows from `when_large` to `most` as the corpus shrinks, by a power law."""
        return round(np.clip(when_large * (LARGE / self.tokens) ** power, when_large, most))

    def between(self, by_tokens: Mapping[int, float]) -> float:
        """A value interpolated between those for some sizes, on a logarithmic scale."""
        return float(np.interp(np.log(self.tokens), np.log([*by_tokens]), [*by_tokens.values()]))

    def epochs(self, when_large: int, power: float) -> int:
        """More passes over less text, unless its few words are each seen often as it is."""
        enough = round(ENOUGH_VISITS * self.words / self.tokens)
        wanted = round(when_large * (LARGE / self.tokens) ** power)
        return max(MIN_EPOCHS, min(wanted, enough, MAX_EPOCHS))


def skipgram(size: CorpusSize, given: Mapping[str, float]) -> dict[str, float]:
    """On little text, a few epochs at a high rate learn as much as many at a low one.

    The rate falls with more epochs, more text and more uses of each word, or it would overfit.
    """
    # A rate that is not ours to raise needs more epochs.
    most = size.epochs(7, 0.5)
    usual = most if "learning_rate" in given else min(most, round(size.between(SKIPGRAM_EPOCHS)))
    epochs = given.get("epochs", usual)
    rate = min(
        np.interp(epochs, [6, 8, 12, 20, 50], [0.11, 0.09, 0.065, 0.055, 0.025]),
        size.between(SKIPGRAM_RATE),
        np.interp(size.tokens / size.words, [100, 400], [0.11, 0.07]),
    )
    negatives = {"negatives": FEWER_NEGATIVES} if size.tokens >= FEWER_NEGATIVES_FROM else {}
    return _word2vec(size) | {
        **negatives,
        "epochs": epochs,
        "learning_rate": _rounded(rate),
        "ppmi_weight": _ppmi_weight(size, given),
    }


def cbow(size: CorpusSize, given: Mapping[str, float]) -> dict[str, float]:
    """Skip-gram's rules, at CBOW's own rate."""
    return at_usual_rate(size, given) | {"ppmi_weight": _ppmi_weight(size, given)}


def at_usual_rate(size: CorpusSize, given: Mapping[str, float]) -> dict[str, float]:
    """For CBOW and subword, whose textbook rate is already twice skip-gram's."""
    return _word2vec(size) | {"epochs": size.epochs(5, 0.7)}


def glove(size: CorpusSize, given: Mapping[str, float]) -> dict[str, float]:
    """A wide, flat window, and about as many pairs that never occur as pairs that do."""
    window = given.get("window", size.scaled(10, 30, 0.4))
    # Distinct pairs grow more slowly than the text.
    pairs_per_token = window / 5 * min(1, (4_000_000 / size.tokens) ** 0.25)
    return {
        "window": window,
        "distance_power": 0.5,
        "unseen_pairs": _rounded(pairs_per_token),
        # A word takes a step for each word that it meets, so few words need more epochs.
        "epochs": round(np.clip(8 * (15_000 / size.words) ** 0.5, 8, 30)),
        "context_weight": 0.0,
    }


def _word2vec(size: CorpusSize) -> dict[str, float]:
    return {
        "window": size.scaled(5, 10, 0.5),
        # Never below the average word's frequency, or a small vocabulary would lose most tokens.
        "subsample": _rounded(max(1e-4, 1 / size.words)),
        # On much text, contexts cost analogies more than they give to similarities.
        "context_weight": round(min(1.5, (EQUAL_CONTEXTS / size.tokens) ** 0.85), 2),
        "center": size.words >= MIN_TO_CENTER,
    }


def _ppmi_weight(size: CorpusSize, given: Mapping[str, float]) -> float:
    too_few = size.words < WORDS_PER_DIMENSION * given.get("dim", USUAL_DIM)
    # Uncentred, the two means would take the main axes.
    if too_few or size.tokens >= PPMI_LIMIT or not given.get("center", True):
        return 0.0
    return round(min(1.0, (700_000 / size.tokens) ** 0.3), 2)


def _rounded(value: float) -> float:
    """Two significant digits, so that what is printed can be typed."""
    return float(f"{value:.2g}")
