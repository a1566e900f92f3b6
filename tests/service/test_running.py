"""A real server: overload, signals, workers, limits on the wire, and its log."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nearword_app.api.connections import MAX_HEADER_BYTES
from support.service import HELD, eventually, metric, read_error, real_server

BODY = {"words": ["w1"]}
KILL = 9  # Windows's signal module has no name for it.
COOPERATIVE = b'POST /v1/neighbors HTTP/1.1\r\nContent-Length: 17\r\n\r\n{"words": ["w2"]}'
slow = pytest.mark.slow


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.setenv("RELEASE", str(tmp_path / "release"))
    return (tmp_path / "release").touch


def is_listening(server):
    try:
        server.connect().close()
    except ConnectionError:
        return False
    return True


def waiting(server):
    return metric(server.http, "nearword_queue_depth", lane="heavy")


def test_a_full_queue_answers_503_and_work_stops_when_its_client_leaves(model, release):
    settings = {"heavy_threads": 1, "heavy_queue": 2}
    with (
        real_server(model.snapshot.directory, program=HELD, **settings) as server,
        ThreadPoolExecutor(2) as pool,
    ):
        http = server.http
        with server.connect() as impatient:
            impatient.sendall(COOPERATIVE)
            eventually(lambda: waiting(server) == 1)
            held = [pool.submit(http.post, "/v1/neighbors", json=BODY) for _ in range(2)]
            eventually(lambda: waiting(server) == 3)
            refused = http.post("/v1/neighbors", json=BODY)
            for url in ("/health", "/v1/neighbors?word=w1", "/v1/neighbors?word=w1&max_rank=99"):
                assert http.get(url).status_code == 200
        eventually(lambda: "Work was cancelled" in server.log() and waiting(server) == 2)
        with server.connect() as queued:
            queued.sendall(COOPERATIVE)
            eventually(lambda: waiting(server) == 3)
        eventually(lambda: waiting(server) == 2)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert refused.json()["error"]["code"] == "overloaded"
        release()
        assert [request.result().status_code for request in held] == [200, 200]
        eventually(lambda: metric(http, "nearword_requests_total", status="499") == 2)
        assert server.log().count("Work was cancelled") == 1, "the queued one never began"
        assert waiting(server) == 0


@pytest.mark.parametrize(
    "workers, stop, status",
    [
        (1, signal.SIGTERM, 0),
        pytest.param(2, signal.SIGTERM, 0, marks=slow),
        pytest.param(1, signal.SIGINT, 130, marks=slow),
        pytest.param(2, KILL, -KILL, marks=slow),
    ],
)
@pytest.mark.posix
def test_a_stop_finishes_the_requests_in_flight(model, release, workers, stop, status):
    with (
        real_server(model.snapshot.directory, "--workers", workers, program=HELD) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        held = [pool.submit(server.http.post, "/v1/neighbors", json=BODY) for _ in range(4)]
        eventually(lambda: waiting(server) == 4)
        server.process.send_signal(stop)
        eventually(lambda: not is_listening(server))
        release()
        assert [request.result().status_code for request in held] == [200] * 4
        assert server.process.wait(30) == status
        assert "Traceback" not in server.log()


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=slow)])
@pytest.mark.posix
def test_a_stop_does_not_wait_for_work_past_its_time(
    model, release, tmp_path, monkeypatch, workers
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    arguments = model.snapshot.directory, "--workers", workers
    with (
        real_server(*arguments, program=HELD, shutdown_seconds=1) as server,
        ThreadPoolExecutor(1) as pool,
    ):
        endless = pool.submit(server.http.post, "/v1/neighbors", json=BODY)
        eventually(lambda: waiting(server) == 1)
        assert list(tmp_path.glob("nearword-*"))
        server.process.terminate()
        answer = endless.result()
        assert (answer.status_code, answer.json()["error"]["code"]) == (503, "shutting_down")
        assert server.process.wait(30) == 0
        assert "Traceback" not in server.log()
    assert not list(tmp_path.glob("nearword-*"))


@slow
def test_metrics_add_up_over_workers_and_survive_the_death_of_one(model):
    with real_server(model.snapshot.directory, "--workers", 2) as server:
        http, fresh = server.http, {"connection": "close"}
        workers = server.workers()
        for resting in workers:
            resting.suspend()
            for word in ["w1"] * 7 + ["absent"] * 3:
                http.get("/v1/neighbors", params={"word": word}, headers=fresh)
            resting.resume()
        workers[0].kill()
        eventually(lambda: "Starting another" in server.log())
        eventually(lambda: metric(http, "nearword_model_version", version=model.version) == 2)
        route = {"route": "/v1/neighbors"}
        assert metric(http, "nearword_requests_total", status="200", **route) == 14
        assert metric(http, "nearword_unknown_word_requests_total", **route) == 6
        assert metric(http, "nearword_request_seconds_count", **route) == 20


@pytest.fixture(scope="module")
def keyed(model):
    settings = {"api_keys": "s3cr3t-key", "log_format": "json", "max_body_bytes": 1000}
    with real_server(model.snapshot.directory, **settings) as server:
        server.http.headers["authorization"] = "Bearer s3cr3t-key"
        yield server


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 9999999999\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n7d0\r\n"]
)
def test_a_large_body_is_refused_before_it_has_all_arrived(keyed, framing):
    with keyed.connect() as connection:
        head = b"POST /v1/neighbors HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer s3cr3t-key\r\n"
        connection.sendall(head + framing + b" " * 2000)
        assert connection.recv(12) == b"HTTP/1.1 413"
    error = keyed.http.post("/v1/neighbors", content=iter([b" " * 1001])).json()["error"]
    assert (error["param"], error["limit"], error["value"]) == ("body", 1000, 1001)


@pytest.mark.parametrize("start", [b"GET /v1/neighbors?word=", b"GET /health HTTP/1.1\r\nCookie: "])
def test_an_endless_url_or_header_is_refused(keyed, start):
    with keyed.connect() as connection:
        connection.sendall(start + b"a" * (4 * MAX_HEADER_BYTES))
        status, error = read_error(connection)
    assert (status, error["code"], error["limit"]) == (413, "too_large", MAX_HEADER_BYTES)


def test_long_urls_within_the_limit_do_not_add_up_on_a_connection(keyed):
    query = {"word": "w1", "among": ["w2"] * (MAX_HEADER_BYTES // 10)}
    for _ in range(3):
        assert len(keyed.http.get("/v1/neighbors", params=query).json()["neighbors"]) == 1


def test_the_log_and_the_metrics_hold_nothing_that_a_user_sent(keyed, model):
    http = keyed.http
    http.get("/s3cr3t")
    http.get("/v1/neighbors?word=s3cr3t&model=s3cr3t")
    http.get("/v1/info", headers={"authorization": "Bearer s3cr3t", "x-request-id": "s3cr3t text"})
    http.post("/v1/neighbors", json={"words": ["s3cr3t"]})
    answer = http.get("/v1/neighbors?word=s3cr3t", headers={"x-request-id": "trace-1"})
    assert answer.headers["x-request-id"] == "trace-1"
    eventually(lambda: "trace-1" in keyed.log())
    assert "s3cr3t" not in keyed.log() + http.get("/metrics").text
    assert metric(http, "nearword_unknown_word_requests_total") == 2
    lines = [json.loads(line) for line in keyed.log().splitlines()]
    (line,) = [line for line in lines if line.get("request_id") == "trace-1"]
    expected = {"route": "/v1/neighbors", "status": 404, "model_version": model.version}
    assert expected.items() <= line.items()


@slow
def test_refused_bodies_do_not_pile_up_in_memory(model):
    truncated, requests = b'{"words": ["' + b"a" * 900_000, 200
    with real_server(model.snapshot.directory, workers=1) as server:
        memory = psutil.Process(server.process.pid).memory_info
        before = memory().rss
        for _ in range(requests):
            assert server.http.post("/v1/neighbors", content=truncated).status_code == 422
        assert memory().rss - before < requests * len(truncated)
