"""Data held in Python trains the model that the same data in a file trains."""

import json
import logging
import os

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.files.in_memory import as_paths
from nearword.text.tokenizer import GAPS, SPACE_SYMBOL, Tokenizer, token_line
from nearword_trainer import train, train_split

OPTIONS = {"dim": 4, "epochs": 1, "min_count": 1, "threads": 1, "index": "exact"}
TEXTS = ["The cat sat.", None, "A dog,\nand a cat", "The dog ran"]
COLUMNS = {"Text": TEXTS, "year": [1990, 1991, None, 2001], "other": [1.5, 2.5, 3.5, 4.5]}
BASKETS = [["SKU-12 B", "sku-12 b", "7"], ["7", "É\u00ad", "SKU-12 B"]]


def data_set(columns):
    import datasets  # Which takes seconds, so the tests that use it are slow.

    return datasets.Dataset.from_dict(columns)


def fingerprint(model):
    return model.info().corpus["fingerprint"]


@pytest.fixture(scope="module")
def from_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "texts.csv"
    pd.DataFrame(COLUMNS).to_csv(path, index=False)
    return train(path, text_column="text", metadata="year", keep_text=True, **OPTIONS)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes().set_index("year"),
        lambda columns: pd.DataFrame(columns).itertuples(),
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda columns: pa.table(columns).to_reader(max_chunksize=3),
        lambda columns: (pd.DataFrame(columns)[start : start + 2] for start in (0, 2)),
        pa.record_batch,
        lambda columns: pd.DataFrame(columns).astype("category").set_index(["year", "other"]),
        lambda columns: pd.DataFrame({(name, ""): cells for name, cells in columns.items()}),
        pytest.param(data_set, marks=pytest.mark.slow),
    ],
)
def test_a_table_is_read_as_its_csv_is(table, from_csv):
    model = train(table(COLUMNS), metadata="year", keep_text=True, **OPTIONS)
    assert model.info().corpus == from_csv.info().corpus
    assert model.evidence("dog").passages == from_csv.evidence("dog").passages


@pytest.mark.parametrize(
    "arguments",
    [
        {"corpus": pd.Series(TEXTS)},
        {"corpus": pd.Series([None, *TEXTS], dtype="string")},
        {"corpus": pl.Series(TEXTS)},
        {"corpus": pa.chunked_array([TEXTS])},
        {"corpus": [text and {"in": {"en": text}} for text in TEXTS], "text_column": "in.en"},
        {"texts": iter(TEXTS)},
        {"texts": pd.DataFrame({"review": TEXTS})},
    ],
)
def test_a_column_is_texts(arguments, from_csv):
    assert fingerprint(train(**arguments, **OPTIONS)) == fingerprint(from_csv)


@pytest.mark.slow
def test_a_data_set_s_column_is_texts(from_csv):
    assert fingerprint(train(data_set(COLUMNS)["Text"], **OPTIONS)) == fingerprint(from_csv)


@pytest.mark.parametrize(
    "held",
    [
        iter,
        lambda baskets: [[int(t) if t == "7" else t for t in basket] for basket in baskets],
        lambda baskets: [(*basket, None) for basket in baskets],
        np.array,
        pd.Series,
        pl.Series,
        lambda baskets: pd.DataFrame({"items": list(map(np.array, baskets))}),
    ],
)
def test_token_lists_are_kept_verbatim(held):
    model = train(held(BASKETS), **OPTIONS)
    assert sorted(model.words()) == sorted({token for basket in BASKETS for token in basket})
    assert model.info().corpus["documents"] == 2
    assert (7 in model) == ("7" in model.words())


@pytest.mark.parametrize("token", ['{"a":1}', "a,b,c", "%PDF-1", "\x01", "\ufeffa", "govern-"])
def test_tokens_are_never_taken_for_a_kind_of_file_or_joined(token, caplog):
    model = train([[token]] * 4 + [["b,c,d", token]], unwrap=True, dehyphenate=True, **OPTIONS)
    assert (model.words(), model.info().corpus["documents"]) == ([token, "b,c,d"], 5)
    assert "table" not in caplog.text


def test_a_file_s_list_of_sentences_is_their_tokens(write, read):
    path = write("a.jsonl", json.dumps({"text": [["a", "B"], ["c"]]}))
    assert read(path, text_column="text", tokenizer=Tokenizer("none")) == ["a B c"]


def test_a_file_of_baskets_is_read_as_its_lists_are(tmp_path, caplog):
    path = tmp_path / "baskets.jsonl"
    path.write_text("".join(json.dumps({"items": basket}) + "\n" for basket in BASKETS))
    model = train(path, text_column="items", keep_text=True, **OPTIONS)
    assert fingerprint(model) == fingerprint(train(BASKETS, **OPTIONS))
    assert len(model.evidence("SKU-12 B").passages) == 2
    with caplog.at_level(logging.WARNING):
        assert "sku" in train(path, text_column="items", tokenizer="words", **OPTIONS).words()
    assert '`tokenizer="none"`' in caplog.text


@given(st.lists(st.text(st.characters(exclude_characters=GAPS + SPACE_SYMBOL), min_size=1)))
def test_any_tokens_survive_their_line(tokens):
    assert Tokenizer("none").tokenize(token_line(tokens)) == tokens


