import signal
import subprocess
import sys
import time

import pytest

import nearword
from nearword_trainer import train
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
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_resumed_run_ends_with_the_same_bytes(tmp_path, algorithm, stop):
    corpus, out = write_topic_corpus(tmp_path / "topics.txt", 4000), tmp_path / "m"
    epochs = 2000 if algorithm == "glove" else 60
    flags = ["--algorithm", algorithm, "--dim", 16, "--epochs", epochs, "--deterministic"]
    status, said = stop_at_first_checkpoint(corpus, out, stop, *flags)
    if stop == signal.SIGINT:
        assert (status, "--resume" in said, "Traceback" in said) == (130, True, False)
    with pytest.raises(nearword.UnknownModel):
        nearword.load(out)
    options = {"algorithm": algorithm, "dim": 16, "epochs": epochs, "deterministic": True}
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
    with pytest.raises(nearword.InvalidRequest, match="window has changed from 5 to 3"):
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
