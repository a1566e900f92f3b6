"""What is done to trained vectors before they are published: adding contexts, and centring."""

from dataclasses import replace

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.subwords import PART as SUBWORDS
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.runtime.settings import Settings


def finish(fitted: Fitted, counts: Ints, settings: Settings) -> Fitted:
    """Apply `center` and `context_weight` to a fit's vectors, in place.

    Vectors share a large mean, which makes every cosine high (Mu and Viswanath 2018). A word's
    context vector adds the words that it occurs with to those that it could replace (Levy, Goldberg
    and Dagan 2015), and is a second estimate, with noise of its own.
    """
    vectors, context = fitted.vectors, fitted.context
    if settings.center:
        mean = _mean(vectors, counts)
        vectors -= mean
        if SUBWORDS in fitted.parts:
            ngrams = fitted.parts[SUBWORDS]["values"]
            assert isinstance(ngrams, np.ndarray)
            ngrams -= mean
    if settings.context_weight:
        assert context is not None
        if settings.center:
            context -= _mean(context, counts)
        context *= settings.context_weight
        vectors += context
        return replace(fitted, context=None)
    return fitted


def _mean(vectors: Floats, counts: Ints) -> Floats:
    """The mean over the words that occur: a resample lacks some."""
    return vectors.mean(axis=0, dtype=np.float64, where=(counts > 0)[:, None]).astype(np.float32)
