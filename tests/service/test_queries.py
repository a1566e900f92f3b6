from dataclasses import asdict

import numpy as np
import pytest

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
