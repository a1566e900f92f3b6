"""Writing under Windows's rules: no file is replaced or deleted while it is mapped or held."""

import os
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from nearword.store.copies import PrivateCopies
from nearword.store.writer import new_model
from support.models import random_model
from support.stores import flip, path_of, whole_version


def test_a_twin_that_a_reader_has_mapped_is_left_in_place(tmp_path, monkeypatch):
    reader, replace = random_model(tmp_path), os.replace
    mapped = {tmp_path / file.name for file in reader.snapshot.manifest.files()}

    def refusing(source, target):
        if Path(target) in mapped:
            raise PermissionError(13, "Access is denied", str(target))
        replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert random_model(tmp_path, overwrite=True).version == whole_version(tmp_path)


def test_a_private_copy_that_could_not_be_removed_is_removed_later(tmp_path, monkeypatch):
    def refusing(path, **_):
        raise PermissionError(13, "The file is in use", str(path))

    random_model(tmp_path / "model")
    (tmp_path / "copies").mkdir()
    copies = PrivateCopies(tmp_path / "copies")
    copy = copies.open(tmp_path / "model").path("vectors", "values")
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refusing)
        copies.remove_unused()
    assert copy.exists()
    copies.remove_unused()
    assert not copy.exists()


def test_a_damaged_twin_is_replaced(tmp_path):
    random_model(tmp_path)
    flip(path_of(tmp_path, "vectors", "values"))
    assert random_model(tmp_path, overwrite=True).version == whole_version(tmp_path)


def test_a_failed_first_write_leaves_no_folder_though_a_held_lock_must_stay(tmp_path, monkeypatch):
    unlink = Path.unlink

    def refusing(path, **options):
        if path.name == ".lock":
            try:
                with FileLock(path, blocking=False):
                    pass
            except Timeout:
                raise PermissionError(13, "The file is in use", str(path)) from None
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refusing)
    with pytest.raises(KeyError), new_model(tmp_path / "a" / "b", "test", overwrite=False):
        raise KeyError
    assert list(tmp_path.iterdir()) == []
