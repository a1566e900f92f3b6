import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.questions.words.evidence import evidence
from nearword_trainer import train, train_split
from nearword_trainer.corpus import splits as portions
from support.topics import QUICK, topic_documents

OPTIONS = QUICK | {"text_column": "text", "epochs": 1, "min_count": 3, "deterministic": True}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("split") / "speeches.csv"
    weeks = ["Week 10", "week 9", "../up", "WEEK 10"]
    rows = [(weeks[n % 4], text) for n, (_, text) in enumerate(topic_documents(80))]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("Week", "text"), *rows, ("tiny", "cat"), ("", "cat dog")])
    return path


def test_each_model_is_the_one_that_where_would_train(table, tmp_path, caplog):
    options = OPTIONS | {"keep_text": True, "replicates": 2, "max_vocab": 40}
    models = train_split(table, tmp_path / "out", split_by="week", **options)
    assert list(models) == ["../up", "week 9", "Week 10"]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"_._up", "week 9", "Week 10"}
    assert "No model for week=tiny" in caplog.text and "1 documents have no week" in caplog.text
    alone = train(table, tmp_path / "alone", where="week=week 9", metadata="week", **options)
    split = models["week 9"]
    assert split.words() == alone.words()
    assert np.array_equal(split.space.vectors, alone.space.vectors)
    assert split.snapshot.has("replicates")
    assert evidence(split, "the", "of") == evidence(alone, "the", "of")
    assert split.info().corpus["tokens_read"] == alone.info().corpus["tokens_read"]


def test_an_existing_model_is_refused_before_any_is_trained_unless_resuming(table, tmp_path):
    first = train_split(table, tmp_path, split_by="week", **OPTIONS)
    (tmp_path / "_._up").rename(tmp_path / "moved")
    with pytest.raises(nearword.WriteRefused, match="overwrite"):
        train_split(table, tmp_path, split_by="week", **OPTIONS)
    assert not (tmp_path / "_._up").exists()
    resumed = train_split(table, tmp_path, split_by="week", resume=True, **OPTIONS)
    assert [resumed[week].version == first[week].version for week in first] == [False, True, True]


def test_too_many_values_or_no_such_column_leave_nothing(table, tmp_path, monkeypatch):
    monkeypatch.setattr(portions, "MAX_VALUES", 3)
    with pytest.raises(nearword.TooLarge, match="coarser"):
        train_split(table, tmp_path / "a" / "b", split_by="week", **OPTIONS)
    with pytest.raises(nearword.InvalidFile, match="no column 'party'"):
        train_split(table, tmp_path / "a" / "b", split_by="party", **OPTIONS)
    assert not list(tmp_path.iterdir())


def test_files_are_split_by_a_table_about_them(tmp_path, cli):
    (tmp_path / "texts").mkdir()
    for name, (_, text) in zip("abc", topic_documents(3), strict=True):
        (tmp_path / "texts" / f"{name}.txt").write_text(text)
    (tmp_path / "about.csv").write_text("file,decade,author\na,1990.0,X\nb,2000,Y\nc,1990,Z\n")
    ran = cli(
        *("train", tmp_path / "texts", "--out", tmp_path / "out", "--split-by", "decade"),
        *("--metadata-table", tmp_path / "about.csv", "--keep-text", "--min-count", 1, "--dim", 16),
    )
    assert ran.status == 0, ran.err
    model = nearword.load(tmp_path / "out" / "2000")
    assert evidence(model, model.words(1)[0]).passages[0].metadata["author"] == "Y"


def test_several_columns_give_a_model_for_each_combination(tmp_path, cli):
    keys = [("R", 1991, 1), ("D", 1995, 1), ("r", 2003, 1), ("R", 1998, 1), ("", 1991, 1)]
    rows = [(*keys[n % 5], text) for n, (_, text) in enumerate(topic_documents(50))]
    with (path := tmp_path / "speeches.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("party", "year", "term", "text"), *rows])
    models = train_split(path, tmp_path / "a", split_by=["party", "year"], period=10, **OPTIONS)
    assert list(models) == ["D_1990-1999", "R_1990-1999", "R_2000-2009"]
    alone = train(path, tmp_path / "b", where=["party=R", "year=1991", "year=1998"], **OPTIONS)
    assert np.array_equal(models["R_1990-1999"].space.vectors, alone.space.vectors)
    command = ("train", path, "--text-column", "text", "--dim", 8, "--out", tmp_path / "c")
    assert "none of party, term" in cli(*command, "--split-by", "party,term", "--period", 10).err
    assert "no party or no Term" in cli(*command, "--split-by", "party", "--split-by", "Term").err
    assert {folder.name for folder in (tmp_path / "c").iterdir()} == {"D_1", "R_1"}


@given(st.lists(st.text("aA./\\_-2 \0é", min_size=1, max_size=4)))
def test_folder_names_are_distinct_and_stay_inside(values):
    names = portions.folder_names(values)
    assert len({name.casefold() for name in names}) == len(values)
    assert not any(name[0] in ".-" or set(name) & set("/\\\0") for name in names)
