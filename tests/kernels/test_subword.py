"""The subword kernel against torch's gradient of the loss over the bags' means."""

import numpy as np
import pytest
import torch

from nearword.text.ngrams import Bags
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.sampling import Reach, place_windows
from nearword_trainer.kernels.scratch import SOURCES, StepShape, make_scratch
from nearword_trainer.kernels.subword import bags_of, subword_kernel
from support.gradients import assert_close, context_of, make_windows, pair_loss

NEGATIVES = [5, 1, 0, 6, 6]
ROWS = 60
SHARES = np.where(np.arange(ROWS) % 4 == 3, 0.5, 1).astype(np.float32)


def run_kernel(weights, bags, words, spans, rate):
    dim = weights.shape[2]
    width, tile = tiling(dim)
    inputs, outputs = aligned_zeros(ROWS, width), aligned_zeros(ROWS, width)
    inputs[:, :dim], outputs[:, :dim] = weights
    flat = Bags.of_sizes(list(map(len, bags)), np.concatenate(bags).astype(np.int32))
    windows, count = make_windows(words, spans, NEGATIVES * 2), len(NEGATIVES)
    scratch = make_scratch(width, StepShape(12, count, count), count)
    placed, train = bags_of(windows.words, flat), subword_kernel(width, tile)
    loss, _ = train(inputs, outputs, windows, placed, SHARES[placed.members], rate, scratch)
    return np.stack([inputs[:, :dim], outputs[:, :dim]]), loss


def autograd(weights, bags, words, spans):
    tensor = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    means = torch.stack([tensor[0, bag].mean(0) for bag in bags])
    # fastText's step size: each row moves as far as the mean should.
    means.register_hook(lambda gradient: gradient * torch.tensor([[len(bag)] for bag in bags]))
    loss = sum(
        pair_loss(means[words[span[1]]], tensor[1], word, NEGATIVES, 1)
        for span in spans
        for word in context_of(words, span)
    )
    loss.backward()
    tensor.grad[0] *= torch.tensor(SHARES)[:, None]
    return tensor.grad.numpy(), loss.item()


@pytest.mark.parametrize("dim", [16, pytest.param(450, marks=pytest.mark.slow)])
def test_a_step_is_the_gradient(dim):
    weights = (np.random.default_rng(0).normal(size=(2, ROWS, dim)) / dim**0.25).astype("f4")
    # Rows shared between words, a row twice in a bag, a bag of one, and a repeated word.
    bags = [[0, 10, 11], [1, 10, 12, 12, 13], [2], [3, 11, 13, 14]]
    step = [1, 2, 0, 3, 1, 7], [(0, centre, 6) for centre in range(5)]
    bags += [[row] for row in range(4, 8)]
    gradient, expected_loss = autograd(weights, bags, *step)

    stepped, loss = run_kernel(weights, bags, *step, 0.05)

    assert_close((weights - stepped) / 0.05, gradient, atol=3e-4)
    assert_close(loss, expected_loss)


@pytest.mark.parametrize("window", [1, 5, 40])
def test_small_steps_over_many_lines_add_up_to_the_gradient(window):
    random, rate = np.random.default_rng(window), 1e-5
    weights = (random.normal(size=(2, ROWS, 16)) / 2).astype("f4")
    bags = [random.integers(ROWS, size=random.integers(1, 9)).tolist() for _ in range(ROWS)]
    words = np.tile(random.permutation(ROWS), 2).astype(np.int32)
    words[[3, 5, 70, 100]] = -1
    spans = place_windows(words, 2, len(words) - 2, window, 7, Reach.SHARED.value, SOURCES)
    step = words.tolist(), spans.tolist()
    gradient, _ = autograd(weights, bags, *step)

    stepped, _ = run_kernel(weights, bags, *step, rate)

    assert np.abs((weights - stepped) / rate - gradient).max() < 0.02 * np.abs(gradient).max()
