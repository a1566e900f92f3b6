"""Hierarchical softmax against torch's gradient, and its tree against gensim's."""

from functools import partial

import gensim
import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from nearword_trainer.algorithms.word2vec.hierarchical import huffman_tree
from nearword_trainer.kernels import hierarchical
from nearword_trainer.kernels.matrices import aligned_zeros, tiling
from nearword_trainer.kernels.scratch import StepShape, make_scratch
from support.gradients import context_of, make_windows

# Paths of 1 to 21 nodes, so that some take several registers.
COUNTS = 2 ** np.arange(22)
TREE, RATE = huffman_tree(COUNTS), 1e-4
WORDS = [0, 21, 3, 3, 17, 9, -1, 20, 1, 0, 12]
SPANS = [(0, 0, 3), (0, 1, 4), (1, 2, 6), (0, 3, 5), (3, 5, 6), (7, 7, 11), (7, 9, 10)]


def word_loss(vector, nodes, word):
    path = slice(*TREE.starts[word : word + 2])
    signs = torch.tensor(2 * TREE.turns[path] - 1)
    return -logsigmoid(signs * (nodes[TREE.nodes[path].tolist()] @ vector)).sum()


@pytest.mark.parametrize("dim", [7, 40])
@pytest.mark.parametrize("kernel", [hierarchical.skipgram, hierarchical.cbow])
def test_small_steps_add_up_to_the_gradient(kernel, dim):
    weights = np.random.default_rng(0).normal(size=(2, len(COUNTS), dim)) / dim**0.25
    tensor, losses = torch.tensor(weights, requires_grad=True), []
    for span in SPANS:
        centre, context = WORDS[span[1]], context_of(WORDS, span)
        if kernel is hierarchical.cbow:
            mean = tensor[0, context].mean(0)
            mean.register_hook(partial(torch.mul, other=len(context)))
            losses.append(word_loss(mean, tensor[1], centre))
        else:
            losses += [word_loss(tensor[0, centre], tensor[1], word) for word in context]
    sum(losses).backward()

    width, _ = tiling(dim)
    inputs, nodes = (aligned_zeros(len(COUNTS), width) for _ in range(2))
    inputs[:, :dim], nodes[:, :dim] = weights
    windows, scales = make_windows(WORDS, SPANS, []), np.ones(len(WORDS), np.float32)
    scratch = make_scratch(width, StepShape(21, 0, 0), 0)
    loss, count = kernel(inputs, nodes, TREE, windows, scales, RATE, scratch)

    stepped, gradient = np.stack([inputs, nodes])[..., :dim], tensor.grad.numpy()
    assert np.abs((weights - stepped) / RATE - gradient).max() < 0.01 * np.abs(gradient).max()
    assert (loss, count) == (pytest.approx(sum(losses).item(), rel=2e-3), len(losses))


def test_the_words_probabilities_add_up_to_one():
    vector, *nodes = torch.tensor(np.random.default_rng(0).normal(size=(len(COUNTS), 5)))
    losses = [word_loss(vector, torch.stack(nodes), word) for word in range(len(COUNTS))]
    assert torch.stack(losses).neg().exp().sum() == pytest.approx(1)


@pytest.mark.parametrize("words", [1, 2, 300])
def test_the_paths_are_as_short_as_gensims(words):
    counts = np.random.default_rng(words).zipf(1.5, words)
    theirs = gensim.models.Word2Vec(hs=1, min_count=1, vector_size=1)
    theirs.build_vocab_from_freq({str(word): count for word, count in enumerate(counts)})
    depths = [len(theirs.wv.get_vecattr(str(word), "code")) for word in range(words)]
    assert np.diff(huffman_tree(counts).starts) @ counts == depths @ counts
