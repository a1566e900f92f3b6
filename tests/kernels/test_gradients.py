"""A step of each kernel against torch's gradient of the negative-sampling loss."""

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from nearword_trainer.kernels.logistic import MAX_SOURCES, make_scratch
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.word2vec import cbow_kernel, skipgram_kernel

WORDS, RATE = 40, 0.05
# The words before the centre, the centre, the words after it, and the negatives.
WINDOWS = {
    "plain": ([1, 2, 3], 0, [4, 5, 6], [7, 8, 9, 10, 11]),
    "one pair, one negative": ([], 0, [1], [2]),
    "odd context": ([1, 2, 3], 0, [], [7, 8, 9, 10, 11]),
    "full context": ([1, 2, 3, 4, 5], 0, [6, 7, 8, 9, 10], [11, 12, 13, 14, 15]),
    "negative is the true word": ([1], 0, [2], [3, 0, 4, 0, 5]),
    "repeated words": ([1, 1, 0], 0, [1, 2], [3, 3, 1, 2, 3]),
    "many negatives": ([1, 2], 0, [3], [*range(4, 24), 0, 5]),
}
# 110 dimensions take two tiles and some padding.
DIMS = [16, pytest.param(110, marks=pytest.mark.slow)]


def random_weights(dim, scale=1.0):
    weights = np.random.default_rng(0).normal(size=(2, WORDS, dim)) * scale / dim**0.25
    return weights.astype(np.float32)


def kernel_step(kernel_for, weights, before, centre, after, negatives):
    dim = weights.shape[2]
    width, tile = tiling(dim)
    inputs, outputs = aligned_zeros(WORDS, width), aligned_zeros(WORDS, width)
    inputs[:, :dim], outputs[:, :dim] = weights
    words = [*before, centre, *after]
    arrays = words, [[0, len(before), len(words)]], [[centre, *negatives]]
    windows = Windows(*(np.array(array, np.int32) for array in arrays))
    scratch = make_scratch(width, len(negatives))
    scales = np.ones(len(words), np.float32)
    loss, count = kernel_for(width, tile)(inputs, outputs, windows, scales, RATE, scratch)
    assert not inputs[:, dim:].any() and not outputs[:, dim:].any()
    return np.stack([inputs[:, :dim], outputs[:, :dim]]), loss, count


def autograd(weights, context, centre, negatives, *, mean):
    tensor = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    hidden = tensor[0, context].mean(0, keepdim=True) if mean else tensor[0, context]
    noise = [word for word in negatives if word != centre]
    loss = -logsigmoid(hidden @ tensor[1, centre]).sum()
    loss -= logsigmoid(-hidden @ tensor[1, noise].T).sum()
    loss.backward()
    return tensor.grad.numpy(), loss.item()


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("scale", [0.01, 1, 5], ids=["near zero", "usual", "saturated"])
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("kernel_for", [skipgram_kernel, cbow_kernel])
def test_a_step_is_the_gradient(kernel_for, window, scale, dim):
    before, centre, after, negatives = WINDOWS[window]
    context, mean = before + after, kernel_for is cbow_kernel
    weights = random_weights(dim, scale)
    gradient, expected_loss = autograd(weights, context, centre, negatives, mean=mean)
    if mean:
        # word2vec's step size: each word of the context moves as far as the mean should.
        gradient[0] *= len(context)

    stepped, loss, count = kernel_step(kernel_for, weights, *WINDOWS[window])

    np.testing.assert_allclose((weights - stepped) / RATE, gradient, rtol=1e-4, atol=1e-4 * scale)
    assert loss == pytest.approx(expected_loss, rel=1e-4, abs=1e-4)
    assert count == (1 if mean else len(context))


def test_a_wide_skipgram_window_is_a_series_of_steps():
    before, after, negatives = [*range(1, 13)], [*range(13, 26)], [30, 31, 32]
    context, weights = before + after, random_weights(16)
    expected = weights.astype(np.float64)
    for first in range(0, len(context), MAX_SOURCES):
        part = context[first : first + MAX_SOURCES]
        expected -= RATE * autograd(expected, part, 0, negatives, mean=False)[0]

    stepped, _, pairs = kernel_step(skipgram_kernel, weights, before, 0, after, negatives)

    np.testing.assert_allclose(stepped, expected, atol=1e-5)
    assert pairs == len(context)
