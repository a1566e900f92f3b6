"""Neighbours over HTTP against an empty route and gensim; memory; loading. Needs wrk and Linux.

    python -m benchmarks.serving MODEL [--json FILE]

Neither server caches responses or, but for one row, logs requests.
wrk shares the machine with them.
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
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

import nearword
from benchmarks import processes
from benchmarks.processes import measure, python
from benchmarks.report import print_markdown
from benchmarks.servers import Server, nearword_server, running
from nearword.runtime.environment import usable_cores

CONNECTIONS = 16
ROUNDS = 3
RECALL_QUERIES = 2000
FOUR_ARE_UP = re.compile(r"(?m)^nearword_model_version.* 4\.0$")
# The requests are formatted in advance, so that wrk does the same work for every route.
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for path in io.lines(args[1]) do requests[#requests + 1] = wrk.format("GET", path) end
  sent = math.floor(tonumber(args[2]) * #requests)
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000,
        latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout)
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


class Wrk:
    def __init__(self, folder: Path, words: list[str], seconds: int) -> None:
        self.folder, self.seconds = folder, seconds
        asks = [f"/v1/neighbors?word={quote(word, safe='')}" for word in words]
        lists = {"empty": ["/health"], "k=10": asks, "k=50": [f"{ask}&k=50" for ask in asks]}
        for name, paths in lists.items():
            (folder / name).write_text("\n".join(paths) + "\n")
        (folder / "wrk.lua").write_text(WRK_SCRIPT)

    def run(self, server: Server, paths: str, connections: int = CONNECTIONS) -> Load:
        options = ["-t1", f"-c{connections}", f"-d{self.seconds}s", "--timeout=30s", "-swrk.lua"]
        command = ["wrk", *options, server.url, "--", paths, str(random.random())]
        said = subprocess.check_output(command, cwd=self.folder, text=True)
        *figures, failures = map(float, said.splitlines()[-1].split())
        if failures:
            raise SystemExit(f"{failures:.0f} requests failed:\n{said}")
        return Load(*figures)


def middle(loads: list[Load]) -> Load:
    return sorted(loads, key=lambda load: load.per_second)[len(loads) // 2]


def served_recall(server: Server, model: nearword.Model, words: list[str]) -> float:
    """Against brute force in plain numpy."""
    vocabulary = model.words()
    row_of = {word: row for row, word in enumerate(vocabulary)}
    unit = model.space.vectors / np.maximum(model.space.norms, 1e-30)[:, None]
    hits = 0
    for start in range(0, len(words), 100):
        rows = [row_of[word] for word in words[start : start + 100]]
        for row, cosines in zip(rows, unit[rows] @ unit.T, strict=True):
            cosines[row] = -np.inf
            answer = server.http.get("/v1/neighbors", params={"word": vocabulary[row]}).json()
            nearest = {vocabulary[found] for found in np.argpartition(cosines, -10)[-10:]}
            hits += len(nearest & {found["word"] for found in answer["neighbors"]})
    return hits / (10 * len(words))


def ours(directory: Path, wrk: Wrk, words: list[str]) -> dict[str, Any]:
    with running(nearword_server(directory)) as server:
        rounds = [(wrk.run(server, "empty"), wrk.run(server, "k=10")) for _ in range(ROUNDS)]
        loads = {
            "nearword, empty route": middle([empty for empty, _ in rounds]),
            "nearword, neighbours": middle([neighbors for _, neighbors in rounds]),
            "nearword, neighbours, 1 connection": wrk.run(server, "k=10", 1),
            "nearword, 50 neighbours (searched)": wrk.run(server, "k=50"),
        }
        memory = {"1 worker": server.memory_mb()}
        recall = served_recall(server, nearword.load(directory), words[:RECALL_QUERIES])
    with running(nearword_server(directory, access_log=True)) as server:
        loads["nearword, neighbours, access log on"] = wrk.run(server, "k=10")
    gc.collect()  # Pages that this process still mapped would lower the servers' share.
    with running(nearword_server(directory, workers=4)) as server:
        while not FOUR_ARE_UP.search(server.http.get("/metrics").text):
            time.sleep(0.2)
        wrk.run(server, "k=50", 64)
        memory["4 workers"] = server.memory_mb()
    return {"loads": loads, "memory_mb": memory, "recall": recall}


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
                tried[name] = wrk.run(server, "k=10", connections)
    best = max(tried, key=lambda name: tried[name].per_second)
    return {best: tried[best]}


def loading(stored: dict[str, Path], word: str) -> dict[str, float]:
    """Whole processes, with the files already in the system's cache."""
    commands = {name: python("-c", LOAD_AND_ASK[name], stored[name], word) for name in stored}
    commands["nearword's command"] = processes.nearword("neighbors", stored["nearword"], "--", word)
    rounds = [{name: measure(run).seconds for name, run in commands.items()} for _ in range(5)]
    return {name: statistics.median(each[name] for each in rounds) for name in commands}


def show(results: dict[str, Any]) -> None:
    loads = results["loads"]
    empty, neighbors, *_, gensim = (load.per_second for load in loads.values())
    rows = [
        [name, f"{load.per_second:,.0f}", f"{load.p50_ms:.2f}", f"{load.p99_ms:.2f}"]
        for name, load in loads.items()
    ]
    print_markdown(["Server", "Requests a second", "p50 ms", "p99 ms"], rows)
    print(f"\nNeighbours: {neighbors / empty:.0%} of the empty route,", end=" ")
    print(f"{neighbors / gensim:.1f} times gensim, recall@10 {results['recall']:.4f}.")
    for name, megabytes in results["memory_mb"].items():
        print(f"Memory with {name}: {megabytes:,.0f} MB.")
    for name, seconds in results["loading_seconds"].items():
        print(f"Loading and answering once, {name}: {seconds:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()
    words = nearword.load(arguments.model).words()
    random.seed(0)
    random.shuffle(words)
    with tempfile.TemporaryDirectory() as name:
        vectors = Path(name) / "gensim.kv"
        measure(python("-m", "benchmarks.serving_peers", "save", arguments.model, vectors))
        wrk = Wrk(Path(name), words, arguments.seconds)
        results = ours(arguments.model, wrk, words)
        results["loads"] |= gensims_best(vectors, wrk)
        stored = {"nearword": arguments.model, "gensim": vectors}
        results["loading_seconds"] = loading(stored, words[0])
    show(results)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict, indent=2) + "\n")


if __name__ == "__main__":
    main()
