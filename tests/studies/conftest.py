import csv

import pytest

from nearword_trainer import train_split
from support.topics import QUICK, topic_documents

SWAP = {"cat": "piano", "piano": "cat"}


@pytest.fixture(scope="session")
def halves(tmp_path_factory):
    """Models of two halves of one corpus. In the later, cat and piano have changed places."""
    folder = tmp_path_factory.mktemp("halves")
    texts = [text for _, text in topic_documents(800)]
    swapped = [" ".join(SWAP.get(word, word) for word in text.split()) for text in texts[400:]]
    rows = [(1900, text) for text in texts[:400]] + [(2000, text) for text in swapped]
    with (folder / "corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("year", "text"), *rows])
    options = QUICK | {
        "text_column": "text",
        "replicates": 3,
        "subsample": 0,
        "deterministic": True,
    }
    return train_split(folder / "corpus.csv", folder / "models", split_by="year", **options)
