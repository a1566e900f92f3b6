"""Each method against gensim's, on the same vectors."""

import copy
import io
import pickle

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

import nearword
from nearword.compat import KeyedVectors

WORDS = [f"w{n}" for n in range(40)] + ["W1", "naïve"]
VECTORS = np.random.default_rng(0).normal(size=(42, 6)).astype("f4")
QUERY = VECTORS[3] - VECTORS[7]


@pytest.fixture
def both():
    pair = KeyedVectors(6), gensim.models.KeyedVectors(6)
    for kv in pair:
        kv.add_vectors(WORDS, VECTORS)
        for row, word in enumerate(WORDS):
            kv.set_vecattr(word, "count", 1 + row * 7 % 11)
    return pair


def assert_same(ours, theirs):
    """Equal in type and, to float32's precision, in value."""
    if hasattr(theirs, "key_to_index"):
        for name in "index_to_key", "key_to_index", "vectors", "vector_size":
            assert_same(getattr(ours, name), getattr(theirs, name))
        assert ours.expandos["count"].tolist() == theirs.expandos["count"][: len(ours)].tolist()
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, np.ndarray | np.floating | float):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6, strict=True)
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == theirs


QUESTIONS = [
    lambda kv: (len(kv), str(kv), "w1" in kv, "w" in kv, 41 in kv, 42 in kv, -1 in kv),
    lambda kv: (kv["w1"], kv[2], kv[["w3", "w1"]], kv["w1"].flags.writeable),
    lambda kv: (kv.get_index("w5"), kv.get_index("?", -1), kv.get_vecattr("w5", "count")),
    lambda kv: (kv.get_vector("w1", norm=True), kv.get_normed_vectors()),
    lambda kv: kv.get_mean_vector(["w1", "?", QUERY], [1, 2, -3], post_normalize=True),
    lambda kv: kv.get_mean_vector(["w1", "w2", "?"], pre_normalize=False),
    lambda kv: (kv.most_similar("w1"), kv.most_similar(4, topn=99), kv.most_similar("w1", topn=0)),
    lambda kv: kv.most_similar([("w1", 2.0), QUERY], ["w2", ("w3", 0.5)], topn=None),
    lambda kv: kv.most_similar(VECTORS[:3], "w2", restrict_vocab=9),
    lambda kv: kv.most_similar(["w1", "w12"], clip_start=10, clip_end=20),
    lambda kv: kv.most_similar_cosmul(["w1", "w2"], "w3"),
    lambda kv: kv.most_similar_cosmul("w1", topn=5),
    lambda kv: (kv.similar_by_word("w1", 3), kv.similar_by_key("w2"), kv.similar_by_vector(QUERY)),
    lambda kv: kv.most_similar_to_given("w1", WORDS[2:]),
    lambda kv: (kv.similarity("w1", "w2"), kv.distance("w1", "w2")),
    lambda kv: kv.n_similarity(["w1", "w2", "?"], ["w3"]),
    lambda kv: kv.relative_cosine_similarity("w1", "w2", 4),
    lambda kv: kv.cosine_similarities(QUERY, VECTORS),
    lambda kv: (kv.distances("w1"), kv.distances(QUERY, ["w4", "w2"])),
    lambda kv: (kv.closer_than("w1", "w9"), kv.rank("w1", "w9"), kv.rank("w1", "w1")),
    lambda kv: (kv.rank_by_centrality(WORDS[:5], False), kv.doesnt_match([*WORDS[:5], "?"])),
    lambda kv: kv.vectors_for_all(["w9", "?", "w2", "w9"]),
    lambda kv: kv.vectors_for_all(["w9", "w2"], copy_vecattrs=True),
    lambda kv: (kv.sort_by_descending_frequency(), kv),
    lambda kv: (kv.unit_normalize_all(), kv),
    lambda kv: (kv.add_vectors(["w1", "new"], VECTORS[:2]), kv.allocate_vecattrs(), kv),
    lambda kv: (kv.__setitem__(["w1", "new"], VECTORS[:2]), kv.allocate_vecattrs(), kv),
    lambda kv: pickle.loads(pickle.dumps(copy.deepcopy(kv))),
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("ask", QUESTIONS)
def test_the_answer_is_gensims(both, ask):
    assert_same(*map(ask, both))


@pytest.mark.parametrize(
    ("ask", "error"),
    [
        (lambda kv: kv["W2"], KeyError),
        (lambda kv: kv.most_similar(["w1", "w2 w3"]), KeyError),
        (lambda kv: kv.similarity("w1", "?"), KeyError),
        (lambda kv: kv.most_similar(), ValueError),
        (lambda kv: kv.doesnt_match(["?"]), ValueError),
        (lambda kv: kv.n_similarity([], ["w1"]), ZeroDivisionError),
        (lambda kv: kv.load_word2vec_format("no such file"), FileNotFoundError),
        (lambda kv: kv.load("no such file"), FileNotFoundError),
    ],
)
def test_the_error_is_gensims(both, ask, error):
    for kv in both:
        with pytest.raises(error):
            ask(kv)


def test_a_changed_vector_is_searched_at_its_new_length(both):
    kv, _ = both
    kv.most_similar("w1")
    kv["w2"], kv["zero"] = 9 * kv["w1"], np.zeros(6)
    assert kv.most_similar("w1", topn=1) == [("w2", pytest.approx(1))]
    assert kv.similarity("zero", "w1") == kv.most_similar("w1", topn=None)[-1] == 0


def test_word_movers_distance_is_scipys(both):
    from scipy.stats import wasserstein_distance_nd

    kv, _ = both
    first, second = ["w1", "w2", "w2", "w5"], ["w2", "w7", "w8"]
    expected = wasserstein_distance_nd(kv[first], kv[second])
    assert kv.wmdistance([*first, "?"], second, norm=False) == pytest.approx(expected)
    assert kv.wmdistance(["?"], second) == np.inf


@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False, "dummy4unknown": True}, {"restrict_vocab": 30}]
)
def test_evaluation_is_gensims(both, tmp_path, options):
    random, kv = np.random.default_rng(1), both[1]
    triples = [random.choice(WORDS, 3, replace=False).tolist() for _ in range(60)]
    lines = [
        " ".join([a, b, c, kv.most_similar([b, c], [a])[n % 2][0]])
        for n, (a, b, c) in enumerate(triples)
    ]
    analogies, pairs = str(tmp_path / "analogies"), str(tmp_path / "pairs")
    text = "\n".join([": one", *lines[:30], "w1 w2 w3 x", ": two", *lines[30:]])
    (tmp_path / "analogies").write_text(text, "utf-8")
    rated = [f"{a};{b};{n % 7}" for n, (a, b, _) in enumerate(triples)]
    (tmp_path / "pairs").write_text("\n".join(["# a;b;1", "a;b;mean", "w1;x;2", *rated]), "utf-8")
    ours, theirs = (kv.evaluate_word_analogies(analogies, **options) for kv in both)
    assert ours == theirs and 0.2 < ours[0] < 0.8
    ours, theirs = (kv.evaluate_word_pairs(pairs, ";", **options) for kv in both)
    assert list(map(type, ours)) == list(map(type, theirs))
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), rtol=1e-4)


