import subprocess
import sys

import pytest
import torch

import nearword
from nearword.runtime.progress import silent
from nearword_trainer import train
from nearword_trainer.algorithms import find_algorithm, torch_algorithms
from nearword_trainer.backends.torch import engine
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.torch_process import TorchProcess
from support.topics import QUICK, topic_purity

pytestmark = pytest.mark.slow

ALGORITHMS = pytest.mark.parametrize("algorithm", ["sgns", "glove"])


@pytest.fixture
def in_this_process(monkeypatch):
    def fit(corpus, plan, run):
        torch_fit, settings = find_algorithm(plan.algorithm).torch_fit, Settings(**plan.settings)
        return engine.fit("cpu", torch_fit, corpus, settings, run, run.progress)

    monkeypatch.setattr("nearword_trainer.backends.torch.backend.fit_on_device", fit)


def test_the_command_trains_in_a_child(cli, topic_corpus, tmp_path):
    flags = "--device", "torch-cpu", "--dim", 16, "--subsample", 0, "--threads", 1
    result = cli("train", topic_corpus, "--out", tmp_path / "m", *flags)
    assert (result.status, "Training  100%" in result.err) == (0, True), result.err
    model = nearword.load(tmp_path / "m")
    assert (model.info().settings["device"], topic_purity(model)) == ("torch-cpu", 1)


def test_its_vectors_are_joined_with_ppmi(topic_corpus):
    options = QUICK | {"ppmi_weight": 10, "epochs": 1, "textbook": True}
    ours, kernels = (train(topic_corpus, device=name, **options) for name in ("torch-cpu", "cpu"))
    a, b = (model.space.vectors / model.space.norms[:, None] for model in (ours, kernels))
    assert a @ a.T == pytest.approx(b @ b.T, abs=0.1)


@ALGORITHMS
@pytest.mark.usefixtures("in_this_process")
def test_it_reaches_the_kernels_loss(topic_corpus, tmp_path, algorithm):
    options = QUICK | {"algorithm": algorithm} | ({"subsample": 0} if algorithm == "sgns" else {})
    options["textbook"] = True
    kernels, ours = (
        train(topic_corpus, tmp_path / device, device=device, **options)
        for device in ("cpu", "torch-cpu")
    )
    losses = [model.info().training["losses"][-1] for model in (ours, kernels)]
    assert losses[0] == pytest.approx(losses[1], abs=0.1)
    assert topic_purity(ours) >= topic_purity(kernels) - 0.02


@ALGORITHMS
@pytest.mark.usefixtures("in_this_process")
def test_a_resumed_run_ends_with_the_same_bytes(topic_corpus, tmp_path, monkeypatch, algorithm):
    monkeypatch.setattr("nearword_trainer.runtime.checkpoint.TIME_SHARE", 1e9)
    options = QUICK | {"algorithm": algorithm, "device": "torch-cpu", "deterministic": True}

    def interrupt(step):
        if any(tmp_path.glob("m/.work/resume/*/checkpoint.npz")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(topic_corpus, tmp_path / "m", progress=interrupt, **options)
    resumed = train(topic_corpus, tmp_path / "m", resume=True, **options)
    unbroken = train(topic_corpus, tmp_path / "unbroken", **options)
    assert resumed.snapshot.manifest.parts["vectors"] == unbroken.snapshot.manifest.parts["vectors"]


def test_the_child_loads_every_declared_fit_without_faiss():
    """On macOS the OpenMP of faiss clashes with that of torch."""
    fits = [find_algorithm(name).torch_fit for name in torch_algorithms()]
    program = (
        "import pkgutil, sys\n"
        "assert all(callable(pkgutil.resolve_name(name)) for name in sys.argv[1:])\n"
        "assert 'faiss' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, f"{engine.__name__}:fit", *fits], check=True)


def test_an_absent_gpu_is_an_error_before_any_work(cli, tmp_path):
    absent = f"cuda:{torch.cuda.device_count()}"
    result = cli("train", tmp_path / "unread.txt", "--out", tmp_path / "m", "--device", absent)
    assert result.status == 1
    assert result.err.splitlines()[-1].startswith(f"Error: --device {absent} is not available")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"device": "gpu"}, "choose one of cpu, cuda"),
        ({"device": "cuda", "algorithm": "cbow"}, "trains sgns and glove"),
        ({"device": "cuda", "deterministic": True}, "`deterministic`"),
    ],
)
def test_what_a_device_cannot_do_is_refused(tmp_path, options, said):
    with pytest.raises(nearword.InvalidRequest, match=said):
        train(tmp_path / "unread.txt", tmp_path / "m", **options)


def test_a_child_that_fails_is_reported_by_its_last_words():
    with TorchProcess("tests") as process, pytest.raises(nearword.TrainingFailed) as failure:
        process.call("math:sqrt", report=silent)
    assert "that tests stopped: TypeError" in failure.value.message


@ALGORITHMS
def test_it_learns_english_as_the_kernels_do(data, tmp_path, algorithm):
    parts = sorted((data / "corpus" / "enwiki").iterdir())[:1]
    options = {"algorithm": algorithm, "dim": 50, "max_vocab": 5000, "epochs": 8, "threads": 1}
    options["textbook"] = True
    kernels, ours = (
        train(parts, tmp_path / device, device=device, **options)
        .evaluate([data / "eval" / "wordsim353.tsv"])
        .results[0]
        .score
        for device in ("cpu", "torch-cpu")
    )
    assert ours >= kernels - 0.05
