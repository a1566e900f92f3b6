"""The numpy BiLSTMs against torch, and the linear model against scikit-learn."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword.text_models.classifiers.classifier import log_softmax
from nearword.text_models.classifiers.linear import pooling_matrix, tf_idf
from nearword.text_models.classifiers.recurrent import MAX_CHUNK_LENGTH, BiLstmEnsemble, Chunks
from nearword_trainer.classifier import fitting
from nearword_trainer.classifier.dataset import Example, TrainingSet
from nearword_trainer.classifier.fitting import make_encoder
from support.classifiers import review_model, topic_rows
from support.topics import TOPICS


@pytest.fixture(scope="module")
def examples():
    return [Example(tuple(text.split()), list(TOPICS).index(to)) for text, to in topic_rows()]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, examples):
    return make_encoder(
        review_model(tmp_path_factory.mktemp("m") / "m").space, [e.terms for e in examples]
    )


@given(st.lists(st.integers(0, 500)))
def test_chunks_cover_each_text_evenly(lengths):
    chunks = Chunks.of(np.array(lengths, np.int64))
    assert np.bincount(chunks.texts, chunks.lengths, len(lengths)).tolist() == lengths
    assert all(0 < length <= MAX_CHUNK_LENGTH for length in chunks.lengths)
    batches = chunks.batches(np.arange(len(chunks.texts)), 50)
    assert sorted(at for _, some in batches for at in some.flat) == list(range(sum(lengths)))


def test_numpy_agrees_with_torch(encoder, tmp_path):
    words = [*encoder.terms, "superb", "zzz"]
    random = np.random.default_rng(0)
    texts = encoder.encode(random.choice(words, n).tolist() for n in (1, 2, 7, 7, 30, 64, 128))
    (tmp_path / "texts").write_bytes(pickle.dumps((texts, len(encoder.terms))))
    # In another process, because this one has loaded faiss.
    subprocess.run([sys.executable, "-c", WITH_TORCH, tmp_path / "texts"], check=True)
    members, expected = zip(*pickle.loads((tmp_path / "texts").read_bytes()), strict=True)
    ensemble = BiLstmEnsemble(*map(np.concatenate, zip(*members, strict=True)))
    assert np.std(expected) > 0.5
    np.testing.assert_allclose(ensemble.logits(texts), np.mean(expected, axis=0), atol=1e-4)


WITH_TORCH = """
import pathlib, pickle, sys, torch
from nearword_trainer.classifier.network import BiLstmNetwork

torch.set_num_threads(1)
torch.set_grad_enabled(False)
path = pathlib.Path(sys.argv[1])
texts, terms = pickle.loads(path.read_bytes())
vectors, term_ids, results = torch.tensor(texts.vectors), torch.tensor(texts.term_ids), []
for seed in range(2):
    torch.manual_seed(seed)
    network = BiLstmNetwork(vectors.shape[1], terms, 4).eval()
    for weights in network.parameters():
        weights.normal_(0, 0.15)
    split = torch.tensor(texts.ids).split(texts.lengths.tolist())
    chunks = [torch.stack(ids.split(64), dim=1) for ids in split]
    logits = [network(vectors[ids], term_ids[ids]).mean(dim=0).tolist() for ids in chunks]
    results.append((network.to_numpy(), logits))
assert "faiss" not in sys.modules
path.write_bytes(pickle.dumps(results))
"""


def test_the_linear_model_agrees_with_scikit_learn(encoder, examples, monkeypatch):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    monkeypatch.setattr(fitting, "BATCH_LOGITS", 300)
    texts, targets = (
        encoder.encode(e.terms for e in examples),
        np.array([e.label for e in examples]),
    )
    linear = fitting.fit_linear(
        TrainingSet(texts, targets, np.zeros(len(targets)), np.zeros(4), len(encoder.terms)),
        lambda: 0,
    )

    counter = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+")
    theirs = counter.fit_transform(" ".join(e.terms) for e in examples).toarray()
    ours = tf_idf(texts, linear.grams, linear.idf).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)

    means = pooling_matrix(texts) @ texts.vectors * fitting.VECTOR_SCALE
    features = np.hstack([theirs, means, np.ones((len(texts), 1))])
    fitted = LogisticRegression(C=fitting.PRIOR_VARIANCE, fit_intercept=False, tol=1e-8)
    expected = fitted.fit(features, targets).predict_proba(features)
    np.testing.assert_allclose(np.exp(log_softmax(linear.logits(texts))), expected, atol=5e-3)


def test_calibration_recovers_a_temperature_and_a_prior():
    random = np.random.default_rng(0)
    useful, noise = random.normal(0, 3, (2, 20_000, 3))
    offset = np.array([0.6, -1.0, 0.4])
    targets = (useful * 0.3 + offset + random.gumbel(size=useful.shape)).argmax(axis=1)
    calibration = fitting.calibrate(np.stack([useful, noise]), targets)
    np.testing.assert_allclose(calibration.mix, [0.3, 0], atol=0.02)
    np.testing.assert_allclose(calibration.offset, offset, atol=0.06)
