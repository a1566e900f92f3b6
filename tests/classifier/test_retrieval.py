"""Finding a question's passages in the kept text."""

import numpy as np
import pytest

from nearword.questions.texts.retrieval import retrieve
from nearword_trainer import train
from support.classifiers import write_table
from support.topics import FILLERS

FACTS = {3: "the violin was made in Cremona", 7: "Zürich has one harp", 8: "a violin"}


@pytest.fixture(scope="module")
def documents():
    random = np.random.default_rng(0)
    halves = [" ".join(random.choice(FILLERS, 2000 if at == 3 else 9)) for at in range(12)]
    return [f"{half}\n{FACTS.get(at, 'so')} {half}" for at, half in enumerate(halves)]


@pytest.fixture(scope="module")
def model(documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("retrieval")
    rows = [(text, f"n{at}") for at, text in enumerate(documents)]
    table = write_table(folder / "t.csv", rows, ("text", "id"))
    options = {"algorithm": "hal", "dim": 4, "min_count": 2, "keep_text": True, "threads": 1}
    return train(table, folder / "m", text_column="text", metadata=["id"], **options)


@pytest.mark.parametrize(("question", "at"), [("Violin made where, Cremona?", 3), ("zürich?", 7)])
def test_the_best_passage_holds_the_fact_and_cites_its_document(model, question, at):
    best = retrieve(model, question, 2)[0]
    assert FACTS[at] in best.text and (best.document, best.metadata) == (at, {"id": f"n{at}"})


def test_a_passage_is_whole_words_of_one_document(model, documents):
    passages = retrieve(model, " ".join([*FILLERS[:3], "harp"]), 50)
    assert len(passages) > 20
    for text, document, _ in passages:
        assert f" {' '.join(text.split())} " in f" {' '.join(documents[document].split())} "


def test_unknown_words_find_nothing(model):
    assert retrieve(model, "qzxv remon \ud800?", 3) == []
