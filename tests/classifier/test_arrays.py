"""The numpy half against torch, and the linear half against scikit-learn."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword.classifiers.classifier import log_softmax
from nearword.classifiers.linear import averaging, tf_idf
from nearword.classifiers.recurrent import LONGEST_PIECE, Pieces, Recurrent
from nearword_trainer.classifier import regression
from nearword_trainer.classifier.dataset import Example
from nearword_trainer.classifier.fitting import make_encoder
from nearword_trainer.classifier.lesson import Lesson
from support.classifiers import review_model, topic_rows
from support.topics import TOPICS


@pytest.fixture(scope="module")
def examples():
    return [Example(tuple(text.split()), list(TOPICS).index(to)) for text, to in topic_rows()]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, examples):
    return make_encoder(review_model(tmp_path_factory.mktemp("m") / "m").space, examples)


@given(st.lists(st.integers(0, 500)))
def test_pieces_cover_each_text_evenly(lengths):
    pieces = Pieces.of(np.array(lengths, np.int64))
    assert np.bincount(pieces.texts, pieces.lengths, len(lengths)).tolist() == lengths
    assert all(0 < length <= LONGEST_PIECE for length in pieces.lengths)
    batches = pieces.batches(np.arange(len(pieces.texts)), 50)
    assert sorted(at for _, some in batches for at in some.flat) == list(range(sum(lengths)))


def test_numpy_agrees_with_torch(encoder, tmp_path):
    words = [*encoder.terms, "superb", "zzz"]
    random = np.random.default_rng(0)
    texts = encoder.encode(random.choice(words, n).tolist() for n in (1, 2, 7, 7, 30, 64, 128))
    (tmp_path / "texts").write_bytes(pickle.dumps((texts, len(encoder.terms))))
    # In another process, because this one has loaded faiss.
    subprocess.run([sys.executable, "-c", WITH_TORCH, tmp_path / "texts"], check=True)
    members, expected = zip(*pickle.loads((tmp_path / "texts").read_bytes()), strict=True)
    ensemble = Recurrent(*map(np.concatenate, zip(*members, strict=True)))
    assert np.std(expected) > 0.5
    np.testing.assert_allclose(ensemble.logits(texts), np.mean(expected, axis=0), atol=1e-4)


WITH_TORCH = """
import pathlib, pickle, sys, torch
from nearword_trainer.classifier.network import Network

torch.set_num_threads(1)
torch.set_grad_enabled(False)
path = pathlib.Path(sys.argv[1])
texts, terms = pickle.loads(path.read_bytes())
vectors, own, results = torch.tensor(texts.vectors), torch.tensor(texts.own), []
for seed in range(2):
    torch.manual_seed(seed)
    network = Network(vectors.shape[1], terms, 4).eval()
    for weights in network.parameters():
        weights.normal_(0, 0.15)
    split = torch.tensor(texts.ids).split(texts.lengths.tolist())
    pieces = [torch.stack(ids.split(64), dim=1) for ids in split]
    logits = [network(vectors[ids], own[ids]).mean(dim=0).tolist() for ids in pieces]
    results.append((network.arrays(), logits))
assert "faiss" not in sys.modules
path.write_bytes(pickle.dumps(results))
"""


def test_the_linear_half_agrees_with_scikit_learn(encoder, examples, monkeypatch):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    monkeypatch.setattr(regression, "LOGITS_AT_ONCE", 300)
    texts, answers = (
        encoder.encode(e.terms for e in examples),
        np.array([e.label for e in examples]),
    )
    linear = regression.fit_linear(Lesson(texts, answers, len(encoder.terms), 4), lambda: 0)

    counter = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+")
    theirs = counter.fit_transform(" ".join(e.terms) for e in examples).toarray()
    ours = tf_idf(texts, linear.grams, linear.idf).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)

    means = averaging(texts) @ texts.vectors * regression.VECTOR_SCALE
    features = np.hstack([theirs, means, np.ones((len(texts), 1))])
    fitted = LogisticRegression(C=regression.LOOSENESS, fit_intercept=False, tol=1e-8)
    expected = fitted.fit(features, answers).predict_proba(features)
    np.testing.assert_allclose(np.exp(log_softmax(linear.logits(texts))), expected, atol=5e-3)


def test_calibration_recovers_a_temperature_and_a_prior():
    random = np.random.default_rng(0)
    useful, noise = random.normal(0, 3, (2, 20_000, 3))
    offset = np.array([0.6, -1.0, 0.4])
    answers = (useful * 0.3 + offset + random.gumbel(size=useful.shape)).argmax(axis=1)
    calibration = regression.calibrate(np.stack([useful, noise]), answers)
    np.testing.assert_allclose(calibration.mix, [0.3, 0], atol=0.02)
    np.testing.assert_allclose(calibration.offset, offset, atol=0.06)
