"""The negative-sampling loss in torch, and windows written out by hand."""

import numpy as np
from torch.nn.functional import logsigmoid

from nearword_trainer.kernels import bfloat16
from nearword_trainer.kernels.logistic import arithmetic
from nearword_trainer.kernels.sampling import Windows


def assert_close(found, expected, rtol=1e-4, atol=0.0, scale=1):
    """bfloat16 has 8 bits, and a score's error grows with the `scale` of the weights."""
    if arithmetic is bfloat16:
        atol += 2**-6 * max(1, scale) * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=rtol, atol=atol)


def make_windows(words, spans, pool):
    targets = [max(word, 0) for word in words] + list(pool)
    return Windows(*(np.array(array, np.int32) for array in (words, spans, targets)))


def context_of(words, span):
    start, centre, stop = span
    return [*words[start:centre], *words[centre + 1 : stop]]


def pair_loss(vector, outputs, true_word, negatives, weight):
    """One pair's loss, in which each negative counts `weight` times."""
    noise = [word for word in negatives if word != true_word]
    false = logsigmoid(-outputs[noise] @ vector).sum()
    return -logsigmoid(outputs[true_word] @ vector) - weight * false
