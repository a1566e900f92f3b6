"""docker/nginx.conf before real replicas. Only its addresses and its folder are changed."""

import json
import shutil
import signal
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from nearword_app.api.schema import ErrorResponse
from nearword_app.api.settings import ServiceSettings
from support.models import random_model
from support.needs import lacking
from support.service import HELD, eventually, free_port, metric, real_server

pytestmark = pytest.mark.slow

CONFIG = Path(__file__).parents[2] / "docker" / "nginx.conf"
# Replicas share a port and differ in address, as containers do.
ADDRESSES = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
# nginx keeps a body of this size in a file.
LARGE = {"words": ["w1"], "among": ["s3cr3t" * 100] * 200}


@contextmanager
def name_server(addresses):
    """Stands for Docker's DNS. Yields its port."""

    class Answering(socketserver.BaseRequestHandler):
        def handle(self):
            query, line = self.request
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(addresses), 0, 0)
            record = struct.pack(">3HIH", 0xC00C, 1, 1, 600, 4)
            records = b"".join(record + socket.inet_aton(address) for address in addresses)
            line.sendto(header + query[12:] + records, self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Answering) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def proxy(addresses, replica_port):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        lacking("nginx is not installed")
    port, config = free_port(), CONFIG.read_text()
    with tempfile.TemporaryDirectory() as name, name_server(addresses) as dns_port:
        folder = Path(name)
        folder.chmod(0o755)  # Started by root, nginx works as another user.
        for old, new in {
            " /tmp/": f" {folder}/",
            "resolver 127.0.0.11": f"resolver 127.0.0.1:{dns_port}",
            "listen 8080": f"listen 127.0.0.1:{port}",
            "replica:8000": f"replica:{replica_port}",
        }.items():
            assert old in config
            config = config.replace(old, new)
        (folder / "nginx.conf").write_text(config)
        command = [nginx, "-e", "stderr", "-c", folder / "nginx.conf"]
        with (
            (folder / "log").open("a") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
        ):

            def answers():
                assert process.poll() is None, (folder / "log").read_text()
                with suppress(httpx.TransportError):
                    return http.get("/health")

            try:
                eventually(answers)
                yield SimpleNamespace(http=http, log=(folder / "log").read_text)
            finally:
                process.terminate()


def ask_until(stop, http, method):
    statuses, options = [], {"json": LARGE} if method == "POST" else {"params": {"word": "w1"}}
    while not stop.is_set():
        statuses.append(http.request(method, "/v1/neighbors", **options).status_code)
    return statuses


def answered(replica):
    return metric(replica.http, "nearword_requests_total", route="/v1/neighbors")


def waiting(replica):
    return metric(replica.http, "nearword_queue_depth", lane="heavy")


def test_no_request_fails_as_replicas_stop_die_and_join(tmp_path, monkeypatch):
    random_model(tmp_path / "m")
    port, release, stop = free_port(), tmp_path / "release", threading.Event()
    monkeypatch.setenv("RELEASE", str(release))
    release.touch()

    def replica(address):
        return real_server(tmp_path / "m", "--host", address, "--port", port, program=HELD)

    # A stopped replica stays in the list, as it does until the proxy next looks the name up.
    listed = ADDRESSES[:2]
    with (
        replica(ADDRESSES[0]) as first,
        replica(ADDRESSES[1]) as second,
        replica(ADDRESSES[2]) as third,
        proxy(listed, port) as front,
        ThreadPoolExecutor(32) as pool,
    ):
        load = [pool.submit(ask_until, stop, front.http, method) for method in ["GET", "POST"] * 2]
        try:
            eventually(lambda: min(answered(first), answered(second)) > 20)
            first.process.send_signal(signal.SIGTERM)
            assert first.process.wait(30) == 0

            listed.append(ADDRESSES[2])
            eventually(lambda: answered(third) > 20)
        finally:
            stop.set()
        assert {status for asking in load for status in asking.result()} == {200}

        release.unlink()
        held = []
        while not waiting(second):
            held.append(pool.submit(front.http.post, "/v1/neighbors", json=LARGE))
            eventually(lambda: waiting(second) + waiting(third) == len(held))
        second.process.kill()
        eventually(lambda: waiting(third) == len(held))
        release.touch()
        assert {request.result().status_code for request in held} == {200}

        assert front.http.get("/v1/neighbors?word=s3cr3t").json()["error"]["code"] == "unknown_word"
        assert "s3cr3t" not in front.log()
        entries = [json.loads(line) for line in front.log().splitlines()]
        assert any(entry["answers"] == "502, 200" for entry in entries)


def test_the_proxys_own_errors_have_the_services_shape():
    limit = ServiceSettings().max_body_bytes
    with proxy(ADDRESSES[:1], free_port()) as front:
        down = front.http.get("/v1/info")
        large = front.http.post("/v1/neighbors", content=b" " * (limit + 1))
    assert (down.status_code, down.headers["retry-after"]) == (503, "1")
    assert ErrorResponse(**down.json()).error.code == "overloaded"
    assert (large.status_code, ErrorResponse(**large.json()).error.limit) == (413, limit)