def test_a_table_is_split_by_its_dates():
    dates = pd.to_datetime(["1991-01-02", "1995-03-04", "2001-05-06", "2002-07-08"])
    frame = pd.DataFrame({"text": ["a b c"] * 4, "date": dates})
    assert len(train_split(frame, split_by="date", period=10, **OPTIONS)) == 2


def test_paths_stay_paths_however_they_are_held(tmp_path):
    (tmp_path / "my old letter").write_text("a b c")
    for paths in (tmp_path.glob("*"), pd.Series([str(tmp_path / "my old letter")])):
        assert sorted(train(paths, **OPTIONS).words()) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ["Is it, or http://is/it not? " * 5000]}, "texts="),
        ({"corpus": "my letter.txt"}, "my letter.txt does not exist. Check"),
        ({"corpus": pd.DataFrame({"a": ["x"], "b": ["y"]})}, "columns are: a, b"),
        ({"corpus": pd.DataFrame(COLUMNS), "where": "yr=1"}, "The table has no column 'yr'"),
        ({"corpus": pd.Series(TEXTS), "metadata": "year"}, "no column 'year'"),
        ({"corpus": iter([])}, "used up"),
        ({"corpus": [["a"], "b c"]}, "among lists"),
        ({"corpus": [BASKETS, BASKETS]}, "one flat list"),
        ({"corpus": pd.DataFrame(COLUMNS).groupby("other")}, "a DataFrame where a token"),
        ({"corpus": [["a"], 7]}, "among lists"),
        ({"corpus": [[("a", "DET")]]}, "a tuple where a token"),
        ({"corpus": pd.DataFrame({"text": ["a b", ["c"]]})}, "both texts and lists"),
        ({"corpus": [{"text": "a"}, "b"]}, "among its rows"),
        ({"texts": {"id": "a b"}}, "is a dict of id"),
        ({"corpus": [1, 2]}, "give texts or lists"),
        ({"corpus": COLUMNS}, "is a dict of Text"),
        ({"corpus": 3}, "give paths"),
        ({"corpus": "a.txt", "texts": TEXTS}, "or texts="),
        ({}, "or texts="),
        ({"texts": "one text"}, "give "),
    ],
)
def test_a_mistake_is_named_briefly(arguments, message):
    with pytest.raises(nearword.NearwordError, match=message) as refusal:
        train(**arguments, **OPTIONS)
    assert len(refusal.value.message) < 200


def rows_in(data, **named):
    with as_paths(data, "data", **named) as (held,):
        rows = list(held.table.rows(held.table.columns))
        assert rows == list(held.table.rows(held.table.columns))
        return rows


@pytest.mark.parametrize("table", [list, iter, pa.Table.from_pylist, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("nulls", [1, 99])
def test_a_struct_may_be_null_at_first(table, nulls):
    records = [{"text": "a", "about": None}] * nulls + [{"text": "b", "about": {"year": 1990}}]
    assert rows_in(table(records), columns=["about.year"]) == [("a", "")] * nulls + [("b", "1990")]


def test_a_generator_is_read_twice_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    texts = [f"text {n}" for n in range(3000)]
    assert rows_in(None, texts=iter(texts)) == [(text,) for text in texts]
    with as_paths(None, "data", texts=iter(texts)):
        assert os.name == "nt" or not list(tmp_path.iterdir())
    assert rows_in([iter("ab"), iter("cd")]) == [("a b",), ("c d",)]


def test_dicts_of_tokens_are_no_batches():
    records = [{"text": ["new york", "is"], "tags": [1, 0]}, {"text": ["big"], "tags": [0]}]
    assert rows_in(records) == [("new york is",), ("big",)]


@pytest.mark.slow
@pytest.mark.parametrize("columns", [[], ["label"]])
@pytest.mark.parametrize(
    "form",
    [
        lambda data: data,
        lambda data: data.to_iterable_dataset(),
        lambda data: data.with_format("numpy"),
        lambda data: data.batch(2),
    ],
)
def test_a_data_set_gives_its_classes_by_name(form, columns):
    from datasets import ClassLabel

    data = data_set({"text": ["a b", "c d", "e f"], "label": [1, 0, -1]})
    assert rows_in(data.iter(2), columns=["label"]) == [("a b", "1"), ("c d", "0"), ("e f", "-1")]
    data = data.cast_column("label", ClassLabel(names=["neg", "pos"]))
    rows = [("a b", "pos"), ("c d", "neg"), ("e f", "")]
    assert rows_in(form(data), columns=columns) == [row[: 1 + len(columns)] for row in rows]


def test_columns_may_be_listed_with_commas(write, encode):
    frame = pd.DataFrame({"text": ["a b"], "x": [1], "y": [2], "x,z": [3]})
    assert rows_in(frame, columns=["x, y", "x,z"]) == [("a b", "1", "2", "3")]
    path = write("a.csv", frame.to_csv(index=False))
    metadata = encode(path, text_column="text", metadata=["x,y", "x,z"]).metadata
    assert metadata == {"x": ["1"], "y": ["2"], "x,z": ["3"]}
