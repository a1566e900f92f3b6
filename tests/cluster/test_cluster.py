"""A real scheduler and worker processes. One file, so that one cluster serves every test."""

import os
import shutil
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, WorkerPlugin

import nearword
from nearword.files import Source
from nearword_trainer import train, train_split
from nearword_trainer.backends.cluster import connection, runner
from support.clusters import contents, free_port, stages, start_cluster
from support.topics import QUICK, topic_purity, write_topic_corpus

pytestmark = pytest.mark.slow

SHARDED = QUICK | {"subsample": 0, "epochs": 2}
SPLIT = {"text_column": "text", "split_by": "year", "period": 10, "epochs": 1, "replicates": 2}


def test_glove_is_the_single_machines_to_the_byte(both, library, small_tasks):
    alone, spread = both(library, algorithm="glove", epochs=2, memory="1MB", min_count=20)
    assert contents(spread) == contents(alone)
    assert spread.info().training["losses"] == pytest.approx(alone.info().training["losses"])
    used = stages(spread)
    assert used["reading"]["tasks"] > 8 and used["vocabulary"]["rounds"] == 1
    assert used["counting"]["tasks"] > 2
    assert (used["training"]["rounds"], used["training"]["tasks"]) == (8, 16)


def test_one_worker_trains_a_model_that_is_joined_with_ppmi(scheduler, topic_corpus, tmp_path):
    model = train(topic_corpus, tmp_path / "m", scheduler=scheduler, ppmi_weight=1, **QUICK)
    assert stages(model)["models"]["tasks"] == 1
    assert topic_purity(model) == 1


def test_counts_are_added_up_in_a_tree(both, library, monkeypatch):
    monkeypatch.setattr("nearword_trainer.backends.cluster.counting.MIN_BLOCK", 1000)
    monkeypatch.setattr(runner.Runner, "slots", lambda _: 10)
    alone, spread = both(library, algorithm="hal", max_vocab=300, document="line")
    assert contents(spread) == contents(alone)
    assert stages(spread)["adding counts"]["rounds"] == 2


def test_split_models_and_their_replicates_are_the_single_machines(both, speeches, caplog):
    alone, spread = both(speeches, train_split, phrases=True, **SPLIT)
    assert list(spread) == ["1990-1999", "2000-2009"]
    assert [*map(contents, spread.values())] == [*map(contents, alone.values())]
    assert "new_york" in spread["1990-1999"].words()
    assert caplog.text.count("No model for year=1700-1709") == 2
    assert [stages(model)["models"]["tasks"] for model in spread.values()] == [3, 3]


def test_conditions_and_repeats_are_judged_over_the_whole_corpus(
    both, speeches, small_tasks, scheduler, tmp_path, caplog
):
    options = {"text_column": "text", "epochs": 1}
    alone, spread = both(speeches, where=["year=1700", "year=1995", "year=2"], **options)
    assert contents(spread) == contents(alone)
    assert caplog.text.count("No document has year=2.") == 2
    alone, spread = both(speeches, dedupe=True, **options)
    assert contents(spread) == contents(alone)
    assert spread.info().corpus["skipped"]["repeated documents"] == 50
    with pytest.raises(nearword.InvalidRequest, match=r"No text matches.*year has 1700, 1990"):
        train(speeches, tmp_path / "m", scheduler=scheduler, where="year=3", **options)


def test_documents_are_read_as_on_one_machine(both, small_tasks, tmp_path):
    (folder := tmp_path / "in").mkdir()
    shutil.make_archive(folder / "all", "gztar", Path(__file__).parents[1] / "corpus/documents")
    (folder / "long.html").write_text(f"<p>{'x' * 2000}" + "<p>the mill was shut" * 20_000)
    (folder / "broken.docx").write_text("not a zip")
    alone, spread = both(folder, algorithm="hal", min_count=1, unwrap=True)
    assert contents(spread) == contents(alone)
    assert spread.info().corpus == alone.info().corpus
    assert spread.info().corpus["skipped"]["unreadable files"] == 3  # With a scan and a dump
    assert "bark" in spread.words()


@pytest.mark.parametrize("algorithm", ["ppmi", "lsa", "subword"])
def test_the_other_algorithms_are_the_single_machines(both, library, algorithm):
    alone, spread = both(library, algorithm=algorithm, min_count=20)
    assert contents(spread) == contents(alone)


@pytest.mark.parametrize("algorithm", ["sgns", "cbow"])
def test_shards_learn_what_one_machine_learns(both, topic_corpus, algorithm):
    alone, spread = both(topic_corpus, algorithm=algorithm, deterministic=False, **SHARDED)
    assert topic_purity(spread) > 0.9
    losses = [model.info().training["losses"][-1] for model in (alone, spread)]
    assert losses[1] == pytest.approx(losses[0], rel=0.03)
    assert stages(spread)["training"]["tasks"] == 2 * stages(spread)["merging"]["rounds"]


