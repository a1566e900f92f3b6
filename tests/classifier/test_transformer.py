"""Transformers as classifiers: a tiny random one that learns pairs, and a published one."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import nearword
import nearword_trainer
from nearword.parts.classifiers import open_classifier
from nearword.store.writer import amended_model
from nearword_trainer import train_classifier
from nearword_trainer.fine_tuning.process import FILES
from support.classifiers import review_model, write_table
from support.needs import lacking
from support.service import client, eventually
from support.topics import QUICK, TOPICS
from support.transformers import LONGEST, tiny_bert

pytestmark = pytest.mark.slow

PART = "classifier.second"
SST_2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ASKED = {"texts": ["cat dog", "rain snow"], "text_pairs": ["rain snow", "cat dog"]}


def pair_rows(count, seed):
    """The label is the second text's topic, so only the order of the two can give it."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        topics = random.permutation(["animals", "weather"]).tolist()
        yield *(" ".join(random.choice(TOPICS[topic][:4], 2)) for topic in topics), topics[1]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformer")
    review_model(folder / "model")
    table = write_table(folder / "pairs.csv", pair_rows(400, 0), ("text", "then", "label"))
    settings = {"encoder": tiny_bert(folder / "bert"), "epochs": 6, "learning_rate": 0.01}
    train_classifier(folder / "model", table, name="second", pair_column="then", **settings)
    shutil.rmtree(folder / "bert")
    return nearword.load(folder / "model")


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model.snapshot.directory, tmp_path / "copy")


def as_folder(model, folder):
    """A stored classifier, under the names that transformers gives its files."""
    folder.mkdir()
    for role, name in FILES.items():
        (folder / name).write_bytes(model.snapshot.buffer(PART, role)[:])
    return folder


def test_it_learns_pairs_and_needs_only_the_model_directory(model):
    meta = model.info().parts[PART]
    assert meta["scores"]["dev"]["accuracy"] > 0.9
    assert (meta["encoder"], meta["pairs"]) == ("bert", True) and meta["core_seconds"] > 0.5
    firsts, seconds, labels = zip(*pair_rows(50, 1), strict=True)
    found = model.classify(firsts, text_pairs=seconds).predictions
    assert np.mean([p.name == label for p, label in zip(found, labels, strict=True)]) > 0.9


def test_whoever_can_read_the_model_can_read_the_weights(model):
    files = [path for path in model.snapshot.directory.iterdir() if path.suffix]
    assert len({path.stat().st_mode for path in files}) == 1


def test_coverage_counts_the_words_that_were_read(model):
    firsts = ["", "cat 猫", "cat " * 30_000, "\ud800 [SEP] cat"]
    seconds = ["?!", "rain snow", "rain", "rain"]
    found = model.classify(firsts, text_pairs=seconds).predictions
    assert [p.coverage for p in found] == pytest.approx([0, 0.75, (LONGEST - 3) / 30_001, 1])
    assert list(found[0].probabilities.values()) == pytest.approx([0.5, 0.5])
    alone = model.classify(firsts[1:2], text_pairs=seconds[1:2]).predictions[0]
    assert alone.probabilities == pytest.approx(found[1].probabilities, abs=1e-5)


def test_an_effect_is_the_change_in_log_odds_without_the_word(model):
    found = model.classify(["Cat dog"], text_pairs=["rain"], explain=True).predictions[0]
    assert [word.word for word in found.words] == ["Cat", "dog", "rain"]
    without = model.classify(["dog", "Cat", "Cat dog"], text_pairs=["rain", "rain", ""])
    p = np.array([each.probabilities[found.name] for each in [found, *without.predictions]])
    whole, *others = np.log(p / (1 - p))
    assert [word.effect for word in found.words] == pytest.approx(whole - others, abs=1e-3)


