"""Answers that agree with themselves: readings, cautions, markup, and what counts as sentiment."""

import numpy as np
import pandas
import pyarrow
import pytest

import nearword
from nearword.parts.classifiers import retraining_remedy
from nearword.text_models.classifiers.labels import (
    FIVE_GRADES,
    is_unsure,
    log_odds,
    polarity,
    readings,
)
from nearword_trainer import train, train_classifier
from support.classifiers import topic_rows, with_classifier, write_table
from support.service import client
from support.topics import QUICK

pytestmark = pytest.mark.usefixtures("linear_only")
SIDES = polarity(FIVE_GRADES)


def test_a_reading_never_contradicts_positive():
    log_probs = np.log(np.random.default_rng(0).dirichlet([1] * 5, 2000))
    read, odds = np.array(readings(log_probs, SIDES)), log_odds(log_probs, SIDES)
    assert odds[read == "positive"].min() > 0 > odds[read == "negative"].max()
    # The likeliest single grade does contradict it.
    assert (odds[SIDES[log_probs.argmax(axis=1)] == 1] < 0).any()


def test_grades_of_one_side_are_no_rivals():
    log_probs = np.log([[0.02, 0.03, 0.05, 0.45, 0.45], [0.2] * 5, [0.1, 0.1, 0.5, 0.2, 0.1]])
    assert readings(log_probs, SIDES) == ["positive", "neutral", "neutral"]
    assert is_unsure(log_probs, SIDES, 2).tolist() == [False, True, True]


def test_a_text_of_mostly_unknown_words_is_flagged(directory, cli):
    model, other = with_classifier(directory), "qux quux good"
    known, strange = model.sentiment(["plot is good", other]).predictions
    assert known.caution is None and strange.caution == "unfamiliar"
    printed = cli("sentiment", directory, other).out
    assert printed.split()[:2] == ["text", "sentiment"] and "under half of the words" in printed


def test_markup_changes_no_answer(directory):
    model = with_classifier(directory)
    marked_up, plain = (
        model.sentiment([t]) for t in ("<p>It isn&#39;t go<code>od</code></p>", "It isn't good")
    )
    assert marked_up == plain


@pytest.mark.parametrize(
    ("options", "is_sentiment"),
    [
        ({}, False),
        ({"sentiment": True}, True),
        ({"label_column": "rating"}, True),
        ({"name": "spam"}, False),
        ({"name": "restart"}, False),
        ({"name": "star-ratings"}, True),
        ({"name": "reviews", "sentiment": False}, False),
        ({"name": "mood", "sentiment": True}, True),
    ],
)
def test_numbers_are_sentiment_only_where_so_named(cli, directory, tmp_path, options, is_sentiment):
    rows = [(text, int(topic == "animals")) for text, topic in topic_rows(40)]
    header = "text", options.get("label_column", "label")
    train_classifier(directory, write_table(tmp_path / "t.csv", rows, header), **options)
    (found,) = nearword.load(directory).classify(["cat"]).predictions
    assert (found.sentiment is not None) == is_sentiment
    assert ("positive" in cli("classify", directory, "cat").out) == is_sentiment
    # Programs read this whatever the labels mean.
    assert found.positive == pytest.approx(found.probabilities["1"])


def test_marks_count_towards_the_routes_limit(directory, monkeypatch):
    monkeypatch.setattr("nearword_app.api.routes.classifiers.MAX_WORDS_AND_MARKS", 100)
    with client(with_classifier(directory)) as http:
        for text, status in (("!?" * 30, 413), ("wonderful " * 30, 200)):
            assert http.post("/v1/sentiment", json={"texts": [text] * 2}).status_code == status


def test_info_names_the_data_and_not_its_folder(directory, table):
    train_classifier(directory, table)
    assert (
        nearword.load(directory).info().parts["classifier.sentiment"]["data"]["path"] == table.name
    )


@pytest.mark.parametrize("convert", [lambda frame: frame, pyarrow.Table.from_pandas])
def test_a_table_in_memory_trains_as_its_file_does(directory, table, convert):
    from_file = train_classifier(directory, table, name="a")
    in_memory = train_classifier(directory, convert(pandas.read_csv(table)), name="b")
    assert in_memory.scores == from_file.scores and in_memory.trained_on == "data in memory"


def test_new_vectors_say_how_to_restore_one_from_memory(directory, table, topic_corpus, caplog):
    train_classifier(directory, pandas.read_csv(table))
    train(topic_corpus, directory, overwrite=True, **QUICK)
    assert "give its data to `train_classifier` again" in caplog.text


def test_the_command_that_restores_a_classifier_keeps_its_meaning(directory, tmp_path):
    rows = [(text, int(topic == "animals")) for text, topic in topic_rows(40)]
    for sentiment in (None, True):
        table = write_table(tmp_path / "t.csv", rows)
        train_classifier(directory, table, sentiment=sentiment, overwrite=True)
        meta = nearword.load(directory).snapshot.meta("classifier.sentiment")
        assert ("--sentiment" in retraining_remedy(directory, "sentiment", meta)) == bool(sentiment)
