import errno
import os
import threading

import numpy as np
import pytest

import nearword
from nearword.store.writer import amended_model, new_model
from support.models import random_model
from support.stores import flip, strays, whole_version


def test_nothing_is_replaced_without_overwrite(directory):
    with pytest.raises(nearword.WriteRefused, match="`overwrite=True`"):
        random_model(directory)
    assert len(nearword.load(directory)) == 50


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json", "app.0123456789abcdef.js"])
def test_overwrite_replaces_only_a_model(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(nearword.WriteRefused, match="not a model"):
        random_model(tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_overwrite_keeps_other_files_and_one_previous_version(directory):
    (directory / "notes.txt").write_text("mine")
    random_model(directory, 60, overwrite=True)
    assert strays(directory) == {"notes.txt"}
    assert len(list(directory.glob("vectors.values.*"))) == 2


def test_overwrite_replaces_a_model_whose_manifest_is_damaged(directory):
    flip(directory / "manifest.json")
    files = set(directory.iterdir())
    with pytest.raises(KeyboardInterrupt), new_model(directory, "test", overwrite=True):
        raise KeyboardInterrupt
    assert set(directory.iterdir()) == files
    assert random_model(directory, overwrite=True).version == whole_version(directory)


def test_a_failed_first_write_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), new_model(tmp_path / "a" / "b", "test", overwrite=False):
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["классификатор", "../up", "a..b", "x" * 300])
def test_any_part_name_gives_a_readable_model(directory, name):
    with amended_model(directory, "test") as draft:
        draft.put(name, {"values": np.arange(3)})
    assert nearword.load(directory).snapshot.array(name, "values").tolist() == [0, 1, 2]


def test_parts_are_never_published_with_other_vectors(directory):
    version = whole_version(directory)
    with (
        pytest.raises(nearword.DamagedModel, match="other vectors"),
        amended_model(directory, "test") as draft,
    ):
        draft.put("vectors", {"values": np.ones((50, 4), np.float32)})
    assert (whole_version(directory), strays(directory)) == (version, set())


def test_an_open_model_outlives_its_files(directory):
    model = nearword.load(directory)
    expected = nearword.load(directory).neighbors("w3", 30)
    for seed in (3, 4):
        random_model(directory, seed=seed, overwrite=True)
    assert model.neighbors("w3", 30) == expected


def test_readers_always_find_a_whole_model_while_it_is_rewritten(directory):
    def write():
        for size in range(21, 41):
            random_model(directory, size, 4, seed=size, overwrite=True)

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        whole_version(directory)
    assert len(nearword.load(directory)) == 40


def test_files_and_folder_reach_the_disk_before_the_manifest_names_them(directory, monkeypatch):
    """A kill cannot show this, because the system's cache survives it. A power cut would."""
    events, fsync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: (events.append(os.fstat(fd).st_ino), fsync(fd)))
    monkeypatch.setattr(os, "replace", lambda a, b: (events.append(str(b)), replace(a, b)))
    manifest = random_model(directory, overwrite=True).snapshot.manifest
    commit = events.index(str(directory / "manifest.json"))
    names = ["manifest.json", *(file.name for file in manifest.files())]
    assert {(directory / name).stat().st_ino for name in names} <= set(events[:commit])
    assert events[commit - 1] == events[commit + 1] == directory.stat().st_ino


@pytest.mark.parametrize(
    "number, file, expected, message",
    [
        (errno.ENOSPC, None, nearword.WriteRefused, "Could not write to .*free space"),
        (errno.EACCES, "model/.work/x", nearword.WriteRefused, "Could not write to .*permissions"),
        (errno.EIO, "corpus.txt", nearword.InvalidFile, "Could not use .*corpus.txt"),
        (errno.ENOSPC, "model-cache/x", nearword.InvalidFile, "Could not use .*model-cache"),
        (errno.EMFILE, "model/.work/x", nearword.WriteRefused, "^Too many files .*ulimit"),
        (errno.ENOMEM, None, MemoryError, "memory"),
        (errno.EPIPE, None, nearword.WriteRefused, "^The system reported .*Broken pipe"),
    ],
)
def test_a_system_error_is_reported_by_its_cause(directory, number, file, expected, message):
    version = whole_version(directory)
    with pytest.raises(expected, match=message), new_model(directory, "test", overwrite=True):
        raise OSError(number, os.strerror(number), file and str(directory.parent / file))
    assert whole_version(directory) == version
