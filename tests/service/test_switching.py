"""New versions of a model, under a real server."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import pytest

from nearword.lifecycle.integrity import rollback
from support.models import random_model
from support.service import client, eventually, metric, real_server
from support.stores import flip, path_of

VERSION = "Nearword-Model-Version"
WORDS = [f"w{row}" for row in range(25)]


def serves(http, model):
    return eventually(lambda: http.get("/v1/info").headers[VERSION] == model.version)


def ask_until(stop, http, method):
    answers = []
    while not stop.is_set():
        if method == "GET":
            answer = http.get("/v1/neighbors?word=w1")
        else:
            answer = http.post("/v1/neighbors", json={"words": WORDS})
        assert answer.status_code == 200
        answers.append((answer.headers[VERSION], answer.json()))
    return answers


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_no_request_fails_or_mixes_versions_across_20_switches(tmp_path, workers):
    def publish(seed):
        return random_model(tmp_path, 30 + seed, seed=seed, index="approximate", overwrite=True)

    models, stop = [publish(0)], threading.Event()
    with (
        real_server(tmp_path, "--workers", workers, reload_seconds=0.02) as server,
        ThreadPoolExecutor(2) as pool,
    ):
        http = server.http
        singles, lists = (pool.submit(ask_until, stop, http, m) for m in ("GET", "POST"))
        try:
            for seed in range(1, 21):
                models.append(publish(seed))
                eventually(
                    lambda: (
                        metric(http, "nearword_model_version", version=models[-1].version)
                        == workers
                    )
                )
        finally:
            stop.set()
        assert metric(http, "nearword_model_version") == workers
        assert metric(http, "nearword_model_reload_failures_total") == 0
        assert serves(http, rollback(tmp_path))
    one = {model.version: asdict(model.neighbors("w1")) for model in models}
    many = {model.version: asdict(model.neighbors_of_each(WORDS)) for model in models}
    for answers, expected in [(singles.result(), one), (lists.result(), many)]:
        assert all(answer == expected[version] for version, answer in answers)
        assert len({version for version, _ in answers}) > 10


def test_a_bad_model_leaves_the_old_one_serving_until_it_is_mended(tmp_path):
    served, incoming = tmp_path / "served", tmp_path / "incoming"
    old, new = random_model(served), random_model(incoming, seed=1)
    vectors = path_of(incoming, "vectors", "values")
    flip(vectors)
    with real_server(served, reload_seconds=0.02) as server:
        for file in [*incoming.glob("*.*.*"), incoming / "manifest.json"]:
            file.replace(served / file.name)
        eventually(lambda: f"{vectors.name} does not match its checksum" in server.log())
        assert metric(server.http, "nearword_model_reload_failures_total", model="served") >= 1
        assert metric(server.http, "nearword_model_stale") == 1
        assert server.http.get("/v1/neighbors?word=w1").json() == asdict(old.neighbors("w1"))
        flip(served / vectors.name)
        assert serves(server.http, new)
        eventually(lambda: metric(server.http, "nearword_model_stale") == 0)


@pytest.mark.posix
def test_a_link_may_be_pointed_elsewhere_and_a_folder_may_vanish(tmp_path):
    random_model(tmp_path / "a")
    second, link = random_model(tmp_path / "b", seed=1), tmp_path / "current"
    link.symlink_to("a")
    with client(link, reload_seconds=0.01) as http:
        (tmp_path / "next").symlink_to("b")
        (tmp_path / "next").replace(link)
        assert serves(http, second)
        shutil.rmtree(tmp_path / "b")
        eventually(lambda: metric(http, "nearword_model_stale", model="current"))
        assert http.get("/v1/neighbors?word=w1&exact=true").status_code == 200


def copy_in_place(source, target):
    """As `cp -r` does: each file is emptied, then filled. It yields in between."""
    for file in sorted(source.glob("[!.]*")):
        with (target / file.name).open("wb") as copy:
            yield
            copy.write(file.read_bytes())


def test_a_copy_over_the_served_folder_never_disturbs_an_answer(tmp_path):
    served, incoming = tmp_path / "served", tmp_path / "incoming"
    old, new = random_model(served), random_model(incoming, seed=1)
    answers = {model.version: asdict(model.neighbors("w1", exact=True)) for model in (old, new)}
    with client(served, reload_seconds=0.01) as http:
        for _ in copy_in_place(incoming, served):
            answer = http.get("/v1/neighbors?word=w1&exact=true")
            assert answer.json() == answers[answer.headers[VERSION]]
        assert serves(http, new)
        eventually(lambda: metric(http, "nearword_model_stale") == 0)


def test_a_file_changed_in_place_is_noticed_and_never_answered_from(tmp_path, caplog):
    expected = asdict(random_model(tmp_path).neighbors("w1", exact=True))
    vectors = path_of(tmp_path, "vectors", "values")
    whole = vectors.read_bytes()
    with client(tmp_path, reload_seconds=0.01) as http:
        for content, stale in [(whole[:128] + bytes(len(whole) - 128), 1), (whole, 0)]:
            with vectors.open("r+b") as file:
                file.write(content)
            eventually(lambda stale=stale: metric(http, "nearword_model_stale") == stale)
            assert http.get("/v1/neighbors?word=w1&exact=true").json() == expected
    assert f"{vectors.name} does not match its checksum" in caplog.text


@pytest.mark.slow
def test_workers_share_one_copy_and_the_server_exits_when_none_can_start(tmp_path):
    random_model(tmp_path)
    vectors = path_of(tmp_path, "vectors", "values")
    with real_server(tmp_path, "--workers", 2) as server:
        workers = server.workers()
        if hasattr(workers[0], "memory_maps"):
            mapped = [m.path for w in workers for m in w.memory_maps() if vectors.name in m.path]
            assert len(mapped) == 2 and Path(mapped[0]).samefile(mapped[1])
            assert not vectors.samefile(mapped[0])
        for file in (vectors, tmp_path / "manifest.json"):
            file.write_bytes(b"")
        assert server.http.get("/v1/neighbors?word=w1&exact=true").status_code == 200
        for worker in workers:
            worker.kill()
        assert server.process.wait(120) == 1
        assert "No worker is left" in server.log()
