from dataclasses import asdict

import numpy as np
import pytest

from nearword_app.api import answers
from nearword_app.api.executors import BoundedExecutor
from support.models import build_model, random_model
from support.service import client


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3},
        {"k": 21},
        {"k": 5000},
        {"exact": True},
        {"max_rank": 30},
        {"min_count": 150},
        {"among": ["w2", "W3", "absent"]},
    ],
)
def test_neighbors_are_the_librarys(http, model, options):
    one = http.get("/v1/neighbors", params={"word": "W7", **options})
    assert one.json() == asdict(model.neighbors("W7", **options))
    assert one.headers["Nearword-Model-Version"] == model.version
    many = http.post("/v1/neighbors", json={"words": ["w7", "nope", "w9"], **options})
    assert many.json() == asdict(model.neighbors_of_each(["w7", "nope", "w9"], **options))


def test_the_quick_path_and_the_general_one_give_the_same_bytes(http):
    for query in ["word=w1", "word=w1&k=20&model=words", "word=w0&word=+w%31", "word=w1&k=0"]:
        quick, general = (http.get(f"/v1/neighbors?{query}{end}") for end in ("", "&exact=false"))
        assert (quick.status_code, quick.content) == (general.status_code, general.content)
        assert quick.headers["content-type"] == general.headers["content-type"]


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    """A model whose searches are quick enough for the event loop."""
    with client(random_model(tmp_path_factory.mktemp("served") / "flat", dim=3)) as http:
        yield http


@pytest.mark.parametrize(
    "body",
    [
        {"positive": [[1, 0.5, -2]]},
        {"positive": [[1e300, 1e300, 0]], "k": 100, "model": "flat"},
        {"positive": [[1, 0.5, -2]], "k": 5000},
        {"positive": [[1, 0.5, -2]], "k": 0},
        {"positive": [[1, 0.5, -2]], "model": "other"},
        {"positive": [[1, 0.5, -2]], "negative": ["w1"]},
        {"positive": [[1, 0.5, -2]], "kk": 3},
        {"positive": [[1, 0.5]]},
        {"positive": [[0, 0, 0]]},
        {"positive": ["w1"]},
        {"positive": []},
    ],
    ids=str,
)
def test_a_vector_gets_the_same_bytes_from_the_quick_path(flat, body):
    quick, general = (flat.post("/v1/search", json=body | end) for end in ({}, {"exact": False}))
    assert (quick.status_code, quick.content) == (general.status_code, general.content)


def test_quick_searches_wait_in_no_queue(flat, monkeypatch):
    monkeypatch.setattr(BoundedExecutor, "run", None)
    assert len(flat.post("/v1/search", json={"positive": [[1, 2, 3]]}).json()["neighbors"]) == 10
    assert len(flat.get("/v1/neighbors?word=w1&k=70").json()["neighbors"]) == 70


@pytest.mark.parametrize("values", [1, 7, 300])
@pytest.mark.parametrize(
    "path, body",
    [
        ("/v1/neighbors", {"words": ["w1", "nopé", "w2", "w3"], "k": 30}),
        ("/v1/embeddings", {"input": ["w1 w2", "nope", "w3"]}),
        ("/v1/similarity", {"pairs": [["nope", "w1"], ["w1", "w2"]] * 5}),
        ("/v1/layout", {"commonest": 20, "pairs": [["w1", "w2"]]}),
    ],
)
def test_an_answer_written_in_pieces_has_the_same_bytes(http, monkeypatch, path, body, values):
    whole = http.post(path, json=body)
    monkeypatch.setattr(answers, "MAX_SMALL_ANSWER", 0)
    monkeypatch.setattr(answers, "VALUES_AT_ONCE", values)
    pieced = http.post(path, json=body)
    assert (pieced.status_code, pieced.content) == (200, whole.content)
    assert pieced.headers["Nearword-Model-Version"] == whole.headers["Nearword-Model-Version"]


def test_no_piece_of_a_large_answer_is_long(model):
    pieces = list(answers.json_pieces(model.neighbors_of_each(model.words(), 199)))
    assert max(map(len, pieces)) < sum(map(len, pieces)) / 50


def test_info_is_what_the_command_prints(http, model, cli):
    assert http.get("/v1/info").json() == cli("info", model.snapshot.directory, "--json").json()


def test_awkward_words_are_ordinary_and_can_be_completed(tmp_path):
    words = ["and/or", "?", "c++", "Éa", "a b", "éb", "%00", "an"]
    with client(build_model(tmp_path, words, np.eye(8))) as http:
        for word in words:
            assert http.get("/v1/neighbors", params={"word": word}).json()["word"] == word

        def completed(**query):
            return [
                (w["word"], w["rank"]) for w in http.get("/v1/words", params=query).json()["words"]
            ]

        assert completed(k=2) == [("and/or", 1), ("?", 2)]
        assert completed(prefix="AN") == [("and/or", 1), ("an", 8)]
        assert completed(prefix="É") == [("Éa", 4), ("éb", 6)]
        assert completed(prefix="z") == []


def test_a_model_is_chosen_by_name_in_the_query_or_the_body(model, tmp_path):
    other = random_model(tmp_path / "a=b", 30)
    with client(model, other, f"alias={tmp_path / 'a=b'}") as http:

        def post(query, **body):
            return http.post("/v1/neighbors", params=query, json={"words": ["w1"], **body})

        assert post({}).headers["Nearword-Model-Version"] == model.version
        for answer in (post({"model": "alias"}), post({}, model="a=b")):
            assert answer.headers["Nearword-Model-Version"] == other.version
        assert post({"model": "alias"}, model="words").status_code == 422
        error = post({"model": "../words"}).json()["error"]
        assert (error["code"], error["models"]) == ("unknown_model", ["words", "a=b", "alias"])