def test_analogies_can_be_answered_by_3cosmul(both, tmp_path):
    ours, theirs = both
    triples = [WORDS[n : n + 3] for n in range(2, 30)]
    lines = [f"{a} {b} {c} {theirs.most_similar_cosmul([b, c], [a])[0][0]}" for a, b, c in triples]
    (tmp_path / "q").write_text("\n".join([": all", *lines]), "utf-8")
    score, _ = ours.evaluate_word_analogies(
        tmp_path / "q", similarity_function="most_similar_cosmul"
    )
    assert ours.evaluate_word_analogies(tmp_path / "q")[0] < score == 1


@pytest.mark.parametrize("name", ["v", "v.gz"])
@pytest.mark.parametrize("binary", [False, True])
def test_each_reads_the_others_word2vec_files(both, tmp_path, name, binary):
    read = []
    for writer, reader in both, both[::-1]:
        files = str(tmp_path / name), str(tmp_path / "counts")
        writer.save_word2vec_format(*files, binary=binary, prefix="en/")
        read.append(reader.load_word2vec_format(*files, binary=binary, limit=30))
    assert_same(read[1], read[0])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("high_precision.kv.txt", {"datatype": np.float64}),
        ("euclidean_vectors.bin", {"binary": True, "datatype": np.float16, "limit": 50}),
        ("w2v_keyedvectors_load_test.modeldata", {"unicode_errors": "replace"}),
    ],
)
def test_gensims_own_files_are_read_alike(both, name, options):
    ours, theirs = (kv.load_word2vec_format(datapath(name), **options) for kv in both)
    assert_same(ours, theirs)
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("binary", [False, True])
def test_an_open_file_serves_for_vectors_but_not_for_a_model(both, binary):
    kv, file = both[0], io.BytesIO()
    kv.save_word2vec_format(file, binary=binary)
    file.seek(0)
    np.testing.assert_array_equal(kv.load_word2vec_format(file, binary=binary)[WORDS], VECTORS)
    with pytest.raises(NotImplementedError, match="Give a path"):
        kv.save(file)


