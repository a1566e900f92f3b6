from collections import Counter

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import softmax

import nearword
from nearword.runtime.progress import silent
from nearword_trainer import train
from nearword_trainer.algorithms import softmax as algorithm
from nearword_trainer.algorithms.softmax.descent import descend, summed_loss
from nearword_trainer.runtime import checkpoint
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from support.service import client
from support.topics import topic_purity

PAIRS = sparse.csr_array(np.random.default_rng(0).poisson(1, (9, 9)).astype(np.float32))


@pytest.fixture(scope="module")
def model(topic_corpus, tmp_path_factory):
    """With as many dimensions as words, so that it can fit any distribution."""
    options = {"algorithm": "softmax", "dim": 56, "window": 2, "threads": 1}
    return train(topic_corpus, tmp_path_factory.mktemp("softmax") / "m", **options)


def test_the_gradient_is_the_one_derived_by_hand():
    """For one pair, dv_c = sum_w P(w|c) u_w - u_o, and du_w = (P(w|c) - [w = o]) v_c."""
    v, u = weights = np.random.default_rng(0).normal(size=(2, 7, 4))
    pairs, counts = [(0, 1), (0, 1), (0, 2), (3, 3), (5, 0)], np.zeros((7, 7))
    expected, expected_loss = np.zeros_like(weights), 0
    for c, o in pairs:
        chances = softmax(u @ v[c])
        expected_loss -= np.log(chances[o])
        expected[0, c] += chances @ u - u[o]
        expected[1] += np.outer(chances - (np.arange(7) == o), v[c])
        counts[c, o] += 1

    tensor = torch.tensor(weights, requires_grad=True)
    loss = summed_loss(*tensor, torch.tensor(counts))
    loss.backward()

    assert loss.item() == pytest.approx(expected_loss)
    np.testing.assert_allclose(tensor.grad, expected, atol=1e-12)


@pytest.mark.parametrize("word", ["cat", "the"])
def test_the_probabilities_are_those_of_the_corpus(model, topic_corpus, word):
    seen = Counter()
    for line in map(str.split, topic_corpus.read_text().splitlines()):
        for at in (at for at, token in enumerate(line) if token == word):
            for reach in (1, 2):
                seen.update(line[max(0, at - reach) : at] + line[at + 1 : at + 1 + reach])
    found = {context.word: context.probability for context in model.contexts(word, 99).contexts}
    assert found == pytest.approx({w: seen[w] / seen.total() for w in model.words()}, abs=2e-3)
    assert sum(found.values()) == pytest.approx(1)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert topic_purity(model) > 0.9


def test_the_command_and_the_route_agree(model, news, cli):
    with client(model, news) as http:
        printed = cli("contexts", model.snapshot.directory, "Cat", "-k", 3, "--json").json()
        assert http.get("/v1/contexts?word=Cat&k=3").json() == printed
        assert http.get("/v1/contexts?word=catt").status_code == 404
        for route, remedy in [("contexts", "softmax"), ("explain", "hal")]:
            refused = http.get(f"/v1/{route}?word=cat&model=news")
            assert (refused.status_code, remedy in refused.text) == (409, True)


def test_a_large_vocabulary_is_sent_to_sgns(topic_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(algorithm, "MAX_WORDS", 55)
    with pytest.raises(nearword.TooLarge, match='has 56. Use `algorithm="sgns"`'):  # noqa: RUF043
        train(topic_corpus, tmp_path / "m", algorithm="softmax")
    assert not (tmp_path / "m").exists()


def descended(folder, progress=silent, rate=0.1):
    folder.mkdir(exist_ok=True)
    settings = Settings(dim=4, epochs=3, learning_rate=rate)
    return descend(PAIRS, np.ones(9), settings, Run(folder), progress)


def test_a_resumed_run_ends_with_the_same_bytes(tmp_path, monkeypatch):
    def interrupt(step):
        if step.done > step.total / 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "TIME_SHARE", 1e9)
    with pytest.raises(KeyboardInterrupt):
        descended(tmp_path / "a", interrupt)
    steps = []
    resumed, unbroken = descended(tmp_path / "a", steps.append), descended(tmp_path / "b")
    assert steps[0].done > steps[0].total / 3
    assert resumed.vectors.tobytes() == unbroken.vectors.tobytes()


def test_divergence_names_the_learning_rate(tmp_path):
    with pytest.raises(nearword.TrainingFailed, match="`learning_rate`"):
        descended(tmp_path, rate=1e4)
