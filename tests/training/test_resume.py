import signal
import subprocess
import sys
import time

import pytest

import nearword
from nearword_trainer import train, train_split
from support.topics import QUICK, write_topic_corpus

ALGORITHMS = ["sgns", "cbow", "glove"]


def stop_at_first_checkpoint(corpus, out, stop, *flags):
    command = [sys.executable, "-m", "nearword_app", "train", corpus, "--out", out, *flags]
    process = subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True)
    while not any(out.glob(".work/resume/*/checkpoint.npz")):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.005)
    process.send_signal(stop)
    said = process.communicate(timeout=60)[1]
    return process.returncode, said


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.posix
def test_a_resumed_run_ends_with_the_same_bytes(tmp_path, algorithm, stop):
    corpus, out = write_topic_corpus(tmp_path / "topics.txt", 4000), tmp_path / "m"
    epochs = 2000 if algorithm == "glove" else 60
    flags = ["--algorithm", algorithm, "--dim", 16, "--epochs", epochs, "--deterministic"]
    flags.append("--textbook")  # Its subsampling makes these epochs short.
    status, said = stop_at_first_checkpoint(corpus, out, signal.Signals[stop], *flags)
    if stop == "SIGINT":
        assert (status, "--resume" in said, "Traceback" in said) == (130, True, False)
    with pytest.raises(nearword.UnknownModel):
        nearword.load(out)
    options = {"algorithm": algorithm, "dim": 16, "epochs": epochs, "deterministic": True}
    options["textbook"] = True
    resumed = train(corpus, out, resume=True, **options)
    unbroken = train(corpus, tmp_path / "unbroken", **options)
    assert resumed.snapshot.manifest.parts["vectors"] == unbroken.snapshot.manifest.parts["vectors"]
    assert resumed.info().training["losses"] == unbroken.info().training["losses"]


@pytest.fixture
def stopped(topic_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("nearword_trainer.runtime.checkpoint.TIME_SHARE", 1e9)
    out = tmp_path / "m"

    def interrupt(step):
        if any(out.glob(".work/resume/*/checkpoint.npz")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(topic_corpus, out, progress=interrupt, **QUICK)
    return out


def test_resume_refuses_a_change_and_keeps_the_checkpoint(stopped, topic_corpus, tmp_path):
    with pytest.raises(nearword.InvalidRequest, match="window has changed from 10 to 3"):
        train(topic_corpus, stopped, resume=True, window=3, **QUICK)
    with pytest.raises(nearword.InvalidRequest, match="corpus has changed"):
        train(write_topic_corpus(tmp_path / "other.txt", seed=1), stopped, resume=True, **QUICK)
    steps = []
    train(topic_corpus, stopped, resume=True, progress=steps.append, **QUICK)
    first = next(step for step in steps if step.loss is not None)
    assert first.done > first.total / 5


def test_a_run_without_resume_starts_afresh(stopped, topic_corpus):
    assert train(topic_corpus, stopped, window=3, **QUICK).info().settings["window"] == 3
    assert not (stopped / ".work").exists()


@pytest.mark.parametrize("change", [{"memory": "1MB"}, {"threads": 1}, {"replicates": 2}])
def test_a_setting_that_leaves_the_vectors_alone_may_differ(
    topic_corpus, tmp_path, monkeypatch, change
):
    monkeypatch.setattr("nearword_trainer.runtime.checkpoint.TIME_SHARE", 1e9)
    out, options = tmp_path / "m", {"algorithm": "glove", "dim": 16, "epochs": 4}

    def run_out_of_memory(step):
        if any(out.glob(".work/resume/*/checkpoint.npz")):
            raise MemoryError

    with pytest.raises(MemoryError):
        train(topic_corpus, out, progress=run_out_of_memory, **options)
    steps = []
    resumed = train(topic_corpus, out, resume=True, progress=steps.append, **options, **change)
    first = next(step for step in steps if step.loss is not None)
    assert first.done > first.total / 4
    unbroken = train(topic_corpus, tmp_path / "unbroken", **options)
    assert resumed.space.vectors.tobytes() == unbroken.space.vectors.tobytes()


def test_finished_splits_are_kept_whatever_the_memory(tmp_path):
    table = tmp_path / "rows.csv"
    table.write_text("text,side\n" + "the cat sat on a mat,a\nthe dog lay by a log,b\n" * 20)
    options = {"split_by": "side", "text_column": "text", "algorithm": "glove", "dim": 16}
    first = train_split(table, tmp_path / "m", epochs=1, **options)
    again = train_split(table, tmp_path / "m", epochs=1, resume=True, memory="1MB", **options)
    assert [m.version for m in again.values()] == [m.version for m in first.values()]
    with pytest.raises(nearword.WriteRefused, match="overwrite"):
        train_split(table, tmp_path / "m", epochs=2, resume=True, **options)
