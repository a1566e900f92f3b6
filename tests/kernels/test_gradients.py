"""A step of each kernel against torch's gradient of the negative-sampling loss."""

from functools import partial

import numpy as np
import pytest
import torch

from nearword_trainer.kernels.logistic import MAX_REPEATS
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.scratch import SOURCES, StepShape, make_scratch
from nearword_trainer.kernels.word2vec import cbow_kernel, skipgram_kernel
from support.gradients import assert_close, context_of, make_windows, pair_loss

WORDS, RATE, NEGATIVES_PER_PAIR = 60, 0.05, 3
# The words, the spans of their windows, and the negatives.
STEPS = {
    "one pair, one negative": ([0, 1], [(0, 0, 2)], [2]),
    "one window": ([1, 2, 3, 0, 4, 5, 6], [(0, 3, 7)], [7, 8, 9, 10, 11]),
    "a run": ([*range(7)], [(0, centre, 7) for centre in range(1, 6)], [*range(10, 34)]),
    "windows of all sizes": (
        [*range(14)],
        [(0, 4, 9), (4, 5, 7), (1, 6, 12), (5, 7, 10), (3, 8, 14)],
        [20, 21, 22, 23],
    ),
    "two lines": ([1, 2, -1, 3, 4], [(0, 0, 2), (0, 1, 2), (3, 3, 5), (3, 4, 5)], [7, 8]),
    "negatives that are true words": ([1, 0, 2], [(0, 0, 2), (0, 1, 3)], [3, 0, 4, 0, 2]),
    "repeated words": (
        [1, 4, 0, 5, 1, 2, 6],
        [(0, centre, 7) for centre in range(5)],
        [3, 3, 1, 2, 3],
    ),
    "many negatives": ([1, 2, 0, 3], [(0, 2, 4)], [*range(4, 45), 0, 5]),
}
# 7 dimensions end in a single register, and 300 take several tiles, a shorter one and padding.
DIMS = [16, 100, *(pytest.param(dim, marks=pytest.mark.slow) for dim in (7, 300))]


def random_weights(dim, scale=1.0):
    weights = np.random.default_rng(0).normal(size=(2, WORDS, dim)) * scale / dim**0.25
    return weights.astype(np.float32)


def run_kernel(kernel_for, weights, words, spans, pool, shape, rate=RATE):
    dim = weights.shape[2]
    width, tile = tiling(dim)
    inputs, outputs = aligned_zeros(WORDS, width), aligned_zeros(WORDS, width)
    inputs[:, :dim], outputs[:, :dim] = weights
    windows = make_windows(words, spans, [*pool, *[0] * shape.fresh])
    scratch, scales = (
        make_scratch(width, shape, NEGATIVES_PER_PAIR),
        np.ones(len(words), np.float32),
    )
    loss, count = kernel_for(width, tile)(inputs, outputs, windows, scales, rate, scratch)
    assert not inputs[:, dim:].any() and not outputs[:, dim:].any()
    return np.stack([inputs[:, :dim], outputs[:, :dim]]), loss, count


def autograd(kernel_for, weights, words, spans, negatives):
    """The gradient, the loss and the number of predictions."""
    tensor = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    pairs = []
    for span in spans:
        centre, context = words[span[1]], context_of(words, span)
        if kernel_for is cbow_kernel:
            mean = tensor[0, context].mean(0)
            # word2vec's step size: each word of the context moves as far as the mean should.
            mean.register_hook(partial(torch.mul, other=len(context)))
            pairs.append((mean, centre))
        else:
            pairs += [(tensor[0, centre], word) for word in context]
    weight = NEGATIVES_PER_PAIR / len(negatives)
    loss = sum(pair_loss(vector, tensor[1], word, negatives, weight) for vector, word in pairs)
    loss.backward()
    return tensor.grad.numpy(), loss.item(), len(pairs)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("scale", [0.01, 1, 5], ids=["near zero", "usual", "saturated"])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("kernel_for", [skipgram_kernel, cbow_kernel])
def test_a_step_is_the_gradient(kernel_for, step, scale, dim):
    weights, shape = random_weights(dim, scale), StepShape(14, len(STEPS[step][2]), 1)
    gradient, expected_loss, predictions = autograd(kernel_for, weights, *STEPS[step])

    stepped, loss, count = run_kernel(kernel_for, weights, *STEPS[step], shape)

    assert_close((weights - stepped) / RATE, gradient, atol=3e-4 * scale, scale=scale)
    assert_close(loss, expected_loss, atol=1e-4, scale=scale)
    assert count == predictions


def test_a_wide_skipgram_window_is_a_series_of_steps_through_the_negatives():
    words, pool, weights = [*range(24)], [*range(30, 37)], random_weights(16)
    expected = weights.astype(np.float64)
    for step in range(3):
        part = [12, *(word for word in words[8 * step :][:8] if word != 12)]
        spans, negatives = [(0, 0, len(part))], pool[2 * step :][:3]
        expected -= RATE * autograd(skipgram_kernel, expected, part, spans, negatives)[0]

    shape = StepShape(positives=10, negatives=3, fresh=2)
    stepped, _, pairs = run_kernel(skipgram_kernel, weights, words, [(0, 12, 24)], pool, shape)

    assert_close(stepped - weights, expected - weights, rtol=0, atol=1e-5)
    assert pairs == 23


@pytest.mark.parametrize("kernel_for", [skipgram_kernel, cbow_kernel])
def test_small_steps_over_many_windows_add_up_to_the_gradient(kernel_for):
    words, weights, rate = [*range(30)], random_weights(16), 1e-4
    spans = [(max(0, at - 1 - at % 4), at, min(30, at + 2 + at % 7)) for at in range(23)]
    gradient, _, predictions = autograd(kernel_for, weights, words, spans, [40, 41])

    shape = StepShape(positives=6, negatives=2, fresh=2)
    stepped, _, count = run_kernel(kernel_for, weights, words, spans, [40, 41] * 50, shape, rate)

    assert np.abs((weights - stepped) / rate - gradient).max() < 0.01 * np.abs(gradient).max()
    assert count == predictions


def test_a_step_on_one_word_repeated_is_shortened():
    step = [3] * SOURCES, [(0, centre, SOURCES) for centre in range(SOURCES)], [7, 8]
    weights = random_weights(16)
    gradient, *_ = autograd(skipgram_kernel, weights, *step)

    stepped, *_ = run_kernel(skipgram_kernel, weights, *step, StepShape(SOURCES, 2, 1))

    rate = RATE * (MAX_REPEATS / SOURCES) ** 2
    assert_close((weights - stepped) / rate, gradient, rtol=1e-3, atol=1e-3)
