"""The library, the commands and the routes give the same answers."""

import json
from dataclasses import asdict

import pytest

import nearword
from nearword.runtime import environment as extras
from support.service import client

pytestmark = pytest.mark.slow

SENTENCES = ["open a bank account", "the bank raised its rates", "on the river bank"]
GAP = "Paris is the [MASK] of France."


def as_json(result):
    return json.loads(json.dumps(asdict(result)))


@pytest.fixture
def http(banks, warm_bert):
    with client(banks, transformer=warm_bert) as http:
        yield http


def test_similarity(bert, warm_bert, http, cli):
    body = {"word": "bank", "sentences": SENTENCES, "layer": 1}
    command = ["contextual-similarity", "bank", *SENTENCES, "--layer=1", "--transformer", warm_bert]
    expected = as_json(bert.similarity(**body))
    assert http.post("/v1/contextual/similarity", json=body).json() == expected
    assert cli(*command, "--json").json() == expected
    assert "on the river [bank]" in cli(*command).out


def test_fill_mask(bert, warm_bert, http, cli):
    body = {"text": GAP, "targets": ["he", "she"]}
    command = ["fill-mask", GAP, "--targets", "he,she", "--transformer", warm_bert]
    expected = as_json(bert.fill_mask(**body))
    assert http.post("/v1/fill-mask", json=body).json() == expected
    assert cli(*command, "--json").json() == expected
    assert len(cli(*command, "--csv").out.splitlines()) == 3


def test_senses(bert, warm_bert, banks, http, cli):
    command = ["senses", banks.snapshot.directory, "bank", "--transformer", warm_bert]
    expected = as_json(bert.senses(banks, "bank"))
    assert http.get("/v1/senses", params={"word": "bank"}).json() == expected
    assert cli(*command, "--json").json() == expected
    assert "1. 75% (63% to 84%), near " in cli(*command).out
    assert len(cli(*command, "--csv").out.splitlines()) == 7


def test_import_from_a_transformer(bert, warm_bert, banks, cli, tmp_path):
    source = ["--from-transformer", warm_bert, "--out", tmp_path / "out"]
    assert "--vocabulary" in cli("import", *source, "--limit", 5).err
    assert cli("import", *source, "--vocabulary", banks.snapshot.directory).status == 0
    expected = bert.distil(banks, tmp_path / "expected").neighbors("bank")
    assert nearword.load(tmp_path / "out").neighbors("bank") == expected


def test_a_request_cannot_choose_the_transformer(http):
    for field, status in [("model", 404), ("transformer", 422)]:
        assert http.post("/v1/fill-mask", json={"text": GAP, field: "other"}).status_code == status


def test_the_server_says_what_it_has_without_loading_it(banks, bert_folder, monkeypatch):
    with client(banks, transformer=str(bert_folder)) as http:
        has = {"installed": True, "install": None, "transformer": "tiny-bert", "causal_model": None}
        assert http.get("/v1/neural").json() == has
        assert http.app.state.transformer.remote.pid is None

        monkeypatch.setattr(extras, "find_spec", lambda module: None)
        lacks, refusal = (
            http.get("/v1/neural").json(),
            http.post("/v1/fill-mask", json={"text": GAP}),
        )
        assert not lacks["installed"]
        assert "pip install '.[neural]'" in lacks["install"]
        assert (refusal.status_code, refusal.json()["error"]["message"]) == (409, lacks["install"])
