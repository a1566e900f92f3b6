from pathlib import Path

import numpy as np
import pytest

import nearword
from nearword.lifecycle.integrity import rollback, verify
from nearword.store.manifest import read_manifest
from nearword.store.writer import amended_model
from support.models import random_model
from support.stores import flip, path_of, strays, whole_version


def complaint(directory):
    try:
        return " ".join(fault.cause for fault in verify(directory).faults)
    except nearword.DamagedModel as error:
        return error.message


def test_a_whole_model_passes_and_is_left_alone(directory, cli):
    before = (directory / "manifest.json").read_bytes()
    result = cli("verify", directory, "--repair", "--json")
    assert result.status == 0
    assert result.json()["files"] == len(list(directory.glob("[!.]*")))
    assert (directory / "manifest.json").read_bytes() == before


def test_a_flipped_byte_is_found_in_every_file_of_both_versions(directory, cli):
    for path in sorted(directory.glob("[!.]*")):
        for position in (0, None, -1):
            flip(path, position)
            assert path.name in complaint(directory)
            flip(path, position)
    assert cli("verify", directory).status == 0


@pytest.mark.slow
def test_no_change_to_the_manifest_goes_unnoticed(tmp_path):
    random_model(tmp_path, 5, 2)
    path = tmp_path / "manifest.json"
    data = path.read_bytes()
    changes = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for changed in [*changes, data.replace(b" ", b"\t", 1), data[:-1]]:
        path.write_bytes(changed)
        assert complaint(tmp_path)


@pytest.mark.parametrize(
    "role, harm",
    [("faiss", flip), ("rows", Path.unlink), ("scores", lambda p: p.write_bytes(b"x"))],
)
def test_repair_rebuilds_the_index_and_keeps_the_previous_version(directory, cli, role, harm):
    expected, previous = (
        nearword.load(directory).neighbors("w1"),
        verify(directory).previous_version,
    )
    harm(path_of(directory, "index", role))
    assert "--repair" in cli("verify", directory).err
    assert cli("verify", directory, "--repair").out.startswith("Repaired")
    model = nearword.load(directory)
    assert (model.neighbors("w1"), model.info().index.kind) == (expected, "hnsw")
    assert rollback(directory).version == previous
    assert strays(directory) == set()


def test_repair_mends_an_index_that_both_versions_share(directory):
    with amended_model(directory, "test") as draft:
        draft.put("notes", {"values": np.arange(3)})
    flip(path_of(directory, "index", "faiss"))
    assert verify(directory, repair=True).ok
    assert nearword.load(directory).snapshot.has("notes")
    assert not rollback(directory).snapshot.has("notes")


def test_repair_does_not_index_damaged_vectors(directory, cli):
    flip(path_of(directory, "vectors", "values"))
    flip(path_of(directory, "index", "faiss"))
    before = read_manifest(directory)
    result = cli("verify", directory, "--repair")
    assert (result.status, read_manifest(directory)) == (1, before)
    assert "rollback" in result.err
    assert len(rollback(directory)) == 40


def test_rollback_swaps_with_the_previous_version(directory, cli):
    before = verify(directory)
    assert before.previous_version in cli("rollback", directory).out
    assert (whole_version(directory), len(nearword.load(directory))) == (
        before.previous_version,
        40,
    )
    assert rollback(directory).version == before.version


def test_rollback_needs_a_previous_version(tmp_path, cli):
    random_model(tmp_path)
    result = cli("rollback", tmp_path)
    assert result.status == 1
    assert "no previous version" in result.err


@pytest.mark.parametrize("part, role", [("index", "faiss"), ("vectors", "values")])
def test_rollback_refuses_a_damaged_version_which_repair_mends_or_drops(directory, part, role):
    version = nearword.load(directory).version
    flip(path_of(directory, part, role, previous=True))
    with pytest.raises(nearword.DamagedModel, match="nothing was changed"):
        rollback(directory)
    assert nearword.load(directory).version == version
    assert [fault.in_previous for fault in verify(directory).faults] == [True]
    repaired = verify(directory, repair=True)
    assert repaired.ok
    assert (repaired.previous_version is not None) == (part == "index")
