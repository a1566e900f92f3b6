"""What a shared folder gives away, and what a killed run leaves behind."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

import nearword
from nearword.runtime.temporary import PrivateFolder
from nearword_trainer import train, train_classifier, train_split
from support.classifiers import topic_rows, without_torch, write_table
from support.models import random_model
from support.stores import whole_version

SMALL = {"dim": 8, "epochs": 1, "min_count": 1, "threads": 1}
SECRET = "meet me at noon"


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


def write_letters(path, years=(1990, 2000)):
    texts = [f"{text} {SECRET}" for text, _ in topic_rows(40)]
    rows = [(text, year, "jo@example.org") for year in years for text in texts]
    return write_table(path, rows, ("text", "year", "email"))


@pytest.fixture
def retrain(tmp_path):
    table = write_letters(tmp_path / "letters.csv")
    return lambda **options: train(
        table, tmp_path / "m", text_column="text", overwrite=True, **SMALL, **options
    )


def test_a_model_without_text_holds_none_and_rollback_says_so(retrain, tmp_path, caplog):
    first = retrain(keep_text=True)
    assert files_holding(tmp_path / "m", SECRET)
    retrain(seed=2)
    assert not files_holding(tmp_path / "m", SECRET)
    caplog.clear()
    restored = nearword.rollback(tmp_path / "m")
    assert (restored.vectors == first.vectors).all() and "text" not in restored.info().parts
    assert "no longer has its kept text" in caplog.text
    assert whole_version(tmp_path / "m") == first.version


def test_a_rollback_to_a_version_without_text_leaves_none(retrain, tmp_path, caplog):
    retrain()
    retrain(keep_text=True)
    nearword.rollback(tmp_path / "m")
    assert not files_holding(tmp_path / "m", SECRET) and "The version undone" in caplog.text


def test_old_text_stays_for_a_rollback_with_only_the_present_columns(retrain, tmp_path, caplog):
    retrain(keep_text=True, metadata=["year", "email"])
    retrain(keep_text=True, metadata=["year", "email"], seed=2)
    assert nearword.rollback(tmp_path / "m").evidence("noon").passages
    retrain(keep_text=True, metadata=["year"])
    assert not files_holding(tmp_path / "m", "jo@example.org")
    for _ in range(2):
        (passage, *_) = nearword.rollback(tmp_path / "m").evidence("noon").passages
        assert list(passage.metadata) == ["year"] and whole_version(tmp_path / "m")
    assert "no longer has the columns email" in caplog.text


def test_no_file_names_the_makers_folders_and_a_moved_model_still_retrains(
    tmp_path, monkeypatch, caplog
):
    home = tmp_path / "jo-private"
    (texts := home / "texts").mkdir(parents=True)
    (texts / "a.txt").write_text("\n".join(text for text, _ in topic_rows()))
    (texts / "broken.txt.gz").write_bytes(b"\x1f\x8b not gzip")
    table = write_table(home / "about.csv", [("a.txt", 1990)], ("file", "year"))
    parent = train(texts, home / "parent", **SMALL)
    options = {"init": parent, "metadata_table": table, "keep_text": True, **SMALL}
    assert train(texts, tmp_path / "m", **options).info().corpus["skipped_files"]
    with without_torch():
        train_classifier(tmp_path / "m", write_table(home / "labels.csv", topic_rows()), name="t")
        assert not files_holding(tmp_path / "m", "jo-private")
        moved = shutil.move(tmp_path / "m", tmp_path / "moved")
        assert "classifier.t" in train(texts, moved, overwrite=True, **SMALL).info().parts
        assert not files_holding(moved, "jo-private")

        # Someone else has no note of the data, and a file of that name is not taken for it.
        monkeypatch.setenv("NEARWORD_DATA", str(tmp_path / "elsewhere"))
        monkeypatch.chdir(home)
        assert "classifier.t" not in train(texts, moved, overwrite=True, **SMALL).info().parts
        assert "--data .../labels.csv" in caplog.text


def test_a_period_that_left_the_data_is_moved_aside(tmp_path, caplog):
    def split(years, **options):
        table = write_letters(tmp_path / "letters.csv", years)
        options |= {"text_column": "text", "split_by": "year", "overwrite": True}
        train_split(table, tmp_path / "by", **options, **SMALL)
        return sorted(path.name for path in (tmp_path / "by").glob("[!.]*"))

    random_model(tmp_path / "by" / "mine")
    assert split([1990, 2000, 2010], keep_text=True) == ["1990", "2000", "2010", "mine"]
    assert split([1990, 2000, 2010], where="year=2000") == ["1990", "2000", "2010", "mine"]
    assert split([2000, 2010]) == ["2000", "2010", "mine"]
    assert "no model for 1990" in caplog.text and whole_version(tmp_path / "by/.retired/1990")
    assert not files_holding(tmp_path / "by", SECRET)


def test_the_next_run_clears_a_killed_ones_folder_and_no_other(tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    code = (
        "from nearword.runtime.temporary import PrivateFolder; folder = PrivateFolder();"
        f"(folder.path / 'text').write_text({SECRET!r}); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(temporary)}
    with (
        PrivateFolder() as own,
        subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as other,
    ):
        other.stdout.readline()
        random_model(tmp_path / "first")
        assert files_holding(temporary, SECRET)
        other.kill()
        other.wait()
        random_model(tmp_path / "second")
        assert not files_holding(temporary, SECRET) and own.is_dir()
    assert list(temporary.iterdir()) == []
