"""Indexing, pickling, search and the similarity of sets, against gensim on the same vectors."""

import copy
import pickle
from dataclasses import asdict

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.vectors.segmenting import Segmenter
from nearword_trainer import train
from support.models import build_model, random_model
from support.service import client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("values") / "model")


@pytest.fixture(scope="module")
def peer(model):
    peer = KeyedVectors(16)
    peer.add_vectors(list(model), model.vectors)
    return peer


@pytest.fixture(scope="module")
def http(model):
    with client(model) as http:
        yield http


def assert_same(found, expected):
    assert [item.word for item in found] == [word for word, _ in expected]
    assert [item.score for item in found] == pytest.approx([s for _, s in expected], abs=1e-5)


def test_indexing_gives_read_only_vectors_and_no_copy(model):
    assert np.shares_memory(model.vectors, model["W3"])
    np.testing.assert_array_equal(model[["w3", "w1", "w3"]], model.vectors[[3, 1, 3]])
    assert model[[]].shape == (0, 16)
    assert not any(found.flags.writeable for found in (model.vectors, model["w1"], model[["w1"]]))
    with pytest.raises(nearword.UnknownWord, match="'nope'"):
        model[["w1", "nope"]]
    with pytest.raises(nearword.InvalidRequest):
        model[3]


def test_a_pickle_is_a_path_and_a_version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = random_model(tmp_path.relative_to(tmp_path) / "m", seed=1)
    monkeypatch.chdir(tmp_path.parent)
    pickled = pickle.dumps(first)
    assert len(pickled) < 500 and copy.deepcopy(first) is first
    random_model(tmp_path / "m", seed=2, overwrite=True)
    assert pickle.loads(pickled).neighbors("w1") == first.neighbors("w1")
    random_model(tmp_path / "m", seed=3, overwrite=True)
    for act in (lambda: pickle.loads(pickled), lambda: pickle.dumps(first)):
        with pytest.raises(nearword.UnknownModel, match="no longer holds"):
            act()


@pytest.mark.parametrize(
    ("positive", "negative"), [(["w1"], []), (["w1", "w2"], ["w3"]), ([], ["w4"])]
)
def test_search_is_gensims_most_similar(model, peer, positive, negative):
    found = model.search(positive, negative, max_rank=80).neighbors
    assert_same(found, peer.most_similar(positive, negative, restrict_vocab=80))


def test_a_vector_of_any_length_is_an_item(model, peer):
    expected = peer.similar_by_vector(model["w5"])
    assert_same(model.search(model["w5"]).neighbors, expected)
    assert_same(model.search([model["w5"].astype(float) * 1e200]).neighbors, expected)


def test_a_text_is_its_embedding_less_its_own_words(model):
    found = model.search(["w1, w2 nope"], k=5, among=[*model.words(50), "absent"])
    near = model.search(model.embed(["w1 w2"]).vectors, k=7, max_rank=50).neighbors
    others = [(n.word, n.score) for n in near if n.word not in ("w1", "w2")]
    assert_same(found.neighbors, others[:5])
    assert found.missing == ["nope", "absent"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ({}, 422, "Give a word"),
        ({"positive": ["w1"], "negative": ["W1"]}, 422, "add up to zero"),
        ({"positive": [[1, 2]]}, 422, "2 numbers, and this model's have 16"),
        ({"positive": [[0] * 16]}, 422, "no direction"),
        ({"positive": ["w1", " "]}, 422, "empty text"),
        ({"positive": ["w1"], "negative": ["w1x"]}, 404, "Did you mean 'w1'"),
        ({"positive": ["w1"], "among": ["w2,w3"]}, 422, "among=a&among=b"),
    ],
)
def test_a_search_that_cannot_be_answered_says_why(http, query, status, cause):
    answer = http.post("/v1/search", json=query)
    assert answer.status_code == status and cause in answer.json()["error"]["message"]


def test_pairs_sets_and_the_odd_one_are_gensims(model, peer):
    pairs = model.similarity_of_each([("w1", "w2"), ("w1", "nope")])
    assert pairs.scores == [pytest.approx(peer.similarity("w1", "w2"), abs=1e-6), None]
    assert pairs.missing == ["nope"]
    expected = pytest.approx(peer.n_similarity(["w1", "w2", "w2"], ["w3", "w4"]), abs=1e-6)
    assert model.set_similarity(["w1", "w2", "w2", "nope"], ["w3", "w4"]).score == expected
    assert model.set_similarity("w1 w2 w2", "w3. w4", weighting="uniform").score == expected
    for start in range(0, 50, 5):
        words = model.words()[start : start + 5]
        assert model.odd_one_out(words).word == peer.doesnt_match(words)
    with pytest.raises(nearword.InvalidRequest, match="3 different"):
        model.odd_one_out(["w1", "W1", "w2"])


@pytest.mark.parametrize("method", ["add", "mul"])
@pytest.mark.parametrize("only", [{"max_rank": 20}, {"min_count": 181}, {"among": ["w7", "w9"]}])
def test_an_analogys_filters_apply_to_its_answers_and_controls(model, method, only):
    allowed = only.get("among", model.words(20))
    every = model.analogy("w1", "w50", "w60", 200, method=method).answers
    found = model.analogy("w1", "w50", "w60", method=method, controls=True, **only)
    assert_same(found.answers, [(a.word, a.score) for a in every if a.word in allowed][:10])
    assert {found.controls.only_c.word, found.controls.opposite.word} <= {*allowed} - {"w1"}
    assert found.controls.unrestricted.word in ("w50", "w60")


