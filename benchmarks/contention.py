"""The latency of a quick request while other clients send the costliest ones that they can."""

import json
import multiprocessing
import random
import socket
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from multiprocessing.synchronize import Event
from urllib.parse import quote, urlsplit

SECONDS_BETWEEN_PROBES = 0.002
SECONDS_TO_WARM_UP = 3
# A model may lack the part that a legal request needs.
LEGAL, ILLEGAL = (200, 409), (413, 422)


@dataclass(frozen=True)
class Costly:
    path: str
    body: bytes
    statuses: tuple[int, ...]


def costliest(words: list[str]) -> list[Costly]:
    def post(path: str, statuses: tuple[int, ...], body: object) -> Costly:
        return Costly(path, json.dumps(body).encode(), statuses)

    text = " ".join(random.Random(0).choices([w for w in words[:2000] if w.isalpha()], k=1000))
    numbers = {f"test{n}": dict.fromkeys("xyab", [0] * 6000) for n in range(20)}
    return [
        post("/v1/neighbors", LEGAL, {"words": words[:2500], "k": 100}),
        post("/v1/sentiment", LEGAL, {"texts": [text], "explain": True}),
        post("/v1/embeddings", LEGAL, {"input": [text[:975]] * 2048}),
        post("/v1/layout", LEGAL, {"commonest": 5000, "method": "tsne"}),
        post("/v1/bias/audit", ILLEGAL, {"tests": numbers}),
        post("/v1/neighbors", ILLEGAL, dict.fromkeys(map(str, range(490_000)), 0)),
        post("/v1/neighbors", ILLEGAL, {"words": [{}] * 249_000}),
    ]


def measure(
    url: str, words: list[str], seconds: float
) -> tuple[list[float], list[float], list[str]]:
    """The milliseconds of each answer, idle and under load, and a line for each failure.

    One client asks for neighbours, each time 2 ms after its last answer.
    """
    address = urlsplit(url).netloc
    idle, failures = _probe(address, words, seconds / 3)
    with _loaded(address, words, failures):
        time.sleep(SECONDS_TO_WARM_UP)
        loaded, more = _probe(address, words, seconds * 2 / 3)
    return idle, loaded, failures + more


def _probe(address: str, words: list[str], seconds: float) -> tuple[list[float], list[str]]:
    connection, chance = HTTPConnection(address), random.Random(0)
    milliseconds, failures, end = [], [], time.monotonic() + seconds
    while time.monotonic() < end:
        path, started = f"/v1/neighbors?word={quote(chance.choice(words))}", time.perf_counter()
        if (outcome := _send(connection, path)) != 200:
            failures.append(f"/v1/neighbors: {outcome}")
        milliseconds.append((time.perf_counter() - started) * 1000)
        time.sleep(SECONDS_BETWEEN_PROBES)
    return milliseconds, failures


def _send(connection: HTTPConnection, path: str, body: bytes | None = None) -> int | str:
    try:
        connection.request("GET" if body is None else "POST", path, body)
        with connection.getresponse() as answer:
            answer.read()
            return answer.status
    except (OSError, HTTPException) as error:
        connection.close()
        return type(error).__name__


@contextmanager
def _loaded(address: str, words: list[str], failures: list[str]) -> Iterator[None]:
    """Send the load from another process, so that it takes no time from the probe's."""
    context = multiprocessing.get_context("spawn")
    started, stop, results = context.Event(), context.Event(), context.SimpleQueue()
    process = context.Process(target=_load, args=(address, words[:2500], started, stop, results))
    process.start()
    try:
        started.wait()
        yield
    finally:
        stop.set()
        failures.extend(results.get().elements())
        process.join()


def _load(
    address: str,
    words: list[str],
    started: Event,
    stop: Event,
    results: "multiprocessing.SimpleQueue[Counter[str]]",
) -> None:
    """A client for each costly request, which sends it again as soon as it is answered."""
    requests, failures = costliest(words), Counter[str]()
    connections = [HTTPConnection(address) for _ in requests]

    def repeat(request: Costly, connection: HTTPConnection) -> None:
        while not stop.is_set():
            outcome = _send(connection, request.path, request.body)
            if outcome not in request.statuses and not stop.is_set():
                failures[f"{request.path}: {outcome}"] += 1

    with ThreadPoolExecutor(len(requests)) as pool:
        pool.map(repeat, requests, connections)
        started.set()
        stop.wait()
        for connection in connections:
            with suppress(OSError, AttributeError):
                connection.sock.shutdown(socket.SHUT_RDWR)
    results.put(failures)
