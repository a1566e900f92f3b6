"""A classifier trained in earnest, with torch, on a small made-up treebank."""

import csv
import io
from dataclasses import asdict

import numpy as np
import pytest

import nearword
from nearword.questions.texts.classify import sentiment
from nearword_trainer import train_classifier
from support.classifiers import review_model, write_treebank
from support.service import client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentiment")
    review_model(folder / "model", spell=str.title)
    train_classifier(folder / "model", write_treebank(folder / "trees"))
    return nearword.load(folder / "model")


def positive(model, *texts):
    return [prediction.positive for prediction in sentiment(model, texts).predictions]


def test_it_learns_the_treebank(model):
    meta = model.info().parts["classifier.sentiment"]
    assert meta["scores"]["test"]["accuracy"] > 0.9
    assert meta["scores"]["test"]["two_class_accuracy"] > 0.95
    assert "SST" in meta["trained_on"]


def test_negation_turns_a_text_round(model):
    assert max(positive(model, "bad", "not good", "It isn't good.", "It isn’t good")) < 0.5
    assert min(positive(model, "good", "not bad", "It wasn't bad!")) > 0.5


def test_an_unseen_word_is_read_from_a_cased_models_vector(model):
    lousy, splendid = sentiment(model, ["It was lousy", "it was SPLENDID"]).predictions
    assert lousy.positive < 0.2 and splendid.positive > 0.8
    assert lousy.coverage == splendid.coverage == 1


@pytest.mark.parametrize("text", ["", " ?! ", "zzz qqq", "这部电影", "\ud800\0"])
def test_no_known_word_is_no_opinion(model, text):
    (found,) = sentiment(model, [text]).predictions
    assert (found.coverage, found.name, found.positive) == (0, "neutral", 0.5)
    assert list(found.probabilities.values()) == pytest.approx([0.2] * 5)


def test_fields_follow_their_definitions(model):
    result = sentiment(model, ["The plot is good, zzz!"])
    (found,) = result.predictions
    p = [found.probabilities[name] for name in result.labels]
    assert sum(p) == pytest.approx(1) and found.label == np.argmax(p)
    assert found.positive == pytest.approx((p[3] + p[4]) / (1 - p[2]))
    assert found.coverage == 0.8


def test_an_answer_does_not_depend_on_its_batch(model):
    texts = ["", "not good", "The film was superb. " * 3000, "dull"]
    alone = [positive(model, text)[0] for text in texts]
    assert positive(model, *texts, *texts[:2] * 600)[:4] == pytest.approx(alone, abs=1e-5)
    assert alone[2] > 0.5


def test_an_effect_is_the_change_in_log_odds_without_the_word(model):
    words = sentiment(model, ["Plot isn’t good"], explain=True).predictions[0].words
    assert [word.word for word in words] == ["Plot", "isn’t", "good"]
    p = np.array(positive(model, "Plot isn’t good", "isn’t good", "Plot good", "Plot isn’t"))
    whole, *without = np.log(p / (1 - p))
    assert [word.effect for word in words] == pytest.approx(whole - np.array(without), abs=1e-3)
    assert words[1].effect < -1


def test_the_library_the_command_and_the_routes_agree(model, cli):
    texts = ["not bad", "zzz"]
    expected = asdict(sentiment(model, texts, explain=True))
    with client(model) as http:
        for name in ("sentiment", "classify"):
            body = {"texts": texts, "explain": True}
            assert http.post(f"/v1/{name}", json=body).json() == expected
            printed = cli(name, model.snapshot.directory, *texts, "--explain", "--json")
            assert printed.json() == expected


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"texts": []}, 422, "invalid_request"),
        ({"texts": ["a"], "classifier": "spam"}, 409, "missing_part"),
        ({"texts": ["a"] * 2049}, 413, "too_large"),
        ({"texts": ["a" * 100_000] * 41}, 413, "too_large"),
        ({"texts": ["a " * 501] * 2, "explain": True}, 413, "too_large"),
    ],
)
def test_the_route_refuses_with_a_code(model, body, status, code):
    with client(model) as http:
        response = http.post("/v1/sentiment", json=body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "=good\r\n\r\nbad\r\n"), ("a.csv", "id;Text\n1;=good\n2;bad\n")]
)
def test_texts_come_from_a_file_and_stay_text_in_csv(model, cli, tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8-sig")
    printed = cli("sentiment", model.snapshot.directory, "--texts", tmp_path / name, "--csv").out
    rows = [(row["text"], row["label"]) for row in csv.DictReader(io.StringIO(printed))]
    assert rows == [("'=good", "positive"), ("bad", "negative")]
    assert "--texts" in cli("sentiment", model.snapshot.directory, name).err
