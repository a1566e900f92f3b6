"""Neighbours over HTTP against an empty route and gensim; memory; loading. Needs wrk and Linux.

    python -m benchmarks.serving MODEL [--seconds 3] [--rates-only] [--json FILE]

Neither server caches responses or, but for one row, logs requests.
wrk shares the machine with them. Words are uniform, or Zipfian: as likely as 1 over their rank.
A searched vector is a random word's, plus noise of half its length in a random direction.
Recall is of the answers over HTTP, against brute force.
"""

import argparse
import gc
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

import nearword
from benchmarks import processes
from benchmarks.processes import measure, python
from benchmarks.report import print_markdown
from benchmarks.servers import Server, nearword_server, running
from nearword.runtime.environment import usable_cores
from nearword.vectors.space import normalised

CONNECTIONS = 16
ROUNDS = 3
RECALL_QUERIES = 1000
VECTORS, NOISE = 10_000, 0.5
EMPTY = "empty route"
FOUR_ARE_UP = re.compile(r"(?m)^nearword_model_version.* 4\.0$")
# The requests are formatted in advance, so that wrk does the same work for every route.
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local method, path, body = line:match("(%S+) (%S+) (.*)")
    requests[#requests + 1] = wrk.format(method, path, nil, body ~= "" and body or nil)
  end
  sent = math.floor(tonumber(args[2]) * #requests)
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.requests / summary.duration * 1e6,
        latency:percentile(50) / 1000, latency:percentile(99) / 1000,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""
LOAD_AND_ASK = {
    "nearword": "import sys, nearword; nearword.load(sys.argv[1]).neighbors(sys.argv[2])",
    "gensim": "import sys; from gensim.models import KeyedVectors; "
    "KeyedVectors.load(sys.argv[1], mmap='r').most_similar(sys.argv[2])",
}


@dataclass(frozen=True)
class Load:
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_microseconds: float


class Ask(NamedTuple):
    """A request for the `k` nearest to the word of `row`, or to `vector`."""

    method: str
    path: str
    body: str = ""
    k: int = 0
    row: int | None = None
    vector: Any = None


def questions(model: nearword.Model) -> dict[str, list[Ask]]:
    chance, words = np.random.default_rng(1), model.words()
    rows = chance.permutation(len(model))
    weights = 1 / np.arange(1, len(model) + 1)
    common = chance.choice(len(model), len(model), p=weights / weights.sum())
    noise = normalised(chance.normal(size=(len(rows[:VECTORS]), model.space.dim)))
    vectors = (model.space.unit(rows[:VECTORS]) + NOISE * noise).astype(np.float32)

    def of_word(row: int, k: int) -> Ask:
        path = f"/v1/neighbors?word={quote(words[row], safe='')}&k={k}"
        return Ask("GET", path, k=k, row=row)

    def of_vector(vector: Any) -> Ask:
        body = json.dumps({"positive": [vector.tolist()]})
        return Ask("POST", "/v1/search", body, k=10, vector=vector)

    return {
        EMPTY: [Ask("GET", "/health")],
        "10 neighbours, Zipfian words": [of_word(row, 10) for row in common.tolist()],
        "10 neighbours": [of_word(row, 10) for row in rows.tolist()],
        "50 neighbours": [of_word(row, 50) for row in rows.tolist()],
        "100 neighbours": [of_word(row, 100) for row in rows.tolist()],
        "10 neighbours of a vector": [of_vector(vector) for vector in vectors],
    }


class Wrk:
    def __init__(self, folder: Path, asks: dict[str, list[Ask]], seconds: int) -> None:
        self.folder, self.seconds = folder, seconds
        for name, listed in asks.items():
            (folder / name).write_text("".join(f"{a.method} {a.path} {a.body}\n" for a in listed))
        (folder / "wrk.lua").write_text(WRK_SCRIPT)

    def run(self, server: Server, asks: str, connections: int = CONNECTIONS) -> Load:
        options = ["-t1", f"-c{connections}", f"-d{self.seconds}s", "--timeout=30s", "-swrk.lua"]
        command = ["wrk", *options, server.url, "--", asks, str(random.random())]
        before = server.cpu_seconds()
        said = subprocess.check_output(command, cwd=self.folder, text=True)
        requests, rate, p50, p99, failures = map(float, said.splitlines()[-1].split())
        if failures:
            raise SystemExit(f"{failures:.0f} requests failed:\n{said}")
        return Load(rate, p50, p99, 1e6 * (server.cpu_seconds() - before) / requests)


def middle(loads: Sequence[Load]) -> Load:
    return sorted(loads, key=lambda load: load.per_second)[len(loads) // 2]


def served_recall(server: Server, model: nearword.Model, asks: list[Ask]) -> float:
    """Against brute force in plain numpy."""
    words = model.words()
    unit = model.space.vectors / np.maximum(model.space.norms, 1e-30)[:, None]
    recalls = []
    for start in range(0, len(asks), 100):
        batch = asks[start : start + 100]
        queries = np.array([ask.vector if ask.row is None else unit[ask.row] for ask in batch])
        for ask, scores in zip(batch, queries @ unit.T, strict=True):
            if ask.row is not None:
                scores[ask.row] = -np.inf
            nearest = {words[row] for row in np.argpartition(scores, -ask.k)[-ask.k :]}
            answer = server.http.request(ask.method, ask.path, content=ask.body).json()
            recalls.append(len(nearest & {found["word"] for found in answer["neighbors"]}) / ask.k)
    return statistics.fmean(recalls)


def rates(directory: Path, wrk: Wrk, asks: dict[str, list[Ask]]) -> dict[str, Any]:
    """Each kind of question in turn, so that a slow spell of the machine falls on all alike."""
    with running(nearword_server(directory)) as server:
        rounds = [{name: wrk.run(server, name) for name in asks} for _ in range(ROUNDS)]
        loads = {name: middle([each[name] for each in rounds]) for name in asks}
        loads["10 neighbours, 1 connection"] = wrk.run(server, "10 neighbours", 1)
        memory = {"1 worker": server.memory_mb()}
        model = nearword.load(directory)
        recall = {
            name: served_recall(server, model, listed[:RECALL_QUERIES])
            for name, listed in asks.items()
            if name != EMPTY
        }
    return {"loads": loads, "memory_mb": memory, "recall": recall}


def add_other_settings(results: dict[str, Any], directory: Path, wrk: Wrk) -> None:
    with running(nearword_server(directory, access_log=True)) as server:
        results["loads"]["10 neighbours, access log on"] = wrk.run(server, "10 neighbours")
    gc.collect()  # Pages that this process still mapped would lower the servers' share.
    with running(nearword_server(directory, workers=4)) as server:
        while not FOUR_ARE_UP.search(server.http.get("/metrics").text):
            time.sleep(0.2)
        wrk.run(server, "100 neighbours", 64)
        results["memory_mb"]["4 workers"] = server.memory_mb()


def gensims_best(vectors: Path, wrk: Wrk) -> dict[str, Load]:
    """Over processes, BLAS threads and connections."""
    cores, tried = usable_cores(), {}
    for workers, threads in dict.fromkeys([(1, cores), (1, 1), (cores, 1)]):

        def command(port: int, workers: int = workers, threads: int = threads) -> processes.Command:
            serve = python("-m", "benchmarks.serving_peers", "serve", vectors, port, workers)
            return replace(serve, environment={"OPENBLAS_NUM_THREADS": str(threads)})

        with running(command) as server:
            started: set[str] = set()
            while len(started) < workers:
                started.add(server.http.get("/health", headers={"connection": "close"}).text)
                time.sleep(0.05)
            for connections in (cores, CONNECTIONS) if threads == 1 else (1, cores):
                name = f"gensim, {workers} workers, {threads} threads, {connections} connections"
                tried[name] = wrk.run(server, "10 neighbours", connections)
    best = max(tried, key=lambda name: tried[name].per_second)
    return {best: tried[best]}


def loading(stored: dict[str, Path], word: str) -> dict[str, float]:
    """Whole processes, with the files already in the system's cache."""
    commands = {name: python("-c", LOAD_AND_ASK[name], stored[name], word) for name in stored}
    commands["nearword's command"] = processes.nearword("neighbors", stored["nearword"], "--", word)
    rounds = [{name: measure(run).seconds for name, run in commands.items()} for _ in range(5)]
    return {name: statistics.median(each[name] for each in rounds) for name in commands}


def show(results: dict[str, Any]) -> None:
    loads, recall = results["loads"], results["recall"]
    rows = [
        [
            name,
            f"{load.per_second:,.0f}",
            f"{load.per_second / loads[EMPTY].per_second:.0%}",
            f"{recall[name]:.4f}" if name in recall else "",
            f"{load.p50_ms:.2f}",
            f"{load.p99_ms:.2f}",
            f"{load.cpu_microseconds:,.0f}",
        ]
        for name, load in loads.items()
    ]
    header = ["Request", "A second", "Of empty", "Recall", "p50 ms", "p99 ms", "Server's CPU µs"]
    print_markdown(header, rows)
    print()
    for name in filter(lambda name: name.startswith("gensim"), loads):
        for ours in "10 neighbours, Zipfian words", "10 neighbours":
            print(f"{ours}: {loads[ours].per_second / loads[name].per_second:.1f} times gensim.")
    for name, megabytes in results["memory_mb"].items():
        print(f"Memory with {name}: {megabytes:,.0f} MB.")
    for name, seconds in results.get("loading_seconds", {}).items():
        print(f"Loading and answering once, {name}: {seconds:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    parser.add_argument(
        "--rates-only", action="store_true", help="skip gensim, the log, 4 workers and loading"
    )
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()
    asks = questions(nearword.load(arguments.model))
    random.seed(0)
    with tempfile.TemporaryDirectory() as name:
        wrk = Wrk(Path(name), asks, arguments.seconds)
        results = rates(arguments.model, wrk, asks)
        if not arguments.rates_only:
            add_other_settings(results, arguments.model, wrk)
            vectors = Path(name) / "gensim.kv"
            measure(python("-m", "benchmarks.serving_peers", "save", arguments.model, vectors))
            results["loads"] |= gensims_best(vectors, wrk)
            stored = {"nearword": arguments.model, "gensim": vectors}
            results["loading_seconds"] = loading(stored, nearword.load(arguments.model).words()[-1])
    show(results)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict, indent=2) + "\n")


if __name__ == "__main__":
    main()
