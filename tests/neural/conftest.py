import numpy as np
import pytest

from nearword.transformer import Transformer
from support.topics import TOPICS
from support.transformers import tiny_bert


@pytest.fixture(scope="session")
def bert_folder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("transformers") / "tiny-bert")


@pytest.fixture(scope="session")
def bert(bert_folder):
    with Transformer(bert_folder) as transformer:
        yield transformer


@pytest.fixture
def warm_bert(bert, bert_folder, monkeypatch):
    """The folder, with every `Transformer` using `bert`'s process: each start takes seconds."""
    monkeypatch.setattr(
        "nearword.questions.contextual.encoder.Remote", lambda *_, **__: bert.remote
    )
    monkeypatch.setattr(bert.remote, "close", lambda: None)
    return str(bert_folder)


@pytest.fixture(scope="session")
def banks(tmp_path_factory):
    """A model with its text, where "bank" has one kind of context 45 times and another 15.

    Many lines are copies of others, which must not make senses of their own.
    """
    from nearword_trainer import train

    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("banks")
    rivers = [f"river Bank {random.choice(TOPICS['animals'])} cat dog fox" for _ in range(45)]
    money = [f"{random.choice(TOPICS['food'])} soup rice cake bank account" for _ in range(15)]
    others = [" ".join(random.choice(TOPICS["music"], 7)) for _ in range(100)]
    lines = random.permutation([*rivers, *money, *others, "once"])
    (folder / "banks.txt").write_text("\n\n".join(lines))
    options = {"algorithm": "hal", "dim": 8, "min_count": 1, "keep_text": True, "threads": 1}
    return train(folder / "banks.txt", folder / "banks", **options)
