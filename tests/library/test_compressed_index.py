import faiss
import numpy as np
import pytest

import nearword
from nearword.lifecycle.integrity import verify
from nearword.vectors.index import build
from support.models import build_model, random_model
from support.stores import flip, path_of, rewrite_file, rewrite_manifest


def words_of(result):
    return [neighbor.word for neighbor in result.neighbors]


@pytest.fixture(scope="module", autouse=True)
def _small_builds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "COMPRESSED_TABLE", 100)
        patch.setattr(build, "SAMPLED_QUERIES", 600)
        yield


@pytest.fixture(scope="module")
def words(news_vectors, tmp_path_factory):
    """Real vectors, cut to an odd dimension."""
    folder, size = tmp_path_factory.mktemp("m") / "words", 6000
    vectors, counts = news_vectors.vectors[:size, :101], np.arange(size, 0, -1)
    return build_model(
        folder, news_vectors.index_to_key[:size], vectors, counts, index="compressed"
    )


@pytest.fixture
def small(tmp_path):
    return random_model(tmp_path / "m", 1100, 8, index="compressed").snapshot.directory


@pytest.mark.parametrize("k", [1, 10, 100])
def test_it_keeps_its_recorded_recall_and_its_scores_are_exact(words, k):
    index = words.info().index
    assert (index.kind, index.precomputed, index.recall >= 0.99) == ("compressed", 100, True)
    asked = words.words()[100::15]
    found = words.neighbors_of_each(asked, k).results
    truth = words.neighbors_of_each(asked, k, exact=True).results
    hits = [len({*words_of(a)} & {*words_of(b)}) for a, b in zip(found, truth, strict=True)]
    assert np.mean(hits) / k >= 0.985
    scores = [n.score for n in found[0].neighbors]
    cosines = [words.similarity(asked[0], word).score for word in words_of(found[0])]
    assert scores == sorted(scores, reverse=True) == pytest.approx(cosines, abs=1e-6)


def test_it_is_far_smaller_than_the_vectors(words):
    size = path_of(words.snapshot.directory, "index", "faiss").stat().st_size
    assert size < words.space.vectors.nbytes / 5


def test_filters_and_analogies_are_answered_in_full(words):
    last = words.words()[-1]
    assert {*words_of(words.neighbors(last, max_rank=10))} == {*words.words(10)}
    assert {*words_of(words.neighbors(last, min_count=5991))} == {*words.words(10)}
    assert words.analogy("he", "his", "she").answers[0].word == "her"


def test_too_few_probes_never_give_too_few_words(small):
    rewrite_manifest(small, lambda content: content["parts"]["index"]["meta"].update(probes=1))
    assert len({*words_of(nearword.load(small).neighbors("w500", 900))} - {"w500"}) == 900


def test_zero_and_repeated_vectors(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(1200, 7))
    vectors[200:400], vectors[400:600] = 0, vectors[400]
    model = build_model(tmp_path / "m", map(str, range(1200)), vectors, index="compressed")
    assert model.info().index.kind == "compressed"
    assert [n.score for n in model.neighbors("300").neighbors] == [0] * 10
    assert [n.score for n in model.neighbors("500").neighbors] == pytest.approx([1] * 10)


def test_it_falls_back_to_exact_where_it_cannot_work(tmp_path, monkeypatch, caplog):
    assert random_model(tmp_path / "few", 200, index="compressed").info().index.kind == "exact"
    monkeypatch.setattr(build, "RERANK_STEPS", (11,))
    assert random_model(tmp_path / "m", 1100, index="compressed").info().index.kind == "exact"
    assert "cannot reach a recall" in caplog.text


def test_repair_builds_a_compressed_index_again(small):
    before = nearword.load(small).neighbors("w500")
    flip(path_of(small, "index", "faiss"))
    assert verify(small, repair=True).repaired
    model = nearword.load(small)
    assert (model.info().index.kind, model.neighbors("w500")) == ("compressed", before)


@pytest.mark.parametrize("fault", ["rows", "probes"])
def test_an_index_that_makes_no_sense_is_damage(small, fault):
    if fault == "rows":
        index = faiss.read_index(str(path_of(small, "index", "faiss")))
        index.reset()
        index.add_with_ids(nearword.load(small).space.vectors, np.arange(1100) + 10**6)
        rewrite_file(small, "index", "faiss", faiss.serialize_index(index).tobytes())
    else:
        rewrite_manifest(small, lambda content: content["parts"]["index"]["meta"].pop("probes"))
    with pytest.raises(nearword.DamagedModel, match="cannot be searched"):
        nearword.load(small).neighbors("w500")
    assert verify(small, repair=True).repaired


@pytest.mark.parametrize("misread", [False, True])
def test_an_index_from_another_faiss_is_used_only_if_it_still_works(small, caplog, misread):
    rewrite_manifest(small, lambda content: content["parts"]["index"]["meta"].update(faiss="0.1"))
    if misread:
        index = faiss.read_index(str(path_of(small, "index", "faiss")))
        index.reset()
        index.add_with_ids(nearword.load(small).space.unit(slice(None)), np.arange(1100)[::-1])
        rewrite_file(small, "index", "faiss", faiss.serialize_index(index).tobytes())
    model = nearword.load(small)
    assert words_of(model.neighbors("w500")) == words_of(model.neighbors("w500", exact=True))
    assert (model.index.faiss_index is None) == ("built it (0.1)" in caplog.text) == misread


def test_many_neighbours_are_found_where_ten_need_few_lists(tmp_path):
    random = np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(30, 15)), 100, 0) + random.normal(0, 0.5, (3000, 15))
    model = build_model(tmp_path / "m", map(str, range(3000)), vectors, index="compressed")
    assert model.info().index.kind == "compressed"
    hits = [
        len({*words_of(model.neighbors(w, 400))} & {*words_of(model.neighbors(w, 400, exact=True))})
        for w in map(str, range(7, 3000, 100))
    ]
    assert np.mean(hits) > 0.97 * 400
