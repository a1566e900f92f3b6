"""The subword kernel against torch's gradient of the loss over the bags' means."""

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from nearword.text.ngrams import Bags
from nearword_trainer.kernels.logistic import make_scratch
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.sampling import Windows, place_windows
from nearword_trainer.kernels.subword import BATCH_WINDOWS, bags_of, make_means, subword_kernel

ROWS = 60
SHARES = np.where(np.arange(ROWS) % 4 == 3, 0.5, 1).astype(np.float32)


def run_kernel(weights, bags, windows, rate, reach):
    dim = weights.shape[2]
    width, tile = tiling(dim)
    inputs, outputs = aligned_zeros(ROWS, width), aligned_zeros(ROWS, width)
    inputs[:, :dim], outputs[:, :dim] = weights
    flat = Bags.of_sizes(list(map(len, bags)), np.concatenate(bags).astype(np.int32))
    room = make_scratch(width, windows.targets.shape[1] - 1), make_means(width, reach)
    train = subword_kernel(width, tile)
    placed = bags_of(windows.words, flat)
    loss, _ = train(inputs, outputs, windows, placed, SHARES[placed.members], rate, *room)
    return np.stack([inputs[:, :dim], outputs[:, :dim]]), loss


def autograd(weights, bags, windows):
    tensor = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    means = torch.stack([tensor[0, bag].mean(0) for bag in bags])
    # fastText's step size: each row moves as far as the mean should.
    means.register_hook(lambda gradient: gradient * torch.tensor([[len(bag)] for bag in bags]))
    words, loss = windows.words.tolist(), 0
    for (start, centre, stop), (true, *noise) in zip(
        *map(np.ndarray.tolist, windows[1:]), strict=True
    ):
        hidden = means[words[start:centre] + words[centre + 1 : stop]]
        loss = loss - logsigmoid(hidden @ tensor[1, true]).sum()
        loss = loss - logsigmoid(-hidden @ tensor[1, [n for n in noise if n != true]].T).sum()
    loss.backward()
    tensor.grad[0] *= torch.tensor(SHARES)[:, None]
    return tensor.grad.numpy(), loss.item()


@pytest.mark.parametrize("dim", [16, pytest.param(450, marks=pytest.mark.slow)])
def test_a_step_is_the_gradient(dim):
    weights = (np.random.default_rng(0).normal(size=(2, ROWS, dim)) / dim**0.25).astype("f4")
    # Rows shared between words, a row twice in a bag, a bag of one, and a repeated word.
    bags = [[0, 10, 11], [1, 10, 12, 12, 13], [2], [3, 11, 13, 14]]
    arrays = [1, 2, 0, 3, 1], [[0, 2, 5]], [[0, 5, 1, 0, 6, 6]]
    windows = Windows(*(np.array(array, np.int32) for array in arrays))
    gradient, expected_loss = autograd(weights, bags, windows)

    stepped, loss = run_kernel(weights, bags, windows, 0.05, 2)

    np.testing.assert_allclose((weights - stepped) / 0.05, gradient, rtol=1e-4, atol=1e-4)
    assert loss == pytest.approx(expected_loss, rel=1e-4)


@pytest.mark.parametrize("reach", [1, 5, 40])
def test_small_steps_over_many_lines_add_up_to_the_gradient(reach):
    random, rate = np.random.default_rng(reach), 1e-5
    weights = (random.normal(size=(2, ROWS, 16)) / 2).astype("f4")
    bags = [random.integers(ROWS, size=random.integers(1, 9)).tolist() for _ in range(ROWS)]
    words = random.integers(ROWS, size=5 * BATCH_WINDOWS).astype(np.int32)
    words[[3, 5, 6, 70, 72, 100]] = -1
    spans = np.zeros((len(words), 3), np.int32)
    targets = random.integers(ROWS, size=(len(words), 4)).astype(np.int32)
    count = place_windows(Windows(words, spans, targets), 2, len(words) - 2, reach, 7, True)
    windows = Windows(words, spans[:count], targets[:count])
    gradient, _ = autograd(weights, bags, windows)

    stepped, _ = run_kernel(weights, bags, windows, rate, reach)

    assert np.abs((weights - stepped) / rate - gradient).max() < 0.02 * np.abs(gradient).max()
