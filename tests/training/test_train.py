import gzip
import os
import subprocess
import sys

import numpy as np
import pytest

import nearword
from nearword.parts.publishing import publishing, put_vectors
from nearword.runtime import progress_bar
from nearword.runtime.environment import usable_cores
from nearword.runtime.progress import Step
from nearword.store.manifest import Origin
from nearword.vectors.index import build
from nearword_trainer import train
from support.topics import QUICK, TOPICS, topic_purity

LEARNS = {"sgns": {"subsample": 0}, "cbow": {"subsample": 0}, "glove": {}}


@pytest.mark.parametrize("algorithm", LEARNS)
def test_text_becomes_a_model_that_knows_its_topics(topic_corpus, tmp_path, algorithm):
    # GloVe learns nothing from pairs that never occur, so let the topics meet now and then.
    words = [word for topic in TOPICS.values() for word in topic]
    random = np.random.default_rng(0)
    mixed = tmp_path / "mixed.txt"
    mixed.write_text("\n".join(" ".join(random.permutation(words)) for _ in range(20)))
    steps = []
    options = QUICK | LEARNS[algorithm] | {"algorithm": algorithm}
    model = train([topic_corpus, mixed], tmp_path / "m", progress=steps.append, **options)
    assert topic_purity(model) > 0.9
    info = nearword.load(tmp_path / "m").info()
    losses = info.training["losses"]
    assert len(losses) == info.settings["epochs"]
    assert losses[-1] < losses[0]
    assert (info.algorithm, info.words, info.dim, info.settings["seed"]) == (algorithm, 56, 16, 1)
    assert any(step.loss for step in steps)
    assert model.space.counts.sum() == 400 * 60 + 20 * 48
    assert not (tmp_path / "m" / ".work").exists()


@pytest.mark.parametrize("algorithm", LEARNS)
def test_deterministic_runs_give_the_same_files(topic_corpus, tmp_path, algorithm):
    def files(name, **options):
        options |= QUICK | {"algorithm": algorithm, "deterministic": True}
        return train(topic_corpus, tmp_path / name, **options).snapshot.manifest.parts["vectors"]

    assert files("a", threads=3) == files("b", threads=3) == files("c", threads=1)
    assert files("d", seed=2) != files("e")


def test_the_command_trains_and_answers_as_the_library_does(topic_corpus, tmp_path, cli):
    packed = tmp_path / "topics.txt.gz"
    packed.write_bytes(gzip.compress(topic_corpus.read_bytes()))
    out = tmp_path / "new" / "m"
    trained = cli("train", packed, "--out", out, "--dim", 16, "--deterministic")
    assert (trained.status, trained.out) == (0, "")
    assert "56 words of 16 dimensions" in trained.err
    model = train(topic_corpus, tmp_path / "m", dim=16, deterministic=True)
    listed = cli("neighbors", out, "Cat", "--json").json()["neighbors"]
    assert [n["word"] for n in listed] == [n.word for n in model.neighbors("cat").neighbors]
    score = cli("similarity", out, "cat", "dog", "--json").json()["score"]
    assert score == model.similarity("cat", "dog").score
    assert "settings.window" in cli("info", out).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 0}, "dim is 0; it must be at least 1."),
        ({"dim": 2.5}, "dim is the float 2.5; give an integer."),
        ({"subsample": 2}, "subsample is 2; it must be at most 1."),
        ({"min_count": 0}, "min_count is 0; it must be at least 1."),
        ({"document": "page"}, "choose one of paragraph, line, file"),
        ({"algorithm": "glove", "memory": 1000}, "give a size from 1MB"),
        ({"algorithm": "glove", "memory": "9" * 400 + "GB"}, "give a size from 1MB"),
        ({"x_max": 5}, "sgns does not use `x_max`"),
        ({"freeze": True}, "Name it with `init`"),
        ({"where": "year"}, "COLUMN=VALUE"),
    ],
)
def test_python_is_told_of_a_mistake_in_its_own_spelling(options, message):
    texts = iter(["a b"])
    with pytest.raises(nearword.InvalidRequest) as raised:
        train(texts=texts, **options)
    assert message in str(raised.value) and "--" not in str(raised.value)
    assert list(texts) == ["a b"]


def test_a_misspelt_option_is_refused(topic_corpus):
    with pytest.raises(TypeError, match="no option called windw"):
        train(topic_corpus, windw=3)


