import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.vectors.index import build
from nearword.vectors.index.search import top_k
from support.models import build_model, random_model


def words_of(result):
    return [neighbor.word for neighbor in result.neighbors]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("m") / "graph", 4000, 12, index="approximate")


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("m") / "flat")


@given(st.lists(st.integers(0, 5), min_size=1), st.integers(1, 12), st.sets(st.integers(0, 9)))
def test_best_is_a_stable_sort(scores, k, exclude):
    ranked = sorted(range(len(scores)), key=lambda position: -scores[position])
    expected = [position for position in ranked if position not in exclude][:k]
    assert top_k(np.array(scores, np.float32), k, exclude).tolist() == expected


def test_exact_search_equals_brute_force(graph):
    vectors = np.array([graph.vector(word) for word in graph.words()])
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for row in (0, 17, 3999):
        cosines = unit @ unit[row]
        expected = np.argsort(-cosines)[1:11]
        found = graph.neighbors(f"w{row}", exact=True).neighbors
        assert [n.word for n in found] == [f"w{other}" for other in expected]
        assert [n.score for n in found] == pytest.approx(cosines[expected], abs=1e-6)


@pytest.mark.parametrize("k", [10, 50])
def test_the_approximate_index_keeps_its_recorded_recall(graph, k):
    index = graph.info().index
    assert (index.kind, index.precomputed) == ("hnsw", 4000)
    assert index.recall >= 0.99
    words = graph.words()[::4]
    found = graph.neighbors_of_each(words, k).results
    truth = graph.neighbors_of_each(words, k, exact=True).results
    hits = [len({*words_of(a)} & {*words_of(b)}) for a, b in zip(found, truth, strict=True)]
    assert np.mean(hits) / k >= 0.99


@pytest.fixture(scope="module")
def lists(news_vectors, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "MIN_IVF_WORDS", 5000)
        patch.setattr(build, "SAMPLED_QUERIES", 600)
        vectors = news_vectors.vectors[:5000, :51]
        folder, words = tmp_path_factory.mktemp("m") / "lists", news_vectors.index_to_key[:5000]
        return build_model(folder, words, vectors, index="approximate")


@pytest.mark.parametrize("k", [10, 50, 100])
def test_inverted_lists_keep_their_recall_and_give_true_cosines(lists, k):
    index = lists.info().index
    assert (index.kind, index.precomputed, index.recall >= 0.99) == ("ivf", 5000, True)
    words = lists.words()[::20]
    found = lists.neighbors_of_each(words, k).results
    truth = lists.neighbors_of_each(words, k, exact=True).results
    hits = [len({*words_of(a)} & {*words_of(b)}) for a, b in zip(found, truth, strict=True)]
    assert np.mean(hits) / k >= 0.985
    cosines = [lists.similarity(words[0], word).score for word in words_of(found[0])]
    assert [n.score for n in found[0].neighbors] == pytest.approx(cosines, abs=1e-6)


@pytest.mark.parametrize("kind", ["lists", "graph", "flat"])
def test_one_vector_asks_the_index_unless_told_to_be_exact(request, kind, monkeypatch):
    model = request.getfixturevalue(kind)
    vectors = model.vectors[:100] + model.vectors[100:200] / 2
    with monkeypatch.context() as patch:
        patch.setattr("nearword.questions.words.search.scan", None)
        found = [model.search(vector) for vector in vectors]
    monkeypatch.setattr(model.index, "search", None)
    truth = [model.search(vector, exact=True) for vector in vectors]
    hits = [len({*words_of(a)} & {*words_of(b)}) for a, b in zip(found, truth, strict=True)]
    assert np.mean(hits) / 10 >= 0.98


def test_only_a_small_search_is_quick(lists, graph, flat, monkeypatch):
    assert [model.index.is_quick(10) for model in (lists, graph, flat)] == [True, False, True]
    assert not lists.index.is_quick(500)
    monkeypatch.setattr("nearword.vectors.index.search.QUICK_CODE_BYTES", 1000)
    monkeypatch.setattr("nearword.vectors.index.search.QUICK_FLAT_BYTES", 1000)
    assert not any(nearword.load(m.snapshot.directory).index.is_quick(10) for m in (lists, flat))


@pytest.mark.parametrize("name, value", [("RERANK_STEPS", (11,)), ("MAX_IVF_WORDS", 1000)])
def test_a_graph_takes_over_where_inverted_lists_do_not_suit(tmp_path, monkeypatch, name, value):
    monkeypatch.setattr(build, "MIN_IVF_WORDS", 1100)
    monkeypatch.setattr(build, name, value)
    assert random_model(tmp_path / "m", 1100, 8, index="approximate").info().index.kind == "hnsw"


def test_auto_chooses_by_size(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "MAX_FLAT_NUMBERS", 300 * 16)
    assert random_model(tmp_path / "small", 300).info().index.kind == "exact"
    assert random_model(tmp_path / "large", 301).info().index.kind == "hnsw"
    scanned = random_model(tmp_path / "scanned", 301, index="exact")
    assert scanned.neighbors("w3") == scanned.neighbors("w3", exact=True)


def test_an_index_that_cannot_reach_the_recall_falls_back_to_exact(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(build, "EF_SEARCH_STEPS", (1,))
    assert random_model(tmp_path / "m", 3000, 64, index="approximate").info().index.kind == "exact"
    assert "cannot reach a recall" in caplog.text


@pytest.mark.parametrize("k", [199, 200, 900, 10**9])
def test_k_above_the_vocabulary_returns_the_words_there_are(flat, k):
    assert sorted(words_of(flat.neighbors("w5", k))) == sorted(set(flat.words()) - {"w5"})
    assert len(flat.analogy("w1", "w2", "w3", k).answers) == 197


def test_a_filter_never_leaves_fewer_than_k(graph):
    assert {*words_of(graph.neighbors("w3000", max_rank=10))} == {*graph.words(10)}
    assert {*words_of(graph.neighbors("w3", min_count=3990))} == {*graph.words(11)} - {"w3"}
    among = graph.neighbors("w1", among=["w1", "W7", "w7", "w3999", "nope"], max_rank=100)
    assert (words_of(among), among.missing) == (["w7"], ["nope"])
    assert graph.neighbors("w1", among=["nope"]).neighbors == []


def test_a_list_answers_for_the_known_words(flat):
    answer = flat.neighbors_of_each(["w1", "nope", "W2"], 3)
    assert [words_of(result) for result in answer.results] == [
        words_of(flat.neighbors(word, 3)) for word in ("w1", "w2")
    ]
    assert answer.missing == ["nope"]
    assert flat.neighbors_of_each(["nope"]).results == []


def test_zero_and_identical_vectors(tmp_path):
    model = build_model(tmp_path / "m", "abcde", [[1, 0], [1, 0], [1, 0], [0, 0], [1e-30, 1e-30]])
    assert "c" not in words_of(model.neighbors("c", 1))
    assert model.similarity("a", "d").score == 0
    assert model.similarity("a", "e").score == pytest.approx(0.5**0.5)
    assert [n.score for n in model.neighbors("d").neighbors] == [0] * 4
    for method in ("add", "mul"):
        assert np.isfinite([a.score for a in model.analogy(*"dda", method=method).answers]).all()


def test_a_model_of_one_word_has_no_neighbours(tmp_path):
    assert build_model(tmp_path / "m", ["a"], [[1.0]]).neighbors("a").neighbors == []


def test_min_count_needs_counts(tmp_path):
    with pytest.raises(nearword.MissingPart, match="max_rank"):
        build_model(tmp_path / "m", "ab", np.eye(2)).neighbors("a", min_count=2)