def test_the_library_the_command_and_the_route_agree(model, cli, tmp_path, monkeypatch):
    expected = asdict(model.classify(**ASKED))
    # One process answers for all three, which saves starting two more.
    remote = model.opened(open_classifier, "second").remote
    monkeypatch.setattr("nearword.text_models.classifiers.hosting.Remote", lambda *_, **__: remote)
    with client(model) as http:
        assert http.post("/v1/classify", json=ASKED).json() == expected
    command = ["classify", model.snapshot.directory]
    typed = [*ASKED["texts"], *(f"--pair={text}" for text in ASKED["text_pairs"])]
    assert cli(*command, *typed, "--json").json() == expected
    table = write_table(tmp_path / "t.csv", zip(*ASKED.values(), strict=True), ("text", "b"))
    printed = cli(*command, "--texts", table, "--pair-column", "b", "--csv").out
    rows = [(row["pair"], row["label"]) for row in csv.DictReader(io.StringIO(printed))]
    assert rows == [("rain snow", "weather"), ("cat dog", "animals")]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"texts": ["a"]}, 422, "labels pairs"),
        ({"texts": ["a"], "text_pairs": ["b", "c"]}, 422, "one for each"),
        ({"texts": ["a" * 70_000] * 2, "text_pairs": ["a" * 70_000] * 2}, 413, "250,000"),
        ({"texts": ["a " * 200], "text_pairs": ["b"], "explain": True}, 413, "200"),
    ],
)
def test_the_route_refuses(model, body, status, message):
    with client(model) as http:
        response = http.post("/v1/classify", json=body)
    assert response.status_code == status and message in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--text-column", "body"], "--text-column needs --data"),
        (["--data", "t.csv", "--pair-column", "b"], "--pair-column needs --encoder"),
        (["--data", "t.csv", "--epochs", 2], "--epochs needs --encoder"),
        (["--encoder", "a/b", "--epochs", 2], "--epochs needs --data"),
        (["--encoder", "a/b", "--data", "t.csv", "--epochs", 0], "at least 1"),
        (
            ["--encoder", "a/b", "--data", "t.csv", "--learning-rate", "nan"],
            "--learning-rate is nan",
        ),
        (["--encoder", "./no/such/folder"], "neither a folder nor a hub name"),
    ],
)
def test_flags_that_do_not_go_together(cli, directory, flags, message):
    result = cli("train-classifier", directory, *flags)
    assert result.status == 1 and message in result.err


def test_new_vectors_keep_it_as_it_is(model, copy, topic_corpus, caplog):
    retrained = nearword_trainer.train(topic_corpus, copy, overwrite=True, **QUICK)
    assert (
        retrained.snapshot.manifest.parts[PART].files == model.snapshot.manifest.parts[PART].files
    )
    assert "lacks" not in caplog.text and nearword.verify(copy).ok


def test_it_answers_again_after_a_crash(model):
    before = model.classify(**ASKED)
    remote = model.opened(open_classifier, "second").remote
    os.kill(remote.pid, signal.SIGKILL)
    eventually(lambda: remote.pid is None)
    assert model.classify(**ASKED) == before


def test_weights_that_do_not_fit_are_a_damaged_model(model, copy):
    snapshot = model.snapshot
    with amended_model(copy, "test") as draft:
        config = snapshot.json(PART, "config") | {"num_hidden_layers": 3}
        others = draft.parts[PART].files
        draft.put(PART, {"config": config}, snapshot.meta(PART))
        draft.parts[PART].files.update({r: f for r, f in others.items() if r != "config"})
    with pytest.raises(nearword.DamagedModel, match="no weights for"):
        nearword.load(copy).classify(**ASKED)


PIPELINE = """
import json, sys, transformers
pipeline = transformers.pipeline("text-classification", sys.argv[1], top_k=None, device="cpu")
pairs = [{"text": a, "text_pair": b} for a, b in zip(*json.loads(sys.argv[2]).values())]
print(json.dumps([{s["label"]: s["score"] for s in scores} for scores in pipeline(pairs)]))
"""


def test_an_attached_model_equals_transformers_pipeline(model, directory, tmp_path):
    folder = as_folder(model, tmp_path / "tuned")
    train_classifier(directory, encoder=folder, name="attached")
    command = [sys.executable, "-c", PIPELINE, folder, json.dumps(ASKED)]
    expected = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    found = nearword.load(directory).classify(**ASKED).predictions
    assert [p.probabilities for p in found] == [pytest.approx(e, abs=1e-5) for e in expected]


def test_a_model_with_no_head_is_not_attached(directory, tmp_path):
    with pytest.raises(nearword.UnknownModel, match="Give `data`"):
        train_classifier(directory, encoder=tiny_bert(tmp_path / "bert"))
    assert not nearword.load(directory).info().parts


def test_the_published_distilbert_scores_its_published_accuracy(directory, data):
    try:
        train_classifier(directory, encoder=SST_2)
    except nearword.UnknownModel as error:
        lacking(error.message)
    lines = (data / "sst" / "glue-dev.tsv").read_text(encoding="utf-8").splitlines()[1:]
    texts, labels = zip(*(line.split("\t") for line in lines), strict=True)
    with client(directory) as http:
        answer = http.post("/v1/sentiment", json={"texts": texts}).json()
    assert answer["labels"] == ["negative", "positive"]
    right = [
        p["label"] == int(label) for p, label in zip(answer["predictions"], labels, strict=True)
    ]
    assert round(100 * np.mean(right), 2) == 91.06
