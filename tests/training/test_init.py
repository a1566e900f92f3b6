"""Starting from another model, with --init."""

import numpy as np
import pytest

import nearword
from nearword_trainer import train, train_split
from support.models import build_model
from support.service import client
from support.topics import TOPICS, topic_documents

OLD = [word for words in TOPICS.values() for word in words[2:]]
NEW = [word for words in TOPICS.values() for word in words[:2]]
RUN = {"epochs": 4, "subsample": 0, "deterministic": True, "threads": 1}


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    """An import that lacks two words of each topic, has one in capitals, and has one of its own."""
    random = np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(4, 15)), 10, axis=0) + random.normal(0, 0.5, (40, 15))
    words = [word.title() if word == "horse" else word for word in OLD]
    folder = tmp_path_factory.mktemp("models") / "parent"
    return build_model(folder, ["unseen", *words], np.vstack([np.ones(15), vectors]) / 100)


def files(model):
    return {
        path: path.read_bytes() for path in model.snapshot.directory.iterdir() if path.is_file()
    }


def placed(model):
    """The share of the new words whose nearest old word is of their topic."""
    old = model.space.unit([model.space.row(word) for word in OLD])
    nearest = [np.argmax(old @ model.vector(word)) for word in NEW]
    return np.mean(np.array(nearest) // 10 == np.arange(len(NEW)) // 2)


@pytest.mark.parametrize("algorithm", ["sgns", "cbow"])
def test_new_words_join_the_old_ones_in_their_space(parent, topic_corpus, algorithm):
    before = files(parent)
    model = train(topic_corpus, init=parent, algorithm=algorithm, **RUN)
    assert placed(model) == 1
    assert {*parent.words(), *NEW} <= set(model.words())
    assert np.array_equal(model.vector("unseen"), parent.vector("unseen"))
    after = model.space.unit([model.space.row(word) for word in OLD])
    cosines = np.sum(parent.space.unit(slice(1, None)) * after, axis=1)
    assert 0.85 < cosines.mean() < cosines.max() < 0.999999
    assert model.info().settings["parent"]["version"] == parent.version
    assert files(parent) == before


def test_the_service_names_files_without_their_paths(parent, topic_corpus, tmp_path):
    table = tmp_path / "dates.csv"
    table.write_text(f"file,year\n{topic_corpus.name},1860\n")
    with client(train(topic_corpus, init=parent, metadata_table=table, **RUN)) as http:
        answer = http.get("/v1/info")
    assert answer.json()["settings"]["metadata_table"] == "dates.csv"
    assert answer.json()["settings"]["init"] == "parent"
    assert parent.snapshot.directory.parent.name not in answer.text


def test_frozen_words_stay_in_every_replicate(parent, topic_corpus, tmp_path, cli):
    flags = ["--init", parent.snapshot.directory, "--freeze", "--replicates", 2, "--keep-text"]
    flags += ["--deterministic"]
    assert cli("train", topic_corpus, "--out", tmp_path / "m", *flags).status == 0
    model = nearword.load(tmp_path / "m")
    assert placed(model) == 1
    assert all(np.array_equal(model.vector(word), parent.vector(word)) for word in parent.words())
    assert model.similarity("cow", "unseen").interval.low == pytest.approx(
        parent.similarity("cow", "unseen").score, abs=1e-5
    )
    assert cli("verify", tmp_path / "m").status == 0


def test_the_models_of_a_split_share_one_space(parent, tmp_path):
    rows = [f'{n % 2},"{text}"\n' for n, (_, text) in enumerate(topic_documents(200))]
    (tmp_path / "t.csv").write_text("half,text\n" + "".join(rows))
    options = {"text_column": "text", "init": parent, **RUN}
    a, b = train_split(tmp_path / "t.csv", split_by="half", **options).values()
    units = [model.space.unit([model.space.row(word) for word in NEW]) for model in (a, b)]
    assert ((units[0] @ units[1].T).argmax(axis=1) // 2 == np.arange(len(NEW)) // 2).all()


def test_a_trained_parent_lends_its_tokenizer_and_ngrams(topic_corpus):
    first = train(topic_corpus, algorithm="subword", dim=16, keep_case=True, **RUN)
    second = train(texts=["cat dog Ferret"] * 9, init=first, **RUN)
    assert "Ferret" in second.words()
    assert np.array_equal(second.vector("thundery"), first.vector("thundery"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dim": 8}, "has 15 dimensions"),
        ({"algorithm": "lsa"}, "not lsa"),
        ({"device": "torch-cpu"}, "this machine's CPU"),
        ({"init": None, "freeze": True}, "Name it with `init`"),
        ({"token_pattern": "."}, "shares no word"),
    ],
)
def test_what_cannot_work_is_refused(parent, topic_corpus, options, cause):
    with pytest.raises(nearword.InvalidRequest, match=cause):
        train(topic_corpus, **{"init": parent} | options)


def test_the_parent_is_replaced_only_if_asked(parent, topic_corpus, tmp_path):
    parent.save(folder := tmp_path / "m")
    before = files(nearword.load(folder))
    with pytest.raises(nearword.WriteRefused, match="overwrite"):
        train(topic_corpus, folder, init=folder)
    with pytest.raises(nearword.InvalidRequest, match="is inside"):
        train(topic_corpus, folder / "child", init=folder, overwrite=True)
    assert files(nearword.load(folder)) == before and not (folder / "child").exists()
    assert placed(train(topic_corpus, folder, init=folder, overwrite=True, **RUN)) == 1
