"""Naive Bayes over words and pairs of words (Wang and Manning 2012), as part of a linear model.

It learns from texts that are too long or too many for the networks, such as whole reviews.
"""

from collections.abc import Sequence

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.text_models.classifiers.encoding import EncodedTexts, TermEncoder
from nearword.text_models.classifiers.linear import LinearModel, ngram_keys
from nearword_trainer.classifier.dataset import UngradedText

# A term or n-gram that is rarer than this says too little to be worth storing.
MIN_COUNT = 4
MAX_NGRAMS = 300_000
SMOOTHING = 5


def document_frequencies(texts: EncodedTexts) -> tuple[Ints, Ints]:
    """The sorted keys of the texts' n-grams, and the number of texts that hold each."""
    rows, keys = ngram_keys(texts)
    # Packed into one number, n-grams and their texts need one sort.
    base = int(texts.term_ids.max()) + 1
    first, second = np.divmod(keys, 1 << 32)
    pairs = np.sort((first * base + second) * len(texts) + rows)
    grams, counts = np.unique(
        pairs[np.diff(pairs, prepend=-1) > 0] // len(texts), return_counts=True
    )
    first, second = np.divmod(grams, base)
    return first << 32 | second, counts


def log_count_ratios(encoder: TermEncoder, texts: Sequence[UngradedText]) -> tuple[Ints, Floats]:
    """The common n-grams' sorted keys, and how much likelier each is in a positive text."""
    sides = [
        document_frequencies(encoder.encode(t.terms for t in texts if (t.positive > 0.5) == side))
        for side in (False, True)
    ]
    grams = np.union1d(sides[0][0], sides[1][0])
    counts = np.stack([_spread(frequencies, keys, grams) for keys, frequencies in sides])
    totals = counts.sum(axis=0)
    commonest = np.argsort(-totals, kind="stable")[:MAX_NGRAMS]
    kept = np.sort(commonest[totals[commonest] >= MIN_COUNT])
    smoothed = counts[:, kept] + SMOOTHING
    negative, positive = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return grams[kept], positive - negative


def over_shared_features(
    linear: LinearModel, grams: Ints, ratios: Floats, grades: Floats
) -> tuple[LinearModel, LinearModel]:
    """The linear model and naive Bayes over the same n-grams, so that their weights can be added.

    `grades` holds each label's place from negative to positive.
    """
    shared = np.union1d(linear.grams, grams)
    idf = _spread(linear.idf, linear.grams, shared)
    idf[idf == 0] = linear.idf.max()
    widened = linear._replace(
        grams=shared, idf=idf, gram_weights=_spread(linear.gram_weights, linear.grams, shared)
    )
    weights = np.outer(_spread(ratios, grams, shared), grades)
    return widened, LinearModel(
        shared, idf, weights.astype(np.float32), 0 * linear.vector_weights, 0 * linear.bias
    )


def weighted_sum(models: Sequence[LinearModel], mix: Floats) -> LinearModel:
    """One model whose logits are the mix of those of `models`, which share their features."""
    grams, idf, *weights = zip(*models, strict=True)
    sums = (np.tensordot(mix, each, 1).astype(np.float32) for each in weights)
    return LinearModel(grams[0], idf[0], *sums)


def _spread(values: Floats | Ints, keys: Ints, among: Ints) -> Floats:
    """The values at their keys' places `among` more keys, and zero elsewhere."""
    spread = np.zeros((len(among), *values.shape[1:]), np.float32)
    spread[np.searchsorted(among, keys)] = values
    return spread
