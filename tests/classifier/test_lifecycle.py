"""Choosing among classifiers, failures of the workers, and replacing the vectors beneath."""

import shlex

import numpy as np
import psutil
import pytest

import nearword
import nearword_trainer
from nearword.questions.texts.classify import classify, sentiment
from nearword.store.writer import amended_model
from nearword_trainer import train_classifier
from nearword_trainer.classifier import ensemble
from nearword_trainer.classifier.dataset import DataSource
from support.classifiers import topic_rows, with_classifier, write_table
from support.models import build_model
from support.topics import QUICK


def test_the_default_classifier_is_the_only_likely_one(directory):
    with pytest.raises(nearword.MissingPart, match="train-classifier"):
        classify(nearword.load(directory), ["good"])
    assert classify(with_classifier(directory), ["good"]).classifier == "sentiment"
    model = with_classifier(directory, "spam")
    assert (classify(model, []).classifier, sentiment(model, []).classifier) == (
        "spam",
        "sentiment",
    )
    with pytest.raises(nearword.InvalidRequest, match="intent, sentiment, spam"):
        classify(with_classifier(directory, "intent"), ["good"])


def test_arrays_that_disagree_are_a_damaged_model(directory):
    snapshot, part = with_classifier(directory).snapshot, "classifier.sentiment"
    roles = snapshot.manifest.parts[part].files.keys() - {"terms"}
    files = {role: snapshot.array(part, role) for role in roles}
    files |= {"terms": snapshot.json(part, "terms"), "residual": np.zeros((1, 2, 3), "f4")}
    with amended_model(directory, "test") as draft:
        draft.put(part, files, snapshot.meta(part))
    with pytest.raises(nearword.DamagedModel):
        sentiment(nearword.load(directory), ["good"])


def test_a_failing_worker_is_reported(directory, table, monkeypatch):
    monkeypatch.setattr("nearword.runtime.child_process.BOOTSTRAP", "raise SystemExit('no room')")
    with pytest.raises(nearword.TrainingFailed, match="no room"):
        train_classifier(directory, table)
    assert not nearword.load(directory).info().parts


def test_ctrl_c_leaves_no_worker(directory, table):
    before, workers = set(psutil.Process().children()), set()

    def interrupt(step):
        if step.total:
            workers.update(set(psutil.Process().children()) - before)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_classifier(directory, table, progress=interrupt)
    assert len(workers) == ensemble.MEMBERS and not any(w.is_running() for w in workers)


@pytest.mark.usefixtures("linear_only")
def test_retraining_carries_classifiers_over(directory, table, topic_corpus, monkeypatch, caplog):
    with_classifier(directory, "orphan")
    with monkeypatch.context() as patched:
        patched.chdir(table.parent)
        train_classifier(directory, table.name, name="topic")
    model = nearword_trainer.train(topic_corpus, directory, overwrite=True, **QUICK)
    assert list(model.info().parts) == ["collocates", "replicates", "classifier.topic"]
    assert classify(model, ["rain and snow"]).predictions[0].name == "weather"
    assert "lacks the classifier 'orphan'" in caplog.text and "does not exist" in caplog.text


@pytest.mark.usefixtures("linear_only")
def test_the_command_in_the_warning_restores_a_lost_classifier(directory, tmp_path, cli, caplog):
    table = write_table(tmp_path / "Jo's rows.csv", topic_rows(), ("The text", "kind"))
    train_classifier(directory, table, name="t", text_column="The text", label_column="kind")
    old = nearword.load(directory)
    build_model(directory, old.words(), old.space.vectors, old.space.counts, overwrite=True)
    assert cli(*shlex.split(caplog.messages[-1].splitlines()[-1])[1:]).status == 0
    restored, before = (m.snapshot.manifest.parts for m in (nearword.load(directory), old))
    assert restored["classifier.t"].files == before["classifier.t"].files


def test_a_urls_secrets_are_not_recorded():
    recorded = DataSource("https://me:pass@127.0.0.1/rows.csv?signature=1").recorded()
    assert recorded.path == "https://127.0.0.1/rows.csv" and not recorded.local
