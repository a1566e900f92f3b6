"""A model from elsewhere runs no code, reaches nothing outside its folder, and fails clearly."""

import io
import os
import subprocess
import sys

import faiss
import numpy as np
import pytest

import nearword
from nearword.lifecycle.integrity import open_checked, verify
from nearword.store.snapshot import Snapshot
from support.models import random_model
from support.stores import path_of, rewrite_file, rewrite_manifest


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize("command", [["info"], ["verify", "--repair"], ["rollback"], ["serve"]])
def test_a_newer_format_is_refused_by_name(directory, cli, command):
    (directory / "manifest.json").write_text('{"format_version": 7, "all": "changed"}')
    result = cli(*command, directory, *(["--port", 0] if command == ["serve"] else []))
    assert result.status == 1
    assert "format 7" in result.err
    assert "Upgrade" in result.err


def test_a_newer_format_is_not_overwritten(directory):
    rewrite_manifest(directory, lambda content: content.update(format_version=2))
    with pytest.raises(nearword.DamagedModel, match="format 2"):
        random_model(directory, overwrite=True)


@pytest.mark.parametrize("name", ["../{}", "{outside}/{}", "sub/../../{}", "..\\{}"])
def test_a_path_in_the_manifest_is_refused(directory, name):
    path = path_of(directory, "vectors", "norms")
    path.rename(directory.parent / path.name)

    def change(content):
        file = content["parts"]["vectors"]["files"]["norms"]
        file["name"] = name.format(path.name, outside=directory.parent)

    rewrite_manifest(directory, change)
    with pytest.raises(nearword.DamagedModel, match="own directory"):
        nearword.load(directory)


@pytest.mark.posix
def test_a_link_is_refused_in_place_of_any_file(directory):
    outside = directory.parent / "outside"
    names = ["manifest.json", *(f.name for f in nearword.load(directory).snapshot.manifest.files())]
    for path in map(directory.joinpath, names):
        path.rename(outside)
        path.symlink_to(outside)
        with pytest.raises(nearword.DamagedModel, match="link"):
            nearword.load(directory)
        outside.replace(path)


@pytest.mark.posix
def test_a_pipe_in_place_of_a_file_is_not_waited_for(directory):
    path = path_of(directory, "vectors", "norms")
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(nearword.DamagedModel, match="not a plain file"):
        nearword.load(directory)


@pytest.mark.parametrize("link", [".work", ".work/holder", ".work/stage", ".work/resume"])
@pytest.mark.posix
def test_a_writer_follows_no_link_out_of_the_directory(directory, link):
    outside = directory.parent / "outside"
    (outside / "stage").mkdir(parents=True)
    files = [outside / "holder", outside / "stage" / "mine"]
    for file in files:
        file.write_text("mine")
    (directory / link).parent.mkdir(exist_ok=True)
    (directory / link).symlink_to(files[0] if link.endswith("holder") else outside)
    random_model(directory, overwrite=True)
    assert [file.read_text() for file in files] == ["mine", "mine"]


def test_a_pickle_is_not_run(directory, tmp_path):
    class Marks:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    rewrite_file(directory, "vectors", "values", npy(np.array([Marks()])))
    with pytest.raises(nearword.DamagedModel, match="not a plain array"):
        nearword.load(directory)
    assert not (tmp_path / "ran").exists()


ODD_ARRAYS = {
    "by column": ("vectors", "values", np.asfortranarray),
    "big-endian": ("vectors", "offsets", lambda a: a.astype(">i8")),
    "NaN": ("vectors", "values", lambda a: a * np.float32("nan")),
    "too few rows": ("vectors", "norms", lambda a: a[1:]),
    "order past the end": ("vectors", "order", lambda a: a + 1),
    "fractional offsets": ("vectors", "offsets", lambda a: a.astype("f8")),
    "neighbours past the end": ("index", "rows", lambda a: a + 1),
    "flat table": ("index", "rows", np.ravel),
}


@pytest.mark.parametrize("part, role, change", ODD_ARRAYS.values(), ids=ODD_ARRAYS)
def test_arrays_that_make_no_sense_are_found_despite_right_checksums(directory, part, role, change):
    rewrite_file(directory, part, role, npy(change(np.load(path_of(directory, part, role)))))
    with pytest.raises(nearword.DamagedModel):
        open_checked(Snapshot.open(directory))
    assert verify(directory, repair=True).ok == (part == "index")


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content.update(version="a\r\nSet-Cookie: b"),
        lambda content: content.update(parts={}),
        lambda content: content.update(created=None),
        lambda content: content["origin"].update(tokenizer={"kind": "os.system"}),
        lambda content: content["origin"].update(settings=[]),
        lambda content: content["parts"].pop("index"),
        lambda content: content["parts"]["index"].update(meta={}),
        lambda content: content["parts"]["index"]["meta"].update(effort="much"),
        lambda content: content["parts"]["index"]["files"]["rows"].update(size="big"),
        lambda content: content["parts"]["index"].update(belongs_to="0" * 64),
    ],
)
def test_a_manifest_that_makes_no_sense_is_refused(directory, change):
    rewrite_manifest(directory, change)
    with pytest.raises(nearword.DamagedModel):
        open_checked(Snapshot.open(directory))


def on_disk_index(path):
    """An index whose data lives in another file, which it names."""
    vectors = np.random.default_rng(0).random((50, 4), np.float32)
    index = faiss.index_factory(4, "IVF1,Flat")
    index.train(vectors)
    lists = faiss.OnDiskInvertedLists(1, index.code_size, str(path))
    lists.this.disown()
    index.replace_invlists(lists, True)
    index.add(vectors)
    return index


def odd_indexes(directory):
    whole = np.fromfile(path_of(directory, "index", "faiss"), np.uint8)
    yield whole[: len(whole) // 2]
    yield faiss.serialize_index(faiss.IndexFlatIP(4))
    yield faiss.serialize_index(faiss.deserialize_index(whole), faiss.IO_FLAG_SKIP_STORAGE)
    graph = faiss.deserialize_index(whole)
    links = faiss.vector_to_array(graph.hnsw.neighbors)
    faiss.copy_array_to_vector(np.full_like(links, 2**30), graph.hnsw.neighbors)
    yield faiss.serialize_index(graph)
    on_disk = on_disk_index(directory.parent / "outside")
    yield faiss.serialize_index(on_disk)
    graph = faiss.deserialize_index(whole)
    graph.storage, graph.own_fields = on_disk, False
    yield faiss.serialize_index(graph)


SEARCH_EACH = """
import sys, nearword
for directory in sys.argv[1:]:
    try:
        nearword.load(directory).neighbors("w1", 30)
        print("answered", flush=True)
    except nearword.DamagedModel:
        print("refused", flush=True)
"""


@pytest.mark.posix
def test_odd_faiss_files_neither_crash_the_process_nor_open_other_files(directory):
    copies = []
    for number, index in enumerate(odd_indexes(directory)):
        copies.append(directory.parent / str(number))
        random_model(copies[-1], 50, 4, seed=2, index="approximate")
        rewrite_file(copies[-1], "index", "faiss", index.tobytes())
    # Opening a pipe that nobody writes to would hang.
    (directory.parent / "outside").unlink()
    os.mkfifo(directory.parent / "outside")
    command = [sys.executable, "-c", SEARCH_EACH, *copies]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.stdout.split() == ["refused"] * len(copies), result.stderr
