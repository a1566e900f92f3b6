"""Every writer and check follows the declarations of the kinds of part."""

import shutil

import numpy as np
import pytest

import nearword
from nearword.lifecycle import integrity
from nearword.parts import kinds
from nearword.parts.kinds import KINDS, STANDALONE, kind_of
from nearword.parts.publishing import publishing, put_vectors
from nearword.store.writer import amended_model
from nearword_trainer import train
from support.classifiers import review_model
from support.models import random_model
from support.parts import with_every_part
from support.topics import QUICK


def debias_over(target, tmp_path, _):
    source = random_model(tmp_path / "source")
    nearword.debias(source, target, pairs=[("w0", "w1"), ("w2", "w3")], overwrite=True)


def import_over(target, tmp_path, _):
    (tmp_path / "vectors.txt").write_text("cat 1 0\ndog 0 1\nowl 1 1\n")
    nearword.import_vectors(tmp_path / "vectors.txt", target, overwrite=True)


def train_over(target, _, corpus):
    train(corpus, target, overwrite=True, replicates=0, **QUICK)


@pytest.fixture(scope="module")
def full_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds") / "model"
    review_model(folder)
    return with_every_part(folder)


@pytest.fixture
def target(full_model, tmp_path):
    return shutil.copytree(full_model.snapshot.directory, tmp_path / "target")


@pytest.mark.parametrize("write", [debias_over, import_over, train_over])
def test_each_writer_keeps_what_it_can_and_warns_of_the_rest(
    write, target, tmp_path, topic_corpus, caplog
):
    write(target, tmp_path, topic_corpus)
    recorded = ["collocates"] if write is train_over else []
    assert list(nearword.load(target).info().parts) == [*recorded, "lm.word"]
    assert nearword.verify(target).ok
    replicates, classifier = sorted((m for m in caplog.messages if "lacks" in m), reverse=True)
    assert "classifier 'sentiment'" in classifier and "nearword train-classifier" in classifier
    assert "`replicates=1`" in replicates


def test_debiasing_in_place_reports_each_loss_once(target, caplog):
    model = nearword.load(target)
    report = nearword.debias(model, target, pairs=[model.words(2)], overwrite=True)
    assert report.parts_dropped == ["context", "dimensions", "replicates", "classifier.sentiment"]
    assert caplog.text.count("lacks the classifier") == 1


def test_a_write_that_fails_warns_of_no_loss(target, caplog):
    old = nearword.load(target)
    with pytest.raises(KeyboardInterrupt), publishing(target, "test", overwrite=True) as new:
        put_vectors(new.draft, old.snapshot.manifest.origin, ["a", "b"], np.eye(2))
        new.complete()
        raise KeyboardInterrupt
    warnings = [record for record in caplog.records if record.levelname == "WARNING"]
    assert (nearword.load(target).version, warnings) == (old.version, [])


def test_a_later_releases_part_is_kept_if_it_stands_alone(directory, caplog):
    with amended_model(directory, "test") as draft:
        draft.put("notes", {"values": np.arange(3)}, {STANDALONE: True})
        draft.put("clusters", {"values": np.arange(3)})
    assert list(random_model(directory, overwrite=True).info().parts) == ["notes"]
    assert "lacks the part 'clusters'" in caplog.text


def test_one_declaration_gets_a_new_kind_checked_and_carried_over(directory, monkeypatch):
    def open_notes(model):
        return model.snapshot.array("notes", "values")

    def check_notes(model, notes):
        if len(notes) != 2:
            raise model.snapshot.damaged("its notes are not two")

    notes = kinds.PartKind("notes", open_notes, kinds.Policy.CARRIED_OVER, check_notes)
    for module in (kinds, integrity):
        monkeypatch.setattr(module, "KINDS", (*KINDS, notes))
    with amended_model(directory, "test") as draft:
        draft.put("notes", {"values": np.arange(3)})
    assert random_model(directory, overwrite=True).snapshot.has("notes")
    assert [fault.cause for fault in nearword.verify(directory).faults] == ["its notes are not two"]


def test_every_part_that_nearword_writes_is_declared(full_model):
    assert all(kind_of(part) in KINDS for part in full_model.snapshot.manifest.parts)
