"""Keeping a model up to date, night by night."""

import json
from collections import Counter
from itertools import chain

import numpy as np
import pytest

import nearword
from nearword_trainer import train
from nearword_trainer.pipeline import updating
from support.service import client
from support.topics import QUICK, topic_documents

RUN = {"threads": 1, "replicates": 0}


def baskets(count, seed, items=12):
    """Baskets from one aisle each. An item's name starts with its aisle."""
    random = np.random.default_rng(seed)
    aisles = random.choice([*"ABCD"], count)
    return [[f"{a}-{n} x" for n in random.choice(items, 4, replace=False)] for a in aisles]


def write(path, lists):
    path.write_text("".join(json.dumps({"id": "7", "items": items}) + "\n" for items in lists))
    return path


def counts(model):
    return dict(zip(model.words(), model.space.counts.tolist(), strict=True))


def purity(model, items):
    return np.mean([i[0] == n.word[0] for i in items for n in model.neighbors(i, 5).neighbors])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("shop") / "first.jsonl", baskets(600, 0))
    return train(path, text_column="items", dim=16, window=7, **RUN)


@pytest.fixture
def items(first, tmp_path):
    first.save(tmp_path / "items")
    return tmp_path / "items"


def test_the_counts_are_those_of_all_nights_and_new_items_find_their_aisle(first):
    model, everything = first, baskets(600, 0)
    for night in range(1, 9):
        everything += (today := baskets(12, night, items=15))
        model = train(today, init=model, **RUN)
        expected = {item: n for item, n in Counter(chain(*everything)).items() if n >= 5}
        assert counts(model) == expected
        assert list(counts(model).values()) == sorted(expected.values(), reverse=True)
    new = set(model.words()) - set(first.words())
    assert len(new) > 6 and purity(model, new) > 0.9 and purity(model, first.words()) > 0.95
    assert model.info().settings["window"] == 7


def test_the_obvious_command_can_be_required_and_rolled_back(first, items, tmp_path, cli):
    today = write(tmp_path / "today.jsonl", baskets(200, 1, items=13))
    (tmp_path / "gone.txt").write_text("A-1 x\nnever sold\n")
    command = ["train", today, "--init", items, "--out", items, "--overwrite", "--require"]
    pairs = "".join(f"B-{n} x\tB-12 x\t9\nB-{n} x\tC-12 x\t1\n" for n in range(9))
    (tmp_path / "pairs.tsv").write_text(pairs)
    version = nearword.load(items).version
    assert "Nothing was published" in cli(*command, f"{tmp_path}/pairs.tsv=1").err
    assert nearword.load(items).version == version

    done = cli(*command, f"{tmp_path}/pairs.tsv=0.8", "--retire", tmp_path / "gone.txt")
    assert done.status == 0 and "4 words are new, 1 are retired" in done.err
    assert "A-1 x" not in nearword.load(items) and cli("verify", items).status == 0
    assert cli("rollback", items).status == 0
    assert counts(nearword.load(items)) == counts(first)


def test_a_retired_item_is_forgotten(first):
    updated = train(baskets(50, 1), init=first, **RUN)
    retired = train(baskets(50, 2), init=updated, retire=["A-1 x"], **RUN)
    assert "A-1 x" not in retired
    assert "A-1 x" not in train([["A-1 x", "A-2 x", "A-3 x"]] * 4, init=retired, **RUN)


def test_items_that_were_not_bought_or_are_frozen_stay(first):
    today = [basket for basket in baskets(80, 1, items=13) if basket[0][0] != "A"]
    moved, frozen = (train(today, init=first, freeze=freeze, **RUN) for freeze in (False, True))
    assert np.array_equal(moved["A-1 x"], first["A-1 x"])
    assert not np.array_equal(moved["B-1 x"], first["B-1 x"])
    assert np.array_equal(frozen[first.words()], first.vectors) and purity(frozen, ["B-12 x"]) == 1


def test_past_the_limit_the_next_update_starts_a_new_base(first, monkeypatch):
    monkeypatch.setattr(updating, "MAX_PAIRS", 10)
    model = train(baskets(50, 1), init=first, **RUN)
    assert "updates" not in model.info().parts
    assert train(baskets(50, 2), init=model, **RUN).space.counts.sum() == 4 * 700


def test_a_text_model_keeps_its_phrases(tmp_path):
    texts = [text.replace("cat", "New York") for _, text in topic_documents()]
    model = train(out=tmp_path / "m", texts=texts, phrases=True, **QUICK | RUN | {"min_count": 5})
    more = ["dog New York ferret horse", "rain snow"] * 3
    updated = train(out=tmp_path / "m", texts=more, init=model, overwrite=True, **RUN)
    assert counts(updated)["new_york"] == counts(model)["new_york"] + 3
    assert updated.space.phrases == model.space.phrases and "ferret" not in updated
    with pytest.raises(nearword.WriteRefused, match="would be lost"):
        train(out=tmp_path / "m", texts=more, init=model, overwrite=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"update": True, "keep_text": True}, "only the latest"),
        ({"retire": ["A-1 x"], "init": None}, "Name it with `init`"),
        ({"retire": ["A-1 x"], "update": False}, "do not give"),
        ({"corpus": [["p", "q"]] * 9}, "nothing to update"),
    ],
)
def test_what_cannot_be_an_update_is_refused(first, options, cause):
    with pytest.raises(nearword.InvalidRequest, match=cause):
        train(**{"corpus": baskets(9, 1), "init": first} | options)


def test_a_model_without_counts_is_not_updated(tmp_path):
    imported = nearword.from_vectors(["a", "b"], np.eye(2))
    with pytest.raises(nearword.InvalidRequest, match="has none"):
        train([["a", "b"]] * 9, init=imported, update=True)


def test_a_basket_is_answered_for_its_known_items(first):
    known, basket = ["A-1 x", "A-2 x"], ["A-1 x", "NEW 1", "A-2 x"]
    with client(first) as http:
        answer = http.post("/v1/search", json={"positive": basket}).json()
        assert http.post("/v1/search", json={"positive": ["NEW 1", "NEW 2"]}).status_code == 404
    assert answer["missing"] == ["NEW 1"]
    assert [n["word"] for n in answer["neighbors"]] == [
        n.word for n in first.search(known).neighbors
    ]
    with pytest.raises(nearword.UnknownWord):
        first.search(query='"A-1 x" - "A-2 x" + NEW')


def test_items_may_be_numbers():
    numbered = [[1, 2, 3], [4, 5, 6], [1, 2, 7]] * 9
    model = train(numbered, init=train(numbered, dim=4, **RUN), retire=np.array([7]), **RUN)
    assert counts(model) == {"1": 36, "2": 36, "3": 18, "4": 18, "5": 18, "6": 18}
    assert counts(train([[1, 4]], init=model, **RUN))["4"] == 19


def test_an_update_is_not_split(items, tmp_path, cli):
    flags = ["--init", items, "--out", tmp_path / "m", "--split-by", "id", "--retire", "A-1 x"]
    assert "Leave out --split-by" in cli("train", write(tmp_path / "t.jsonl", []), *flags).err