def test_help_neither_needs_nor_loads_numba():
    program = """
import sys
sys.modules["numba"] = None
import nearword_trainer
from nearword_app.cli.main import main
nearword_trainer.train
main(["train", "--help"])
"""
    shown = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8")
    assert "--window" in shown and "Reading the corpus" in shown


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", [], "no words"),
        (b"each word only once\n", [], "--min-count"),
        (None, [], "corpus.txt"),
        (bytes(range(256)) * 9, [], "binary"),
        ("caf\u00e9 ".encode("latin-1") * 50, [], "--encoding"),
        (b"a b " * 50, ["--dim", 0], "--dim"),
        (b"a b " * 50, ["--dim", "many"], "--dim"),
        (b"a b " * 50, ["--learning-rate", "nan"], "--learning-rate"),
        (b"a b " * 50, ["--threads", 0], "--threads"),
        (b"a b " * 50, ["--seed", -1], "--seed"),
        (b"a b " * 50, ["--x-max", 5], "sgns does not use --x-max"),
        (b"a b " * 50, ["--algorithm", "bert"], "sgns, cbow, glove"),
        (b"a b " * 50, ["--algorithm", "glove", "--memory", "lots"], "512MB"),
        (b"a b " * 50, ["--index", "fast"], "auto, exact"),
        (b"a b " * 50, ["--require", "pairs.tsv"], "FILE=SCORE"),
        (b"a b " * 50, ["--require", "absent.tsv=0.5"], "absent.tsv"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(tmp_path, cli, content, flags, cause):
    corpus = tmp_path / "corpus.txt"
    if content is not None:
        corpus.write_bytes(content)
    result = cli("train", corpus, "--out", tmp_path / "new" / "m", *flags)
    assert result.status != 0
    assert cause in result.err
    assert len(result.err.splitlines()) <= 2
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("algorithm", LEARNS)
def test_a_run_that_diverges_publishes_nothing(topic_corpus, tmp_path, algorithm):
    options = QUICK | LEARNS[algorithm] | {"algorithm": algorithm, "learning_rate": 1000}
    with pytest.raises(nearword.TrainingFailed, match="`learning_rate`"):
        train(topic_corpus, tmp_path / "m", **options)
    assert not (tmp_path / "m").exists()


def test_only_overwrite_replaces_and_only_a_model(topic_corpus, tmp_path):
    first = train(topic_corpus, tmp_path / "m", **QUICK)
    with pytest.raises(nearword.WriteRefused, match="overwrite"):
        train(topic_corpus, tmp_path / "m", **QUICK)
    assert train(topic_corpus, tmp_path / "m", overwrite=True, **QUICK).version != first.version
    with pytest.raises(nearword.WriteRefused, match="not a model"):
        train(topic_corpus, tmp_path, overwrite=True, **QUICK)


def test_a_model_below_the_required_score_is_not_published(topic_corpus, tmp_path):
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("cat\tdog\t9\nrain\tsnow\t8\ncat\train\t1\nsoup\tharp\t2\nfog\tfox\t0\n")
    options = QUICK | {"subsample": 0, "overwrite": True}
    good = train(topic_corpus, tmp_path / "m", require=[f"{pairs}=0.4"], **options)
    assert good.info().training["scores"][0]["score"] >= 0.4
    pairs.write_text("cat\tdog\t1\nrain\tsnow\t2\ncat\train\t9\nsoup\tharp\t8\nfog\tfox\t7\n")
    with pytest.raises(nearword.TrainingFailed, match=r"short of the required 0\.4"):
        train(topic_corpus, tmp_path / "m", require=[f"{pairs}=0.4"], **options)
    assert nearword.load(tmp_path / "m").version == good.version


@pytest.mark.slow
def test_threads_limit_faiss_though_it_is_loaded_last(topic_corpus):
    program = f"""
import sys, nearword_trainer
def report(step):
    if step.stage == "Indexing":
        print(sys.modules["faiss"].omp_get_max_threads())
nearword_trainer.train({str(topic_corpus)!r}, dim=16, threads=1, progress=report)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).split() == [
        b"1"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sgns", "glove"])
def test_a_second_run_loads_no_library_that_it_does_not_use(algorithm, topic_corpus, tmp_path):
    unused = "scipy.linalg scipy.sparse numba.np.arraymath rich.console pyarrow pandas lxml".split()
    program = f"""
import atexit, sys
from nearword_app.__main__ import main
atexit.register(lambda: print([name for name in {unused} if name in sys.modules]))
main()
"""
    command = [sys.executable, "-c", program, "train", topic_corpus, "--out", tmp_path / "m"]
    command += ["--algorithm", algorithm, "--dim", "16", "--epochs", "1", "--overwrite"]
    subprocess.run(command, check=True, capture_output=True)  # Compiles, if no test has yet.
    # A replicate's units are counted in a sparse matrix.
    assert subprocess.check_output(command, text=True).strip() == "['scipy.sparse']"
    assert subprocess.check_output([*command, "--replicates", "0"], text=True).strip() == "[]"


def test_indexing_keeps_to_a_quota(tmp_path, monkeypatch):
    import faiss

    monkeypatch.setattr(build, "usable_cores", lambda: 1)
    seen = []
    with (
        build.limited_threads(4),
        publishing(
            tmp_path / "m",
            "test",
            overwrite=False,
            progress=lambda _: seen.append(faiss.omp_get_max_threads()),
        ) as new,
    ):
        put_vectors(new.draft, Origin("imported", {}), ["a", "b"], np.eye(2))
    assert seen == [1]


def test_progress_shows_rate_loss_and_time_left(monkeypatch):
    clock = iter(np.arange(0.0, 100, 10))
    monkeypatch.setattr(progress_bar.time, "monotonic", lambda: next(clock))
    meter = progress_bar.Meter(5)
    meter.line(Step("Training", 0, 4000))
    line = meter.line(Step("Training", 1000, 4000, loss=2.5))
    assert line == "Training  25%  100 words/s  loss 2.5000  0:00:30 left"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_the_thread_count_respects_a_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
