"""Taggers and readers: tiny ones that are fine-tuned here, from the files that users have."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import nearword
from nearword.parts.span_finders import open_reader, open_tagger
from nearword_trainer import train, train_reader, train_tagger
from support.service import client
from support.topics import FILLERS, TOPICS
from support.transformers import LONGEST, tiny_bert

ANIMALS = TOPICS["animals"][:3]
SCHEDULE = {"epochs": 4, "learning_rate": 0.01}


def sentences(count):
    """Fillers with one animal among them."""
    random = np.random.default_rng(0)
    for _ in range(count):
        words = random.choice(FILLERS[:5], random.integers(3, LONGEST - 10)).tolist()
        words.insert(random.integers(len(words)), animal := str(random.choice(ANIMALS)))
        yield words, animal


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spans")
    encoder, lines, questions = tiny_bert(folder / "bert"), [], []
    random = np.random.default_rng(0)
    for words, animal in sentences(200):
        mixed = random.choice([*ANIMALS, *FILLERS[:5]], LONGEST - 2)
        lines += [f"{word} {'B-ANIMAL' if word in ANIMALS else 'O'}" for word in mixed] + [""]
        answers = [{"text": animal, "answer_start": 0}]
        questions.append({"context": " ".join(words), "question": "he?", "answers": answers})
    (folder / "tags.txt").write_text("\n".join(lines))
    (folder / "squad.json").write_text(json.dumps(questions))
    (folder / "corpus.txt").write_text("\n\n".join(q["context"] for q in questions))
    train(folder / "corpus.txt", folder / "m", algorithm="hal", dim=4, keep_text=True, threads=1)
    train_tagger(folder / "m", folder / "tags.txt", encoder=encoder, **SCHEDULE)
    train_reader(folder / "m", folder / "squad.json", encoder=encoder, **SCHEDULE)
    return nearword.load(folder / "m")


@pytest.mark.slow
def test_both_learn_and_are_scored(model):
    parts = model.info().parts
    assert parts["tagger.default"]["scores"]["f1"] > 0.9
    assert parts["reader.default"]["scores"]["exact_match"] > 0.9
    assert nearword.verify(model.snapshot.directory).ok


@pytest.mark.slow
def test_every_word_of_a_long_text_is_tagged_at_its_offset(model):
    lines = list(sentences(20))
    text = "😀\ud800 " + "\r\n".join(" ".join(words).upper() for words, _ in lines)
    empty, long = model.tag([" ", text]).results
    found = [span for span in long.spans if span.start > 2]
    assert empty.spans == [] and all(text[s.start : s.end] == s.text for s in found)
    assert [(s.text.lower(), s.label) for s in found] == [(a, "ANIMAL") for _, a in lines]


@pytest.mark.slow
@pytest.mark.parametrize("before", [0, LONGEST - 6, 5 * LONGEST])
def test_an_answer_is_found_anywhere_in_a_long_context(model, before):
    context = f"{FILLERS[0]} " * before + ANIMALS[0] + f" {FILLERS[1]}" * 30
    best, *others = model.answer("he?", context).answers
    assert (best.text, best.start) == (ANIMALS[0], context.index(ANIMALS[0]))
    assert all(other.end <= best.start or other.start >= best.end for other in others)
    assert best.score + sum(other.score for other in others) <= 1


@pytest.mark.slow
def test_with_no_context_the_document_is_cited(model):
    best = model.answer(f"{ANIMALS[1]}?").answers[0]
    assert best.passage.split() == list(sentences(200))[best.document][0]
    assert best.passage[best.start : best.end] == best.text
    assert model.answer("qzxv?").answers == []


@pytest.mark.slow
def test_the_library_the_commands_and_the_routes_agree(model, cli, monkeypatch):
    text, directory = f"{FILLERS[0]} {ANIMALS[0]}", model.snapshot.directory
    tagged, answered = asdict(model.tag([text])), asdict(model.answer("he?", text))
    hosts = {"tagger": model.opened(open_tagger, "default")}
    hosts["reader"] = model.opened(open_reader, "default")
    monkeypatch.setattr("nearword.parts.span_finders.host", lambda _, part, __: hosts[part[:6]])
    assert cli("tag", directory, text, "--json").json() == tagged
    assert cli("answer", directory, "he?", "--context", text, "--json").json() == answered
    assert "document" in cli("answer", directory, ANIMALS[0]).out
    with client(model) as http:
        assert http.post("/v1/tag", json={"texts": [text]}).json() == tagged
        assert http.post("/v1/answer", json={"question": "he?", "context": text}).json() == answered
        assert http.post("/v1/tag", json={"texts": ["!?" * 50_000]}).status_code == 413
        assert http.post("/v1/answer", json={"question": "a " * 99}).status_code == 413


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["tag", "text"], "train-tagger"),
        (["answer", "Who?", "--context", "Ada"], "train-reader"),
        (["answer", " "], "QUESTION is empty"),
        (["train-tagger", "--encoder", "a/b", "--epochs", 2], "--epochs needs --data"),
        (["train-reader", "--encoder", "a/b", "--data", "no.json"], "does not exist"),
    ],
)
def test_a_mistake_is_named(cli, directory, command, message):
    result = cli(command[0], directory, *command[1:])
    assert result.status == 1 and message in result.err