@pytest.mark.parametrize(
    ("command", "route", "fields"),
    [
        ("search w1 - w2 + w3", "search", {"query": "w1 - w2 + w3"}),
        (
            "search --positive w1,w3 --max-rank 9",
            "search",
            {"positive": ["w1", "w3"], "max_rank": 9},
        ),
        ("similarity --pairs w1:w2,w3:no", "similarity", {"pairs": [["w1", "w2"], ["w3", "no"]]}),
        ("set-similarity w1,w2 w3", "set-similarity", {"a": ["w1", "w2"], "b": ["w3"]}),
        ("set-similarity --texts w1,w2 w3", "set-similarity", {"a": "w1,w2", "b": "w3"}),
        ("odd-one-out w1 w2 w3 no", "odd-one-out", {"words": ["w1", "w2", "w3", "no"]}),
    ],
)
def test_a_command_prints_what_its_route_returns(model, http, cli, command, route, fields):
    name, *rest = command.split()
    printed = cli(name, model.snapshot.directory, *rest, "--json").json()
    assert printed == http.post(f"/v1/{route}", json=fields).json()


def test_analogy_has_its_filters_everywhere(model, http, cli):
    expected = asdict(model.analogy("w1", "w2", "w3", among=["w4", "w90", "no"], max_rank=50))
    query = "a=w1&b=w2&c=w3&among=w4&among=w90&among=no&max_rank=50"
    flags = "w1 w2 w3 --among w4,w90,no --max-rank 50 --json".split()
    assert (len(expected["answers"]), expected["missing"]) == (1, ["no"])
    assert http.get(f"/v1/analogy?{query}").json() == expected
    assert cli("analogy", model.snapshot.directory, *flags).json() == expected


def test_the_route_gives_raw_vectors(model, http):
    answer = http.post("/v1/vectors", json={"words": ["W2", "nope"]}).json()
    assert answer["vectors"] == [{"word": "w2", "vector": model.vectors[2].tolist()}]
    assert answer["missing"] == ["nope"]


def test_operation_ids_are_plain_and_distinct(http):
    paths = http.app.openapi()["paths"]
    ids = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert len(set(ids)) == len(ids) and not [name for name in ids if "v1" in name]
    assert paths["/v1/search"]["post"]["operationId"] == "search"


STORED = "real estate great real_estate New_York New_York_City U.S. e-mail c c++ great.".split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("real_estate", ["real_estate"]),
        ("Great (real estate), real_estate/c", ["great", "real_estate", "real_estate", "c"]),
        ("real, estate real\nestate", ["real", "estate"] * 2),
        ("New York City and New York.", ["New_York_City", "New_York"]),
        ('"U.S.," e-mail c++ great.', ["U.S.", "e-mail", "c++", "great"]),
    ],
)
def test_an_embedding_uses_stored_words_and_phrases_whole(phrases, text, words):
    expected = phrases[words].sum(axis=0)
    (found,) = phrases.embed([text], weighting="uniform").vectors
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)


@given(st.lists(st.sampled_from([*STORED, "New", "York", "x", *" \n\t,.(_/-"])).map("".join))
def test_segmenting_neither_loses_nor_repeats_a_letter(phrases, text):
    words = Segmenter(phrases.space).words(text)
    assert [*filter(str.isalnum, "".join(words))] == [*filter(str.isalnum, text)]


@pytest.fixture(scope="module")
def phrases(tmp_path_factory):
    return build_model(tmp_path_factory.mktemp("phrases") / "m", STORED, np.eye(len(STORED)))


@pytest.fixture(scope="module")
def baskets(tmp_path_factory):
    random = np.random.default_rng(0)
    lists = [[*random.choice(range(40, 50), 5).tolist(), "SKU-12 B"] for _ in range(40)]
    out = tmp_path_factory.mktemp("baskets") / "m"
    return train(lists, out, algorithm="ppmi", dim=3, keep_text=True, threads=1)


def test_a_model_of_token_lists_takes_the_integers_that_it_was_given(baskets):
    assert 46 in baskets and 7 not in baskets
    np.testing.assert_array_equal(baskets[np.int64(46)], baskets["46"])
    np.testing.assert_array_equal(baskets[np.array([46, 41])], baskets[["46", "41"]])
    assert baskets.neighbors(46, 2, among=[41, 7]) == baskets.neighbors("46", 2, among=["41", "7"])
    assert baskets.similarity_of_each([(46, 41)]) == baskets.similarity_of_each([("46", "41")])
    # As many items as dimensions: they are items still.
    assert baskets.search([46, 41, 42], 43) == baskets.search(["46", "41", "42"], "43")
    assert baskets.search([1, 0, 0.5]) == baskets.search([[2, 0, 1]])
    with pytest.raises(nearword.UnknownWord, match="'7'"):
        baskets[7]


def test_a_model_of_text_takes_no_integer_for_a_word(tmp_path):
    with pytest.raises(nearword.InvalidRequest, match="give a string"):
        build_model(tmp_path / "m", ["1", "0"], np.eye(2))[0]


def test_a_passage_spells_an_item_with_its_spaces(baskets):
    (passage,) = baskets.evidence("SKU-12 B", k=1).passages
    (match,) = passage.matches
    assert passage.text[match.start : match.end] == "SKU-12 B"
