"""Telling the function words of any language from their use: they are common, and everywhere.

A word with a subject of its own, however common, comes in bursts (Church and Gale 1995).
"""

import numpy as np

from nearword.runtime.arrays import Floats, Ints, Mask
from nearword_trainer.corpus.encoded import EncodedCorpus

# The least share of the tokens that a function word has, and that a connector has.
MIN_SHARE, MIN_CONNECTOR_SHARE = 0.001, 0.005
# The evenness that a function word needs at each of those shares: the commoner, the less.
MIN_EVENNESS = 0.92, 0.8
# In a small vocabulary every word has a large share, so it must also be well above the average.
MIN_TIMES_AVERAGE = 3
PASSAGE = 100
BLOCK = PASSAGE << 14


def function_words(corpus: EncodedCorpus) -> tuple[Mask, Mask]:
    """Which words are function words, and which are connectors: the commonest, such as "of"."""
    shares = corpus.counts / corpus.tokens
    common = np.flatnonzero(shares >= max(MIN_SHARE, MIN_TIMES_AVERAGE * shares.mean()))
    evenness = np.zeros(len(shares))
    evenness[common] = _evenness(corpus, common)
    needed = np.interp(shares, [MIN_SHARE, MIN_CONNECTOR_SHARE], MIN_EVENNESS)
    return evenness >= needed, (evenness >= needed) & (shares >= MIN_CONNECTOR_SHARE)


def _evenness(corpus: EncodedCorpus, words: Ints) -> Floats:
    """How many passages hold each word, as a share of those that would if it fell at random."""
    # LINE_END finds the spare last entry. It and all other words share the spare last column.
    columns = np.full(len(corpus.words) + 1, len(words))
    columns[words] = np.arange(len(words))
    passages = np.zeros(len(words) + 1, np.int64)
    for start in range(0, corpus.length, BLOCK):
        entries = corpus.read(start, min(start + BLOCK, corpus.length))
        holds = np.zeros((len(entries) // PASSAGE + 1, len(passages)), bool)
        holds[np.arange(len(entries)) // PASSAGE, columns[entries]] = True
        passages += holds.sum(axis=0)
    by_chance = 1 - (1 - corpus.counts[words] / corpus.length) ** PASSAGE
    return passages[:-1] / (by_chance * corpus.length / PASSAGE)
