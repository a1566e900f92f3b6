from collections import Counter

import numpy as np
import pytest
from scipy import sparse

import nearword
from nearword_trainer import train
from nearword_trainer.algorithms.svd import reduced_rows
from nearword_trainer.runtime.run import Run
from support.topics import QUICK, topic_documents, topic_purity

# Lund and Burgess (1996), table 1: a row's word, and the weights of the words before it.
COLUMNS = ["barn", "fell", "horse", "past", "raced", "the"]
PUBLISHED = {
    ".": [4, 5, 0, 2, 1, 3],
    "barn": [0, 0, 2, 4, 3, 6],
    "fell": [5, 0, 1, 3, 2, 4],
    "horse": [0, 0, 0, 0, 0, 5],
    "past": [0, 0, 4, 0, 5, 3],
    "raced": [0, 0, 5, 0, 0, 4],
    "the": [0, 0, 3, 5, 4, 2],
}


def vectors_of(model):
    return np.array([model.vector(word) for word in model.words()])


@pytest.fixture
def horse(tmp_path):
    (tmp_path / "horse.txt").write_text("the horse raced past the barn fell .\n")
    options = {"algorithm": "hal", "window": 5, "min_count": 1, "tokenizer": "whitespace"}
    return lambda name, **more: train(tmp_path / "horse.txt", tmp_path / name, **options, **more)


def test_hal_reproduces_the_published_matrix(horse):
    model = horse("whole")
    words = model.words()
    rows, columns = np.hsplit(vectors_of(model), 2)
    found = {word: [rows[words.index(word), words.index(c)] for c in COLUMNS] for word in words}
    assert found == PUBLISHED
    assert (columns == rows.T).all()
    strongest = [(d.context, d.side, d.weight) for d in model.explain("barn", 2).dimensions]
    assert strongest == [("the", "before", 6), ("fell", "after", 5)]


def test_hal_keeps_the_columns_of_highest_variance(horse):
    variances = np.sort(vectors_of(horse("whole")).var(axis=0))
    assert np.sort(vectors_of(horse("cut", dim=4)).var(axis=0)) == pytest.approx(variances[-4:])


def test_only_hal_can_be_explained(topic_corpus, tmp_path):
    with pytest.raises(nearword.MissingPart, match=r"algorithm.{1,2}hal"):
        train(topic_corpus, tmp_path / "m", algorithm="lsa", **QUICK).explain("cat")


def assert_is_truncated_svd(model, matrix, power):
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    expected, found = (left * values**power)[:, : model.space.dim], vectors_of(model)
    gram = expected @ expected.T
    assert found @ found.T == pytest.approx(gram, abs=2e-3 * gram.max())


@pytest.mark.parametrize("dim", [4, 16, 100])
def test_lsa_agrees_with_a_dense_svd(topic_corpus, tmp_path, dim):
    model = train(topic_corpus, tmp_path / "m", algorithm="lsa", dim=dim)
    documents = [Counter(text.split()) for _, text in topic_documents()]
    counts = np.array([[document[word] for document in documents] for word in model.words()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares + (counts == 0))).sum(axis=1, keepdims=True)
    assert_is_truncated_svd(model, np.log1p(counts) * (1 - entropy / np.log(400)), 1)


def test_ppmi_agrees_with_a_dense_svd(topic_corpus, tmp_path):
    model = train(topic_corpus, tmp_path / "m", algorithm="ppmi", dim=4, window=2)
    counts = np.zeros((len(model), len(model)))
    for line in topic_corpus.read_text().splitlines():
        rows = [model.space.row(word) for word in line.split()]
        for distance in (1, 2):
            np.add.at(counts, (rows[distance:], rows[:-distance]), 1)
    counts += counts.T
    contexts = counts.sum(axis=0) ** 0.75
    ratios = counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum())
    assert_is_truncated_svd(model, np.log(np.maximum(ratios, 1)), 0.5)


@pytest.mark.parametrize("algorithm", ["hal", "ppmi", "lsa"])
def test_each_is_an_ordinary_model_at_any_thread_count(topic_corpus, tmp_path, algorithm):
    options = {"algorithm": algorithm, "dim": 100 if algorithm == "hal" else 5, "replicates": 2}
    one, three = (train(topic_corpus, tmp_path / str(n), threads=n, **options) for n in (1, 3))
    assert vectors_of(one).tobytes() == vectors_of(three).tobytes()
    assert topic_purity(one) > 0.9
    assert one.similarity("cat", "dog").interval.n == 2


@pytest.mark.parametrize(
    ("algorithm", "text", "remedy"),
    [
        ("hal", "a\nb\n", "sentence"),
        ("ppmi", "a a a\n", "more text"),
        ("lsa", "a b\n", "`document="),
    ],
)
def test_a_corpus_with_nothing_to_count(tmp_path, algorithm, text, remedy):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(nearword.InvalidFile, match=remedy):
        train(tmp_path / "c.txt", tmp_path / "m", algorithm=algorithm, min_count=1)


@pytest.mark.parametrize(
    ("rows", "columns", "rank"), [(3000, 90, 90), (90, 3000, 90), (300, 200, 3)]
)
def test_any_shape_and_rank_is_factorized_as_by_numpy(tmp_path, caplog, rows, columns, rank):
    random = np.random.default_rng(rank)
    left, right = (
        random.normal(size=(n, rank)) * (random.random((n, 1)) < 0.9) for n in (rows, columns)
    )
    matrix = (left / np.arange(1, rank + 1)) @ right.T
    found = reduced_rows(sparse.csr_array(matrix, dtype=np.float32), 10, 0.5, Run(tmp_path, 2))
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    gram = left[:, :10] * values[:10] @ left[:, :10].T
    assert np.abs(found @ found.T - gram).max() < 1e-3 * gram.max()
    assert not found[~matrix.any(axis=1)].any() and not found[:, rank:].any()
    assert ("only 3 of the 10" in caplog.text) == (rank == 3)