def test_a_stopped_run_resumes_and_leaves_no_files(
    dask, scheduler, topic_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("nearword_trainer.runtime.checkpoint.TIME_SHARE", 1e9)
    monkeypatch.chdir(topic_corpus.parent)
    options = SHARDED | {"scheduler": scheduler, "work_dir": tmp_path / "work"}
    out, steps = tmp_path / "m", []

    def interrupt(step):
        if any(out.glob(".work/resume/*/checkpoint.npz")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(topic_corpus.name, out, progress=interrupt, **options)
    resumed = train(topic_corpus.name, out, resume=True, progress=steps.append, **options)
    assert contents(resumed) == contents(train(topic_corpus, tmp_path / "unbroken", **options))
    done = [step.done / step.total for step in steps if step.loss is not None]
    assert (done[0] >= 0.5, done[-1]) == (True, 1)
    assert not list((tmp_path / "work").iterdir())


@contextmanager
def tapped(address):
    """Another address for the scheduler, and every byte that passes through it."""
    traffic = bytearray()

    def relay(source, sink):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                traffic.extend(data)
                sink.sendall(data)

    def accept():
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
                for ends in (near, far), (far, near):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", traffic


def test_the_corpus_never_passes_through_the_client(scheduler, tmp_path, monkeypatch):
    text = write_topic_corpus(tmp_path / "topics.txt", 500).read_bytes() + b"\n"
    (tmp_path / "topics.txt").write_bytes(text * 40)
    monkeypatch.setattr(Source, "open", None)
    monkeypatch.setattr("nearword_trainer.backends.cluster.store.Store.read", None)
    options = {"dim": 16, "epochs": 1, "subsample": 1e-6}
    with tapped(scheduler) as (address, traffic):
        model = train(tmp_path / "topics.txt", tmp_path / "m", scheduler=address, **options)
    assert model.info().corpus["tokens_kept"] == 40 * 500 * 60
    assert 0 < len(traffic) < 40 * len(text) / 10
    assert text[:30] not in traffic


def test_workers_fetch_a_corpus_from_the_web(both, library):
    handler = partial(SimpleHTTPRequestHandler, directory=library)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        alone, spread = both(f"http://127.0.0.1:{server.server_port}/d.txt.gz?key=1", epochs=1)
        server.shutdown()
    assert contents(spread) == contents(alone)


@pytest.fixture
def refused(cli, topic_corpus, tmp_path):
    """The message of a run that must fail before it reads anything, and leave nothing."""

    def refused(address, *flags, corpus=topic_corpus):
        result = cli("train", corpus, "--out", tmp_path / "m", "--scheduler", address, *flags)
        assert result.status == 1 and "Running on" not in result.err
        assert not (tmp_path / "m").exists()
        return result.err

    return refused


def test_an_unreachable_scheduler_is_named(refused, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 0.2)
    closed = f"127.0.0.1:{free_port()}"
    for address in f"tcp://{closed}", f"tls://{closed}", f"pigeon://{closed}", "127.0.0.1", "":
        assert f"The scheduler {address} cannot be reached" in refused(address)


def test_a_scheduler_without_workers_is_named(refused, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "SECONDS_FOR_A_WORKER", 0)
    with start_cluster(0, tmp_path) as cluster:
        assert f"dask worker {cluster.scheduler_address}" in refused(cluster.scheduler_address)


def test_a_worker_of_another_version_is_named(dask, scheduler, refused):
    def pose_as(version):
        nearword.__version__ = version

    worker = max(dask.nthreads())
    dask.run(pose_as, "0.0.1", workers=[worker])
    try:
        assert f"The worker {worker} has nearword 0.0.1" in refused(scheduler)
    finally:
        dask.run(pose_as, nearword.__version__)


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
def test_paths_that_a_worker_cannot_see_are_named(dask, scheduler, refused, tmp_path):
    """/proc/self/cwd is one path, and another folder to each process."""
    first, second = sorted(dask.nthreads())
    for worker, name in (first, "first"), (second, "second"):
        (tmp_path / name / "texts").mkdir(parents=True)
        (tmp_path / name / "texts" / "all.txt").write_text(name)
        dask.run(os.chdir, tmp_path / name, workers=[worker])
    (tmp_path / "first" / "own.txt").write_text("a b")
    try:
        said = refused(scheduler, corpus="/proc/self/cwd/own.txt")
        assert f"worker {second} cannot see the corpus: /proc/self/cwd/own.txt" in said
        assert "see different things" in refused(scheduler, corpus="/proc/self/cwd/texts")
        said = refused(scheduler, "--work-dir", "/proc/self/cwd/work")
        assert "cannot see the working folder /proc/self/cwd/work" in said
        assert not list(tmp_path.glob("*/work/*"))
    finally:
        dask.run(os.chdir, Path.cwd())


def test_what_a_cluster_cannot_do_is_refused_by_name(refused):
    assert "--keep-text" in refused("local", "--keep-text")
    assert "--device" in refused("local", "--device", "torch-cpu")
    assert "cannot read -" in refused("local", corpus="-")


def test_a_tasks_error_reads_as_it_does_on_one_machine(scheduler, topic_corpus, tmp_path):
    (broken := tmp_path / "broken.txt").write_bytes("café ".encode("latin-1") * 50)
    for corpus, options in [
        (broken, {}),
        (topic_corpus, {"min_count": 10**6}),
        (topic_corpus, SHARDED | {"learning_rate": 1000}),
    ]:
        with pytest.raises(nearword.NearwordError) as alone:
            train(corpus, tmp_path / "m", **options)
        with pytest.raises(alone.type) as spread:
            train(corpus, tmp_path / "m", scheduler=scheduler, **options)
        assert spread.value.message == alone.value.message


@pytest.fixture
def kill(dask, tmp_path):
    """In each stage, the first task to store a file dies by SIGKILL before it can report it."""
    orders = tmp_path / "orders"
    orders.mkdir()

    class Killer(WorkerPlugin):
        def setup(self, worker):
            from nearword_trainer.backends.cluster.store import Store
            from nearword_trainer.runtime.checkpoint import Checkpoint

            def dying_after(function, order):
                def run(*arguments):
                    result = function(*arguments)
                    with suppress(FileNotFoundError):
                        (orders / order()).unlink()
                        os.kill(os.getpid(), signal.SIGKILL)
                    return result

                return run

            def stage():
                return worker.get_current_task().rpartition("-")[0]

            self.originals = Store.write, Checkpoint.offer
            Store.write = dying_after(Store.write, stage)
            Checkpoint.offer = dying_after(Checkpoint.offer, lambda: "an epoch")

        def teardown(self, worker):
            from nearword_trainer.backends.cluster.store import Store
            from nearword_trainer.runtime.checkpoint import Checkpoint

            Store.write, Checkpoint.offer = self.originals

    dask.register_plugin(Killer(), name="killer")
    yield lambda *stages: [(orders / stage).touch() for stage in stages]
    dask.unregister_worker_plugin("killer")
    assert not list(orders.iterdir()), "no worker died in these stages"


@pytest.mark.posix
def test_killing_a_worker_in_each_stage_of_glove_changes_nothing(both, library, small_tasks, kill):
    kill("reading", "vocabulary", "encoding", "counting", "adding counts", "weights", "training")
    alone, spread = both(library, algorithm="glove", epochs=2, min_count=20)
    assert contents(spread) == contents(alone)


@pytest.mark.posix
def test_killing_a_worker_in_a_round_changes_nothing(scheduler, topic_corpus, tmp_path, kill):
    """Shards of one thread always take the same steps, so a step taken twice would show."""
    unbroken = train(topic_corpus, tmp_path / "unbroken", scheduler=scheduler, **SHARDED)

    def in_the_middle(step):
        if step.loss is not None and step.done > step.total / 3 and not ordered:
            ordered.append(kill("training", "merging"))

    ordered = []
    model = train(
        topic_corpus, tmp_path / "m", scheduler=scheduler, progress=in_the_middle, **SHARDED
    )
    assert ordered and np.array_equal(model.space.vectors, unbroken.space.vectors)
    assert model.info().training["losses"] == unbroken.info().training["losses"]


@pytest.mark.posix
def test_a_run_outlives_a_moment_with_no_worker(topic_corpus, tmp_path):
    def kill_the_only_worker(step):
        if step.loss is not None and not killed:
            killed.extend(client.run(os.getpid).values())
            os.kill(killed[0], signal.SIGSTOP)
            # It dies holding the next task, which was meant for it.
            threading.Timer(1, os.kill, [killed[0], signal.SIGKILL]).start()

    killed = []
    with start_cluster(1, tmp_path) as cluster, Client(cluster, set_as_default=False) as client:
        options = SHARDED | {"scheduler": cluster.scheduler_address}
        unbroken = train(topic_corpus, tmp_path / "unbroken", **options)
        model = train(topic_corpus, tmp_path / "m", progress=kill_the_only_worker, **options)
    assert killed and np.array_equal(model.space.vectors, unbroken.space.vectors)


@pytest.mark.posix
def test_killing_a_worker_among_split_models_changes_nothing(both, speeches, kill):
    kill("splitting", "an epoch")
    alone, spread = both(speeches, train_split, **SPLIT | {"epochs": 2})
    assert [*map(contents, spread.values())] == [*map(contents, alone.values())]


def test_a_task_that_is_no_longer_wanted_stops(dask, scheduler, topic_corpus, tmp_path):
    def interrupt(step):
        if step.loss is not None:
            raise KeyboardInterrupt

    options = {"epochs": 10_000, "subsample": 0, "dim": 1000, "deterministic": True}
    with pytest.raises(KeyboardInterrupt):
        train(topic_corpus, tmp_path / "m", scheduler=scheduler, progress=interrupt, **options)
    deadline = time.monotonic() + 30
    while any(dask.run(lambda dask_worker: len(dask_worker.active_threads)).values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
