"""The general sentiment classifier, on a tiny random encoder."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import nearword
from nearword.store.writer import amended_model
from nearword_trainer import train, train_classifier
from nearword_trainer.classifier import general
from support.classifiers import write_treebank
from support.sentiment import LAYERS, POSITIONS, WIDTH, offer_tiny_encoder, without_hub
from support.service import client
from support.topics import QUICK

PART = "classifier.sentiment"
TEXTS = ["The film is good.", "The film is not good.", "The milk is good.", "👍", "good " * 900]


@pytest.fixture
def weights(tmp_path, monkeypatch):
    (tmp_path / "hub").mkdir()
    return offer_tiny_encoder(tmp_path / "hub", monkeypatch)


@pytest.fixture
def model(directory, weights):
    train_classifier(directory)
    return nearword.load(directory)


def chances(model, texts):
    return np.array([list(p.probabilities.values()) for p in model.sentiment(texts).predictions])


def test_the_packages_weights_stay_under_three_megabytes():
    assert general.WEIGHTS.stat().st_size <= 3_000_000


def test_every_face_answers_from_the_folder_alone(cli, directory, weights, tmp_path):
    assert cli("train-classifier", directory).status == 0
    shutil.rmtree(tmp_path / "hub")
    model = nearword.load(directory)
    assert {path.suffix for path in directory.glob("classifier.*")} == {".npy", ".json"}
    printed = cli("sentiment", directory, *TEXTS, "--json").json()
    assert printed["tier"] == "accurate" and all(p["sentiment"] for p in printed["predictions"])
    # The stand-in asks for odds that it never reaches.
    assert {p["caution"] for p in printed["predictions"]} == {"unsure"}
    with client(model) as http:
        assert http.post("/v1/sentiment", json={"texts": TEXTS}).json() == printed
        assert http.post("/v1/sentiment", json={"texts": ["qx" * 50_000]}).status_code == 413


def test_an_answer_does_not_depend_on_the_other_texts(model):
    alone = np.vstack([chances(model, [text]) for text in TEXTS])
    assert chances(model, TEXTS) == pytest.approx(alone, abs=1e-5)
    assert len(np.unique(alone.round(4), axis=0)) == len(TEXTS)


def test_the_end_of_a_long_text_is_read(model):
    first, second = chances(model, [TEXTS[-1] + end for end in ("good", "film")])
    assert not np.allclose(first, second, atol=1e-7, rtol=0)


def test_typography_changes_no_answer(model):
    typed = ["it isn't  good", "it isn’t\u00a0good\n", "IT ISN'T GOOD", "<p>it isn't go\xadod</p>"]
    assert len(np.unique(chances(model, typed).round(9), axis=0)) == 1


def test_another_language_or_no_text_gets_no_verdict(cli, model, directory):
    texts = ["La comida estaba muy fría.", "Das Essen war leider kalt.", "这个电池很差", " ", ""]
    for found in model.sentiment(texts, explain=True).predictions:
        assert (found.sentiment, found.positive, found.caution) == (None, None, "unfamiliar")
        assert not any(word.effect for word in found.words)
    printed = cli("sentiment", directory, texts[0]).out
    assert "another language" in printed and "neutral" not in printed


def test_an_effect_is_the_fall_in_log_odds(model):
    whole, without = model.sentiment(["it is not good", "it is good"], explain=True).predictions
    odds = [np.log(p.positive / (1 - p.positive)) for p in (whole, without)]
    assert (whole.words[2].word, whole.words[2].effect) == ("not", pytest.approx(odds[0] - odds[1]))


def test_it_outlives_the_vectors(model, directory, topic_corpus):
    train(topic_corpus, directory, overwrite=True, **QUICK)
    assert nearword.load(directory).sentiment(TEXTS) == model.sentiment(TEXTS)


def test_it_can_teach(model, directory, tmp_path, linear_only):
    (tmp_path / "own.txt").write_text("The battery is new.\nThe screen is dull.")
    trees, own = write_treebank(tmp_path / "trees"), tmp_path / "own.txt"
    train_classifier(directory, trees, teacher="sentiment", unlabelled=own, name="fast")
    assert nearword.load(directory).snapshot.meta("classifier.fast")["model_labelled"] == 2


def test_without_the_hub_nothing_changes(directory, monkeypatch):
    without_hub(monkeypatch)
    version = nearword.load(directory).version
    with pytest.raises(nearword.InvalidFile, match="HF_ENDPOINT"):
        train_classifier(directory)
    assert nearword.load(directory).version == version


@pytest.mark.parametrize(
    "changed",
    [
        {"merge": np.zeros((LAYERS, 3, 3), "i1")},
        {"embeddings": np.zeros(3, "i1")},
        {"head_bias": np.full(5, np.nan, "f4")},
        {"pieces": ["a"]},
        {"merges": [["no such", "pieces"]]},
        {"merges": {"a": 1}},
    ],
)
def test_files_that_disagree_are_a_damaged_model(model, directory, changed):
    stored = model.snapshot
    files = {
        role: stored.json(PART, role) if file.name.endswith(".json") else stored.array(PART, role)
        for role, file in stored.manifest.parts[PART].files.items()
    }
    with amended_model(directory, "test") as draft:
        draft.put(PART, files | changed, stored.meta(PART))
    with pytest.raises(nearword.DamagedModel, match="disagree"):
        nearword.load(directory).sentiment(["good"])


def test_it_answers_without_torch_and_reports_to_nobody(model, directory):
    script = f"""
import os, sys
sys.modules.update(torch=None, transformers=None, numba=None)
import nearword
from nearword_trainer import train_classifier
assert nearword.load({str(directory)!r}).sentiment(["good"]).predictions[0].sentiment
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_it_computes_what_transformers_does(model, weights, tmp_path):
    import torch
    from tokenizers import Tokenizer
    from transformers import RobertaConfig, RobertaModel

    encoder, own = weights
    encoder["encoder.layer.1.intermediate.dense.weight"] += (
        own["up.1_expand"] @ own["down.1_expand"]
    )
    config = RobertaConfig(
        vocab_size=len(encoder["embeddings.word_embeddings.weight"]),
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=WIDTH // 64,
        intermediate_size=4 * WIDTH,
        max_position_embeddings=POSITIONS,
        type_vocab_size=1,
        layer_norm_eps=1e-5,
    )
    reference = RobertaModel(config, add_pooling_layer=False).eval().requires_grad_(False)
    reference.load_state_dict({name: torch.from_numpy(array) for name, array in encoder.items()})
    tokenizer = Tokenizer.from_file(str(tmp_path / "hub" / "tokenizer.json"))
    for text in TEXTS[:-1]:
        ids = torch.tensor([[0, *tokenizer.encode(f" {text}").ids, 2]])
        pooled = reference(ids).last_hidden_state[0].mean(0).numpy()
        expected = torch.tensor(own["head.weight"] @ pooled + own["head.bias"]).softmax(0).numpy()
        assert chances(model, [text])[0] == pytest.approx(expected, abs=0.015)
