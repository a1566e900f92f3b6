"""The negative-sampling loss in torch, and windows written out by hand."""

import numpy as np
from torch.nn.functional import logsigmoid

from nearword_trainer.kernels.sampling import Windows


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
