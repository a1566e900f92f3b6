"""Mixed good and bad requests against a server of its own, while its model keeps changing.

    python -m benchmarks.soak MODEL [--seconds 600] [--rate 100] [--workers 1]
                              [--contention-seconds 60]

Then it times neighbours, idle and beside the costliest legal and illegal requests. 0 seconds skips
either part. It serves a copy of MODEL on loopback, and exits with 1 if any request got a wrong
answer, or if those requests raise the p99 of neighbours more than five times.
"""

import argparse
import itertools
import json
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import numpy as np

import nearword
from benchmarks import contention
from benchmarks.report import print_markdown
from benchmarks.servers import Server, nearword_server, running
from nearword.store.writer import amended_model

CLIENTS = 4
REPORTS = 10
SECONDS_BETWEEN_SWITCHES = 5
MAX_SLOWDOWN = 5


@dataclass(frozen=True)
class Request:
    status: int
    method: str
    path: str
    options: dict[str, Any] = field(default_factory=dict)


def documented_examples(server: Server) -> Iterator[Request]:
    """Each route's own example. The model may lack its words, or the part that it needs."""
    schema = server.http.get("/openapi.json").json()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if "Contextual" in operation["tags"]:  # These would download a transformer.
                continue
            parameters = operation.get("parameters", [])
            options = {"params": {p["name"]: p["example"] for p in parameters if "example" in p}}
            if "requestBody" in operation:
                (content,) = operation["requestBody"]["content"].values()
                name = content["schema"]["$ref"].rpartition("/")[2]
                options["json"] = schema["components"]["schemas"][name]["examples"][0]
            first = server.http.request(method, path, **options).status_code
            yield Request(first if first < 500 else 200, method, path, options)


def mixed(chance: random.Random, words: list[str], examples: list[Request]) -> Request:
    def get(status: int, path: str, **query: object) -> Request:
        return Request(status, "GET", path, {"params": query})

    def post(status: int, content: str | bytes) -> Request:
        return Request(status, "POST", "/v1/neighbors", {"content": content})

    a, b, c, *others = chance.choices(words, k=30)
    novel = f"{chance.getrandbits(64):x}\0"
    good = [
        get(200, "/v1/neighbors", word=a, k=chance.choice([10, 10, 100])),
        get(200, "/v1/neighbors", word=a),
        get(200, "/v1/similarity", a=a, b=b),
        get(200, "/v1/analogy", a=a, b=b, c=c),
        post(200, json.dumps({"words": [*others, novel]})),
    ]
    bad = [
        get(404, "/v1/neighbors", word=novel),
        get(404, "/v1/neighbors", word=a, model=novel),
        get(404, f"/{novel[:-1]}"),
        get(413, "/v1/neighbors", word=a, k=10**9),
        post(413, "[" * 10_000),
        post(422, '{"words": ["\\ud800"], "k": NaN}'),
        post(422, b"\xff" + chance.randbytes(20)),
    ]
    return chance.choice(chance.choices([good, bad, examples], [75, 20, 5])[0])


class Soak:
    def __init__(self, server: Server, words: list[str]) -> None:
        self.server, self.words = server, words
        self.examples = list(documented_examples(server))
        self.stop = threading.Event()
        self.outcomes: list[str] = []
        self.versions: set[str] = set()

    def ask(self, seed: int, rate: float) -> None:
        chance, started = random.Random(seed), time.monotonic()
        for sent in itertools.count():
            if self.stop.wait(started + sent / rate - time.monotonic()):
                return
            self.outcomes.append(self._outcome(mixed(chance, self.words, self.examples)))

    def switch(self, directory: Path) -> None:
        """Each version has a file of its own, so that one never let go would show in the memory."""
        while not self.stop.wait(SECONDS_BETWEEN_SWITCHES):
            with amended_model(directory, "soak") as draft:
                draft.put("ballast", {"bytes": random.randbytes(1 << 20)})

    def _outcome(self, ask: Request) -> str:
        try:
            answer = self.server.http.request(ask.method, ask.path, **ask.options)
        except httpx.TransportError as error:
            return f"{ask.path}: {type(error).__name__}"
        if version := answer.headers.get("Nearword-Model-Version"):
            self.versions.add(version)
        return "" if answer.status_code == ask.status else f"{ask.path}: {answer.status_code}"

    def report(self, seconds: float) -> list[str]:
        failures = sum(map(bool, self.outcomes))
        figures = [seconds, len(self.outcomes), failures, len(self.versions)]
        return [f"{figure:,.0f}" for figure in (*figures, self.server.memory_mb())]


def run_soak(
    server: Server, directory: Path, words: list[str], seconds: float, rate: float
) -> list[str]:
    """Print the table, and return a line for each request that failed."""
    soak, rows = Soak(server, words), []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        jobs = [pool.submit(soak.ask, n, rate / CLIENTS) for n in range(CLIENTS)]
        jobs.append(pool.submit(soak.switch, directory))
        try:
            for report in range(1, REPORTS + 1):
                time.sleep(seconds / REPORTS)
                rows.append(soak.report(seconds * report / REPORTS))
        finally:
            soak.stop.set()
        for job in jobs:
            job.result()
    print_markdown(["Seconds", "Requests", "Failures", "Versions seen", "Memory MB"], rows)
    return list(filter(None, soak.outcomes))


def run_contention(server: Server, words: list[str], seconds: float) -> list[str]:
    """Print the table, and return a line for each request that failed and for too high a p99."""
    idle, loaded, failures = contention.measure(server.url, words, seconds)
    rows = []
    for name, milliseconds in [("Nothing", idle), ("The costliest requests", loaded)]:
        p50, p99, worst = np.percentile(milliseconds, [50, 99, 100])
        slowdown = p99 / np.percentile(idle, 99)
        figures = [f"{figure:,.2f}" for figure in (p50, p99, slowdown, worst)]
        rows.append([name, f"{len(milliseconds):,}", *figures])
    print_markdown(["Beside", "Requests", "Median ms", "p99 ms", "Times idle", "Worst ms"], rows)
    return failures + [f"p99 above {MAX_SLOWDOWN} times idle"] * int(slowdown > MAX_SLOWDOWN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--rate", type=float, default=100, help="requests a second, at most")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--contention-seconds", type=float, default=60)
    arguments = parser.parse_args()
    words, failures = nearword.load(arguments.model).words(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        directory = shutil.copytree(arguments.model, Path(folder) / arguments.model.resolve().name)
        with running(nearword_server(directory, arguments.workers)) as server:
            if seconds := arguments.seconds:
                failures.update(run_soak(server, directory, words, seconds, arguments.rate))
            if seconds := arguments.contention_seconds:
                failures.update(run_contention(server, words, seconds))
    sys.exit("\n".join(f"{count} x {what}" for what, count in failures.items()) or None)


if __name__ == "__main__":
    main()
