"""The torch engine's draws and steps, against their definitions and autograd."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chisquare
from torch.nn.functional import logsigmoid

from nearword_trainer.backends.torch import glove, sgns
from nearword_trainer.backends.torch.sgns import Sampler
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.runtime.settings import Settings

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def sampler_of(tmp_path, lines, device=CPU, **settings):
    stream = np.concatenate([[*line, LINE_END] for line in lines]).astype(TOKEN)
    stream.tofile(tmp_path / "ids")
    counts = np.bincount(stream[stream >= 0])
    corpus = EncodedCorpus(tmp_path / "ids", [""] * len(counts), counts, np.r_[0, len(stream)])
    return Sampler(corpus, Settings(**{"dim": 8, "window": 3, "negatives": 5} | settings), device)


def pairs_of(sampler):
    found = Counter()
    for _, batch in sampler.epoch():
        segment, word, target = batch.pairs.nonzero().T
        ends = batch.words[segment, word].tolist(), batch.targets[segment, target].tolist()
        found.update(zip(*ends, strict=True))
    return found


def test_windows_stay_on_their_line_and_have_a_random_reach(tmp_path):
    lines = np.split(np.arange(6000), np.arange(1, 6000, 37))
    pairs = pairs_of(sampler_of(tmp_path, lines))
    assert max(pairs.values()) == 1
    assert all((a - 1) // 37 == (b - 1) // 37 for a, b in pairs)
    distances = Counter(abs(a - b) for a, b in pairs)
    possible = {d: sum(2 * max(0, len(line) - d) for line in lines) for d in distances}
    shares = {d: count / possible[d] for d, count in distances.items()}
    assert shares == pytest.approx({1: 1, 2: 2 / 3, 3: 1 / 3}, abs=0.02)


def test_shuffled_blocks_neither_invent_pairs_nor_always_lose_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(sgns, "BLOCK", 50)
    monkeypatch.setattr(sgns, "BLOCKS_PER_CHUNK", 3)
    sampler = sampler_of(tmp_path, [range(1000)], window=1)
    assert sum(entries for entries, _ in sampler.epoch()) == 1001
    seen = set().union(*(pairs_of(sampler) for _ in range(3)))
    assert seen == {(a, b) for a in range(1000) for b in (a - 1, a + 1) if 0 <= b < 1000}


def test_subsampling_and_negatives_follow_word2vec(tmp_path):
    counts = np.array([30_000, 8000, 1500, 500])
    sampler = sampler_of(tmp_path, [np.repeat(np.arange(4), counts)], subsample=0.01)
    batches = [batch for _, batch in sampler.epoch()]
    kept = torch.cat([batch.words[batch.pairs.any(dim=2)] for batch in batches]).bincount()
    ratio = 0.01 * counts.sum() / counts
    assert kept.numpy() == pytest.approx(counts * np.minimum(1, ratio**0.5 + ratio), rel=0.05)
    drawn = torch.cat(
        [b.targets[:, -sgns.SHARED_NEGATIVES :].flatten() for b in batches]
    ).bincount()
    expected = counts**0.75 / (counts**0.75).sum() * drawn.sum().item()
    assert chisquare(drawn.numpy(), expected).pvalue > 0.001


def test_each_pair_has_its_negatives_but_never_its_true_word(tmp_path):
    _, varied = next(sampler_of(tmp_path, [range(50_000)]).epoch())
    assert varied.noise.sum().item() == pytest.approx(5 * varied.pairs.sum().item(), rel=0.005)
    _, same = next(sampler_of(tmp_path, [[0] * 100]).epoch())
    assert (same.pairs.any(), same.noise.any()) == (True, False)


def test_a_small_sgns_step_is_autograds(tmp_path):
    _, batch = next(
        sampler_of(tmp_path, np.random.default_rng(0).integers(20, size=(9, 9))).epoch()
    )
    weights = torch.randn(2, 20, 8, dtype=torch.float64).requires_grad_()
    batch = batch._replace(pairs=batch.pairs.double(), noise=batch.noise.double())
    scores = weights[0, batch.words] @ weights[1, batch.targets].mT
    true, false = scores.split([batch.pairs.shape[2], batch.noise.shape[2]], dim=2)
    loss = -(batch.pairs * logsigmoid(true)).sum() - (batch.noise * logsigmoid(-false)).sum()
    loss.backward()
    moved = weights.detach().clone()
    reported = sgns.step(*moved, batch, 1e-8)
    assert reported.tolist() == pytest.approx([loss.item(), batch.pairs.sum().item()])
    torch.testing.assert_close((weights - moved) / 1e-8, weights.grad, rtol=1e-3, atol=1e-4)


def test_a_small_glove_step_is_adagrad_on_autograds_gradient():
    slots = torch.tensor([[0, 1], [0, 2], [1, 1], [2, 3]])
    cells = glove.Cells(slots.int(), *torch.rand(2, 4, dtype=torch.float64))
    vectors, biases = (torch.randn(s).double().requires_grad_() for s in [(8, 5), (8,)])
    loss = 0
    for (one, other), target, weight in zip(slots.tolist(), *cells[1:], strict=True):
        for w, c in {(2 * one, 2 * other + 1), (2 * other, 2 * one + 1)}:
            loss += weight * (vectors[w] @ vectors[c] + biases[w] + biases[c] - target) ** 2
    (loss / 2).backward()
    # Large sums make the step small, and so undamped.
    moved = [
        vectors.detach().clone(),
        biases.detach().clone(),
        *torch.full((2, 8), 2.0**40).double(),
    ]
    assert glove.step(cells, 0.5, *moved).tolist() == pytest.approx([loss.item(), 7])
    close = {"rtol": 1e-3, "atol": 1e-5}
    torch.testing.assert_close((vectors - moved[0]) * 2**20 / 0.5, vectors.grad, **close)
    torch.testing.assert_close((biases - moved[1]) * 2**20, biases.grad, **close)
    assert (moved[3] > 2**40).all()


def test_huge_batches_of_zipfian_words_stay_stable_only_with_damping(tmp_path, monkeypatch):
    monkeypatch.setattr("nearword_trainer.backends.torch.batches.STEPS_PER_EPOCH", 1)
    sampler = sampler_of(tmp_path, np.random.default_rng(0).zipf(1.3, (200, 50)) % 2000)

    def last_loss():
        weights = torch.randn(2, 2000, 8) / 8
        for _ in range(15):
            _, batch = next(sampler.epoch())
            loss, pairs = sgns.step(*weights, batch, 0.025)
        return (loss / pairs).item()

    untrained = 6 * np.log(2)
    assert last_loss() < 0.8 * untrained
    monkeypatch.setattr(sgns, "damping", torch.ones_like)
    assert not last_loss() < untrained


def test_a_step_stays_on_its_device_and_never_waits_for_it(tmp_path):
    """On the meta device, reading a value is an error, and so is mixing in a CPU tensor."""
    with torch.device("meta"):
        segments, (inputs, outputs) = torch.zeros(2, 4, 22, dtype=torch.int64), torch.zeros(2, 9, 8)
        cells = glove.Cells(torch.zeros(4, 2, dtype=torch.int32), *torch.zeros(2, 4))
        sums = torch.zeros(3, 9)
    batch = sampler_of(tmp_path, [range(9)], torch.device("meta")).batch(*segments)
    assert sgns.step(inputs, outputs, batch, 0.1).is_meta
    assert glove.step(cells, 0.1, inputs, *sums).is_meta
