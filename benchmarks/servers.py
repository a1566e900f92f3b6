"""Starting a server on a loopback port, and measuring its memory and CPU time."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import psutil

from benchmarks.processes import Command, nearword

SECONDS_TO_START = 300


@dataclass(frozen=True)
class Server:
    url: str
    http: httpx.Client
    process: psutil.Process

    def memory_mb(self) -> float:
        """Proportional set size: a page that several processes share counts once in all."""
        return sum(member.memory_full_info().pss for member in self._family()) / 2**20

    def cpu_seconds(self) -> float:
        return sum(sum(member.cpu_times()[:2]) for member in self._family())

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


def nearword_server(model: Path, workers: int = 1, **settings: object) -> Callable[[int], Command]:
    """On loopback, offline and with no key, whatever the environment says."""
    chosen = {"host": "127.0.0.1", "api_keys": "", "access_log": False, "workers": workers}
    variables = {f"NEARWORD_{name.upper()}": str(v) for name, v in (chosen | settings).items()}
    variables["HF_HUB_OFFLINE"] = "1"
    return lambda port: replace(nearword("serve", model, "--port", port), environment=variables)


@contextmanager
def running(command_for_port: Callable[[int], Command]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, url = command_for_port(port), f"http://127.0.0.1:{port}"
    arguments, environment = list(map(str, command.arguments)), os.environ | command.environment
    with (
        subprocess.Popen(arguments, env=environment, stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as http,
    ):
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not _answers(http):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{' '.join(arguments)} did not start.")
                time.sleep(0.1)
            yield Server(url, http, psutil.Process(process.pid))
        finally:
            process.terminate()


def _answers(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/health").is_success
    return False
