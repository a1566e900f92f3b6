from collections import Counter

import numpy as np
import pytest

import nearword
from nearword.questions.texts.classify import classify
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword_trainer.classifier.table import dataset_from_rows
from support.classifiers import topic_rows, write_table

pytestmark = pytest.mark.usefixtures("linear_only")


def dataset(rows):
    return dataset_from_rows(iter(rows), TermTokenizer(Tokenizer()), "rows")


def test_the_command_prints_scores_and_info_keeps_them(cli, directory, tmp_path):
    table = write_table(tmp_path / "t.csv", topic_rows(), ("Message", "Kind"))
    flags = ["--data", table, "--text-column", "message", "--label-column", "kind", "--name", "t"]
    printed = cli("train-classifier", directory, *flags).out
    assert "majority_baseline" in printed and "Confusion matrix on dev" in printed

    again = cli("train-classifier", directory, *flags)
    assert again.status == 1 and "--overwrite" in again.err
    dev = cli("train-classifier", directory, *flags, "--overwrite", "--json").json()["scores"][
        "dev"
    ]
    assert dev["accuracy"] == np.trace(dev["confusion"]) / dev["texts"] > 0.9
    assert dev["majority_baseline"] == pytest.approx(0.4, abs=0.1)

    model = nearword.load(directory)
    meta = model.info().parts["classifier.t"]
    assert meta["scores"]["dev"]["accuracy"] == dev["accuracy"]
    assert (meta["trained_on"], meta["data"]["path"]) == ("t.csv", "t.csv")
    texts, labels = zip(*topic_rows(100, seed=1), strict=True)
    found = classify(model, texts).predictions
    assert np.mean([p.name == label for p, label in zip(found, labels, strict=True)]) > 0.9
    assert found[0].positive is None


def test_dev_is_stratified_and_shares_no_text_with_training():
    rows = [(f"text {n}", "rare" if n < 10 else "common") for n in range(100)]
    split = dataset(rows + [(text.upper(), label) for text, label in rows])
    assert Counter(split.labels[e.label] for e in split.dev) == {"rare": 4, "common": 36}
    assert not {e.terms for e in split.dev} & {e.terms for e in split.train}


@pytest.mark.parametrize(
    ("spellings", "labels"),
    [
        (["spam", "Ham", "spam", "SPAM"], ["Ham", "spam"]),
        (["10", "2", "2.0", "+2", "-1"], ["-1", "2", "10"]),
        (["spam", "spam", "spam.", "ｓｐａｍ", "ham"], ["ham", "spam"]),
        (["4.5", "4,5", "4.50", "10", "1E+01", "５"], ["4.5", "5", "10"]),
        (["1", "1,000", "NaN", "#DIV/0!"], ["1", "1,000"]),
        (["Positive", "Very negative", "Neutral", "Very positive", "Negative"], None),
    ],
)
def test_labels_are_merged_and_ordered(spellings, labels):
    grades = ["Very negative", "Negative", "Neutral", "Positive", "Very positive"]
    rows = [(f"text {n}", label) for n, label in enumerate(spellings * 5)]
    assert dataset(rows).labels == (labels or grades)


def test_rows_without_a_label_or_text_are_skipped_aloud(caplog):
    split = dataset([*topic_rows(), ("cat", ""), ("dog", ""), ("", "food")])
    assert len(split.train) + len(split.dev) == 200
    assert "2 with an empty label and 1 with no words" in caplog.text


@pytest.mark.parametrize(
    ("label", "flags", "message"),
    [
        (lambda n: "same", [], "two or more"),
        (lambda n: "", [], "50 with an empty label"),
        (lambda n: f"id{n}", [], "50 different labels in 50 rows"),
        (lambda n: n % 2, ["--label-column", "kind"], "Its columns are: text, label"),
        (lambda n: n % 2, ["--label-column", "Text"], "Name two columns"),
        (lambda n: n % 2, ["--name", "a/b"], "--name"),
        (lambda n: n % 2, ["--seed", "-1"], "--seed"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(cli, directory, tmp_path, label, flags, message):
    table = write_table(tmp_path / "t.csv", [(f"text {n}", label(n)) for n in range(50)])
    version = nearword.load(directory).version
    result = cli("train-classifier", directory, "--data", table, *flags)
    assert result.status == 1 and message in result.err
    assert nearword.load(directory).version == version


def test_a_table_with_other_columns_lists_them(cli, directory, tmp_path):
    table = write_table(tmp_path / "t.csv", topic_rows(), ("body", "kind"))
    assert "body, kind" in cli("train-classifier", directory, "--data", table).err
