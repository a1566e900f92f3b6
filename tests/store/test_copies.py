"""The private copies that a server maps."""

import errno
import gc
import shutil
import tempfile

import pytest

from nearword import DamagedModel, Model
from nearword.store.copies import PrivateCopies
from support.models import random_model
from support.stores import flip, path_of


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.fixture
def directory(tmp_path):
    return random_model(tmp_path / "model").snapshot.directory


def test_snapshots_share_a_copy_that_goes_with_the_last_of_them(temporary, directory):
    copies = PrivateCopies.in_new_folder()
    first, second = copies.open(directory), PrivateCopies(copies.folder).open(directory)
    copy, original = first.path("vectors", "values"), path_of(directory, "vectors", "values")
    assert copy.samefile(second.path("vectors", "values")) and not copy.samefile(original)
    assert first.directory == directory
    copies.remove_unused()
    assert copy.exists()
    del first
    copies.remove_unused()
    assert not copy.exists() and second.path("vectors", "values").exists()
    del second, copies
    gc.collect()
    assert list(temporary.iterdir()) == []


def test_a_damaged_file_is_never_kept_for_another_worker(temporary, directory):
    copies = PrivateCopies.in_new_folder()
    flip(path_of(directory, "vectors", "values"))
    with pytest.raises(DamagedModel, match="does not match its checksum"):
        copies.open(directory)
    assert list(copies.folder.glob("*/*")) == []


@pytest.mark.posix
def test_copies_go_on_after_the_temporary_folder_is_cleaned(temporary, directory, caplog):
    copies = PrivateCopies.in_new_folder()
    shutil.rmtree(*temporary.iterdir())
    assert copies.open(directory).path("vectors", "values").is_relative_to(temporary)
    assert not caplog.text


@pytest.mark.parametrize("module, name", [(tempfile, "mkdtemp"), (shutil, "copyfileobj")])
def test_without_room_the_model_is_read_into_memory(
    temporary, directory, monkeypatch, caplog, module, name
):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(module, name, full)
    model = Model(PrivateCopies.in_new_folder().open(directory))
    expected = model.neighbors("w1")
    gc.collect()
    for file in directory.glob("*.*.*"):
        with file.open("r+b") as opened:
            opened.write(bytes(file.stat().st_size))
    assert model.neighbors("w1") == expected
    assert "Set TMPDIR" in caplog.text
