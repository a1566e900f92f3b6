"""The service under test: in this process, or as a real `nearword serve` on a loopback port."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from http.client import HTTPResponse
from pathlib import Path

import httpx
import psutil
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from nearword_app.api.app import create_app
from nearword_app.api.schema import openapi_schema
from nearword_app.api.settings import read_settings
from support.openapi import operations

# -P keeps this folder's modules from hiding packages of the same name.
HELD = ["-P", Path(__file__).with_name("held_server.py")]


@cache
def every_operation():
    """For `parametrize`, before any model exists."""
    return operations(openapi_schema(with_keys=False))


def client(*models, **settings):
    """Use in a `with` block. A model is a directory, `NAME=DIR`, or an open Model."""
    specs = [m.snapshot.directory if hasattr(m, "snapshot") else m for m in models]
    return TestClient(create_app(read_settings(models=specs, **settings)), "http://localhost")


def eventually(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def metric(http, name, **labels):
    """The sum of the samples that have these labels."""
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def read_error(connection):
    """The status and the error that arrive on a bare socket."""
    answer = HTTPResponse(connection)
    answer.begin()
    return answer.status, json.load(answer)["error"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Server:
    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path
        self.url = eventually(self._address, 120)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def log(self):
        return self._log_path.read_text()

    def connect(self):
        return socket.create_connection(("127.0.0.1", httpx.URL(self.url).port), timeout=60)

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def _address(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"Serving on (http://\S+) ", self.log())


@contextmanager
def real_server(*arguments, program=("-m", "nearword_app"), launcher=(), **settings):
    """`nearword serve ARGUMENTS`, with each setting as its variable. Yields a `Server`."""
    variables = {f"NEARWORD_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, *map(str, program), "serve", "--port", "0", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        process = subprocess.Popen(
            [*launcher, *command], stdout=log, stderr=log, env=os.environ | variables
        )
        try:
            server = Server(process, Path(log.name))
            with server.http:
                yield server
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
