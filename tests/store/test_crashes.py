"""Whatever stops a writer, the directory is the whole old model or the whole new one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nearword
from nearword.store.manifest import read_manifest
from nearword.store.writer import checkpoints, new_model
from support.models import build_model, random_model
from support.stores import strays, whole_version
from support.topics import TOPICS, topic_documents, write_topic_corpus

FAULT_INJECTOR = Path(__file__).with_name("fault_injector.py")
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
# Where the writing starts. The steps before it are the same as `import`'s and `rollback`'s.
STAGING = ".work/stage/new"
slow = pytest.mark.slow


@pytest.fixture
def directory(tmp_path):
    folder, words = tmp_path / "disk" / "model", [w for topic in TOPICS.values() for w in topic]
    for seed in (1, 2):
        vectors = np.random.default_rng(seed).normal(size=(len(words), 8))
        build_model(folder, words, vectors, overwrite=True)
    return folder


@pytest.fixture
def commands(directory, tmp_path):
    vectors, labelled = tmp_path / "vectors.txt", tmp_path / "labelled.csv"
    vectors.write_text("".join(f"w{row} {row} 1 {row % 7}\n" for row in range(200)))
    rows = [f"{text.splitlines()[0]},{topic}" for topic, text in topic_documents(80)]
    labelled.write_text("\n".join(["text,label", *rows]))
    corpus = write_topic_corpus(tmp_path / "corpus.txt", 50)
    out = ["--out", directory, "--overwrite"]
    return {
        "import": ["import", vectors, *out],
        "train": ["train", corpus, *out, "--dim", 16, "--threads", 1, "--epochs", 2],
        "train-classifier": ["train-classifier", directory, "--data", labelled, "--overwrite"],
        "rollback": ["rollback", directory],
    }


def outcomes(how, directory, command, wrapper=()):
    """Pairs of a run's exit status and a copy of what it left, and all that the runs said."""
    results = directory.parent.with_name("results")
    results.mkdir()
    arguments = map(
        str, [*wrapper, sys.executable, FAULT_INJECTOR, how, directory, results, *command]
    )
    done = subprocess.run(
        list(arguments), capture_output=True, text=True, timeout=600, env=os.environ | ONE_THREAD
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    statuses = [int(line[7:]) for line in done.stdout.splitlines() if line.startswith("status ")]
    return [(status, results / str(n)) for n, status in enumerate(statuses)], done.stderr


def assert_next_run_clears(image):
    random_model(image, 5, 2, overwrite=True)
    assert strays(image) == set()


def contents(image):
    return {name: sorted(part.files) for name, part in read_manifest(image).parts.items()}


@pytest.mark.parametrize(
    "name, first_step",
    [
        pytest.param("rollback", "", marks=slow),
        pytest.param("import", "", marks=slow),
        pytest.param("train", STAGING, marks=slow),
        pytest.param("train-classifier", STAGING, marks=slow),
    ],
)
@pytest.mark.posix
def test_a_kill_at_every_step(directory, commands, name, first_step):
    old = read_manifest(directory)
    runs, _ = outcomes(f"steps={first_step}", directory, commands[name])
    assert [status for status, _ in runs] == [-signal.SIGKILL] * (len(runs) - 1) + [0]
    is_new, new_contents = [], contents(runs[-1][1])
    for _, image in runs:
        is_new.append(whole_version(image) != old.version)
        assert contents(image) == new_contents if is_new[-1] else read_manifest(image) == old
        assert_next_run_clears(image)
    # One commit point, with kills on both sides of it.
    assert is_new == sorted(is_new)
    assert is_new.count(False) > 5
    assert is_new.count(True) > 2


@slow
@pytest.mark.posix
def test_a_kill_at_every_step_of_a_first_write(directory, commands):
    shutil.rmtree(directory)
    directory.mkdir()
    runs, _ = outcomes("steps", directory, commands["import"][:-1])
    for _, image in runs:
        if (image / "manifest.json").exists():
            whole_version(image)
        else:
            with pytest.raises(nearword.UnknownModel):
                nearword.load(image)
            random_model(image, 5, 2)
            assert strays(image) == set()


@slow
@pytest.mark.parametrize("name, kills", [("import", 48), ("train", 48), ("train-classifier", 4)])
@pytest.mark.posix
def test_kills_at_random_moments(directory, commands, name, kills):
    runs, _ = outcomes(f"random={kills}", directory, commands[name])
    statuses = [status for status, _ in runs]
    assert (statuses.count(-signal.SIGKILL), set(statuses)) == (kills, {0, -signal.SIGKILL})
    complete = contents(runs[0][1])
    for _, image in runs:
        whole_version(image)
        assert contents(image) == complete
        assert_next_run_clears(image)


def may_mount(folder):
    trial = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", folder]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    "name, how",
    [
        ("import", "rlimit=2500"),
        pytest.param("import", "tmpfs=4096", marks=slow),
        pytest.param("train", "tmpfs=4096", marks=slow),
        pytest.param("train-classifier", "tmpfs=1000000", marks=slow),
    ],
)
@pytest.mark.posix
def test_a_full_disk(directory, commands, name, how):
    wrapper = PRIVATE_MOUNTS if how.startswith("tmpfs") else ()
    if wrapper and not may_mount(directory):
        pytest.skip("this user may not mount a tmpfs")
    old = read_manifest(directory)
    (*failures, (last_status, last)), said = outcomes(how, directory, commands[name], wrapper)
    assert failures
    for status, image in failures:
        assert (status, whole_version(image)) == (1, old.version)
        # Only a checkpoint may stay, for --resume once there is room.
        if strays(image):
            assert (strays(image), *image.glob(".work/*")) == ({".work"}, checkpoints(image))
        assert_next_run_clears(image)
    assert said.count("free space") == len(failures)
    assert last_status == 0
    assert whole_version(last) != old.version


def test_a_second_writer_is_told_who_holds_the_directory(directory, commands):
    with new_model(directory, "train", overwrite=True) as draft:
        current = read_manifest(directory)
        draft.origin, draft.parts = current.origin, current.parts
        draft.put("notes", {"values": np.arange(3)})
        command = [sys.executable, "-m", "nearword_app", *map(str, commands["import"])]
        second = subprocess.run(command, capture_output=True, text=True)
    assert second.returncode == 1
    assert f"process {os.getpid()} on" in second.stderr
    assert "(train, since" in second.stderr
    assert whole_version(directory) != current.version
    assert nearword.load(directory).snapshot.has("notes")
