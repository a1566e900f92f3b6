import logging
import shutil
import time

import numpy as np
import pytest
import torch

import nearword
from nearword.lifecycle.integrity import rollback, verify
from nearword.text_models.language.tokenizer import END
from nearword_trainer import train, train_lm
from nearword_trainer.language import network
from support.language import NOISES, with_language_model, write_sentences
from support.stores import flip, path_of, rewrite_file
from support.topics import QUICK

pytestmark = pytest.mark.slow


def random_network(size):
    torch.manual_seed(0)
    counts = 1e4 / torch.arange(1, size + 1)
    return network.LstmNetwork(torch.randn(size, 12), counts, dropout=0.5).eval()


def test_the_arrays_answer_as_torchs_lstm_does():
    made, line = random_network(30), torch.tensor([5, 9, 2, 2, 17, END])
    states, _ = made.lstm(made.embedding[line.roll(1)])
    logits = made.projection(states) @ made.embedding.T + made.output_bias
    expected = torch.nn.functional.cross_entropy(logits, line, reduction="none").detach()
    assert made.to_numpy().losses(line.numpy()) == pytest.approx(expected.numpy(), abs=1e-5)
    loss, _ = made(line.roll(1)[:, None], line[:, None], None)
    assert loss.item() == pytest.approx(expected.mean().item(), abs=1e-5)


def test_sampled_negatives_estimate_the_whole_softmax():
    made, line = random_network(5000), torch.tensor([5, 900, 2, 4000, 17, END])
    assert made.sampling_probabilities.sum().item() == pytest.approx(
        network.NEGATIVE_SAMPLES, rel=0.01
    )
    losses = [made(line.roll(1)[:, None], line[:, None], None)[0].item() for _ in range(50)]
    assert np.mean(losses) == pytest.approx(made.to_numpy().losses(line.numpy()).mean(), abs=0.01)


def test_it_learns_what_no_bigram_can_and_says_what_that_cost(directory, tmp_path, cli):
    own_time = time.process_time()
    text = write_sentences(tmp_path / "a.txt")
    result = cli("train-lm", directory, "--data", text, "--threads", 1, "--json")
    own_time, trained = time.process_time() - own_time, result.json()
    dev, model = trained["scores"]["dev"], nearword.load(directory)
    assert dev["perplexity"] < 0.85 * dev["bigram_perplexity"]
    for animal, noise in NOISES.items():
        assert model.lm_next(f"The old {animal} in the barn", 1).tokens[0].token == noise
    assert trained["from_vectors"] == 9
    assert trained["core_seconds"] > own_time + 0.5, "the child's time counts"
    assert trained.items() <= model.info().parts["lm.word"].items()
    assert "core-seconds" in result.err


def test_nothing_is_replaced_without_overwrite(directory):
    first = with_language_model(directory).lm_next()
    with pytest.raises(nearword.WriteRefused, match="`overwrite=True`"):
        with_language_model(directory, seed=2)
    assert with_language_model(directory, seed=2, name="other").lm_next() == first
    assert with_language_model(directory, seed=2, overwrite=True).lm_next() != first
    assert rollback(directory).lm_next() == first


@pytest.mark.parametrize(
    "wrong", [{"unit": "byte"}, {"name": "pretrained"}, {"name": ""}, {"epochs": 0}, {"seed": -1}]
)
def test_a_bad_option_is_named_before_any_reading(directory, wrong):
    with pytest.raises(nearword.InvalidRequest, match=f"^{next(iter(wrong))} is"):
        train_lm(directory, "absent.txt", **wrong)


def test_new_vectors_keep_the_language_model(directory, topic_corpus, caplog):
    caplog.set_level(logging.INFO, "nearword")
    before = with_language_model(directory).lm_score(["The Cat purrs."])
    retrained = train(topic_corpus, directory, overwrite=True, keep_case=True, **QUICK)
    assert retrained.lm_score(["The Cat purrs."]) == before
    assert "Kept the part 'lm.word'" in caplog.text
    assert verify(directory).ok


def test_a_damaged_one_is_dropped_aloud(directory, topic_corpus, caplog):
    with_language_model(directory)
    flip(path_of(directory, "lm.word", "embedding"))
    assert "lm.word" not in train(topic_corpus, directory, overwrite=True, **QUICK).info().parts
    assert "lacks the part 'lm.word'" in caplog.text


@pytest.mark.parametrize("role", ["tokens", "embedding", "projection"])
def test_files_that_disagree_are_damage(directory, role):
    with_language_model(directory)
    other = path_of(directory, "lm.word", "input_gates").read_bytes()
    rewrite_file(directory, "lm.word", role, b'["</s>", "<unk>"]' if role == "tokens" else other)
    with pytest.raises(nearword.DamagedModel, match="disagree"):
        nearword.load(directory).lm_next()
    assert not verify(directory).ok


def test_one_epoch_of_sst_from_trained_vectors_beats_the_bigram(news, data, tmp_path):
    directory = shutil.copytree(news.snapshot.directory, tmp_path / "news")
    test = train_lm(directory, data / "sst", epochs=1, threads=1).scores["test"]
    assert test.perplexity < test.bigram_perplexity