def test_it_converts_to_gensims_class_as_a_copy(both):
    ours, theirs = both
    converted = ours.to_gensim()
    ours["w1"], ours["new"] = QUERY, QUERY
    assert type(converted) is type(theirs)
    assert_same(converted, theirs)
    assert_same(converted.most_similar("w1"), theirs.most_similar("w1"))


def test_a_file_that_ends_early_is_an_eof_error(tmp_path):
    (tmp_path / "v").write_text("3 2\na 0.1 0.2\nb 0.3 0.4\n")
    with pytest.raises(EOFError, match="2 of its 3 words"):
        KeyedVectors.load_word2vec_format(tmp_path / "v")


def test_text_is_not_read_as_binary():
    with pytest.raises(ValueError, match="Give `binary=False`"):
        KeyedVectors.load_word2vec_format(datapath("lee_fasttext.vec"), binary=True)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_save_writes_a_model_that_loads_as_it_was(both, tmp_path, mmap):
    kv, _ = both
    kv.add_vectors([7], [QUERY], {"count": np.array([99])})
    kv.set_vecattr("w1", "tag", "noun")
    (tmp_path / "m").touch()
    kv.save(tmp_path / "m")
    kv.save(tmp_path / "m")
    assert nearword.load(tmp_path / "m").words(1) == ["7"] and nearword.verify(tmp_path / "m").ok
    loaded = KeyedVectors.load(tmp_path / "m", mmap=mmap)
    assert_same(loaded, kv)
    assert loaded.get_vecattr("w1", "tag") == "noun"


def test_any_model_loads_and_a_pickle_never_does(both, tmp_path):
    model = nearword.from_vectors(WORDS, VECTORS, tmp_path / "m")
    assert_same(KeyedVectors.load(tmp_path / "m"), model.to_gensim())
    assert not KeyedVectors.load(tmp_path / "m", mmap="r").vectors.flags.writeable
    both[1].save(str(tmp_path / "pickled"))
    with pytest.raises(nearword.InvalidFile, match=r"pickle.*save_word2vec_format"):
        KeyedVectors.load(tmp_path / "pickled")


def test_a_key_that_a_model_cannot_hold_is_refused_before_saving(tmp_path):
    with pytest.raises(nearword.InvalidRequest, match="neither a string nor an integer"):
        KeyedVectors(2, count=1).save(tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_file_without_a_header_is_not_taken_for_a_table():
    loaded = KeyedVectors.load_word2vec_format(io.BytesIO(b"1,5 0.5 2.0\n"), no_header=True)
    assert loaded["1,5"].tolist() == [0.5, 2.0]
