"""Training on a Dask cluster: quality by merge rule, each round's cost, and what that implies."""

import argparse
import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from distributed import Client

import nearword
from benchmarks.inputs import TESTS, parser, quality
from benchmarks.report import print_markdown
from nearword.runtime.arrays import Floats
from nearword.runtime.environment import usable_cores
from nearword_trainer import train
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.backends.cluster import word2vec
from nearword_trainer.backends.cluster.connection import local_cluster
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.word2vec import RowUpdates, merge_changes
from nearword_trainer.cooccurrence.tiles import choose_groups
from nearword_trainer.kernels.glove import CELL

ALGORITHMS = ("sgns", "cbow", "glove")
ROUND = ("training", "merging")
EMPTY_TASKS = 128
Table = Iterator[list[str]]
Stages = dict[str, dict[str, float]]

# What the estimate assumes.
WORDS, DIM, CORES, NETWORK = 1_000_000, 100, 16, 1e9
WEIGHTS = 2 * WORDS * DIM * 4
TEXT_BYTES_PER_TOKEN = 6
CELL_GROWTH = 0.8
WORTHWHILE_SAVING = 0.2


def average(matrix: Floats, changes: Sequence[RowUpdates], _: Floats) -> None:
    for change in changes:
        matrix[change.rows] += change.steps / len(changes)


def add(matrix: Floats, changes: Sequence[RowUpdates], _: Floats) -> None:
    for change in changes:
        matrix[change.rows] += change.steps


ALONE, OURS = "one machine", "nearword's"
RULES = {OURS: merge_changes, "average": average, "sum": add}


@dataclass(frozen=True)
class Result:
    algorithm: str
    rule: str
    info: Any = None
    scores: Sequence[float] = ()

    @property
    def stages(self) -> Stages:
        return self.info.training["cluster"]["stages"]


def run(options: argparse.Namespace, algorithm: str, rule: str, scheduler: str) -> Result:
    given = {"algorithm": algorithm, "threads": options.threads, "index": "exact"}
    given["textbook"] = True
    given["epochs"] = options.glove_epochs if algorithm == "glove" else None
    given["scheduler"] = None if rule == ALONE else scheduler
    try:
        with patch.object(word2vec, "merge_changes", RULES.get(rule)):
            model = train(options.corpus, options.work / "model", overwrite=True, **given)
    except nearword.TrainingFailed as error:
        print(algorithm, rule, error.message, file=sys.stderr)
        return Result(algorithm, rule)
    scores = list(quality(options.work / "model", options.tests).values())
    print(algorithm, rule, scores, model.info().training, file=sys.stderr)
    return Result(algorithm, rule, model.info(), scores)


def warm_up(options: argparse.Namespace, scheduler: str) -> None:
    """Every worker loads or compiles its kernels before anything is timed."""
    text = options.work / "warm-up.txt"
    text.write_text(" ".join(f"w{n % 499}" for n in range(20_000)))
    for algorithm in options.algorithms:
        given = {"algorithm": algorithm, "epochs": 1, "scheduler": scheduler}
        train(text, options.work / "model", overwrite=True, **given)


def time_dispatch(options: argparse.Namespace, scheduler: str) -> float:
    """The seconds that each task adds to a round by being handed out and heard from."""
    with Client(scheduler) as client:
        runner, started = Runner(client, scheduler, "dispatch", str(options.work)), time.monotonic()
        runner.spread("nothing", [bool] * EMPTY_TASKS)
        return (time.monotonic() - started) / EMPTY_TASKS


def qualities(results: Sequence[Result]) -> Table:
    yield ["Algorithm", "Merge", "Last loss", *TESTS]
    for result in results:
        figures = [result.info.training["losses"][-1], *result.scores] if result.info else []
        yield [result.algorithm, result.rule, *([f"{f:.3f}" for f in figures] or ["failed"])]


def rounds(results: Sequence[Result]) -> Table:
    yield ["Algorithm", "Rounds", "MB read", "MB written", "Seconds", "In kernels", "On the store"]
    for result in results:
        total, count = _total(result.stages, *ROUND), result.stages["training"]["rounds"]
        yield [
            result.algorithm,
            str(count),
            *(f"{total[way] / count / 1e6:.0f}" for way in ("bytes_read", "bytes_written")),
            f"{total['seconds'] / count:.2f}",
            *(
                f"{total[f'{on}_seconds'] / total['task_seconds']:.0%}"
                for on in ("kernel", "store")
            ),
        ]


def _total(stages: Stages, *names: str) -> dict[str, float]:
    present = [stages[name] for name in names if name in stages]
    return {field: sum(stage[field] for stage in present) for field in stages["reading"]}


@dataclass(frozen=True)
class Rates:
    """Seconds of one core for each token, step or byte, and of the scheduler for each task."""

    algorithm: str
    tokens: int
    cells: float
    reading: float
    counting: float
    step: float
    handling: float
    dispatch: float

    @classmethod
    def of(cls, result: Result, core: float, dispatch: float) -> "Rates":
        """`core` is the share of a core that each worker had."""
        tokens, epochs = result.info.corpus["tokens_read"], result.info.settings["epochs"]
        total, counts = _total(result.stages, *ROUND), result.algorithm == "glove"
        read = _total(result.stages, "reading", "vocabulary", "encoding", "fingerprint")
        counted = _total(result.stages, "counting", "adding counts")
        # A GloVe round writes back all that it reads, but for the cells.
        cells = counts * (total["bytes_read"] - total["bytes_written"]) / epochs / CELL.itemsize
        moved = total["bytes_read"] + total["bytes_written"]
        return cls(
            result.algorithm,
            tokens,
            cells,
            reading=core * read["task_seconds"] / tokens,
            counting=core * counted["task_seconds"] / tokens,
            step=core * total["kernel_seconds"] / epochs / (cells if counts else tokens),
            handling=core * (total["task_seconds"] - total["kernel_seconds"]) / moved,
            dispatch=dispatch,
        )

    def seconds(self, tokens: float, machines: int) -> float:
        epochs = int(find_algorithm(self.algorithm).defaults["epochs"])
        # The chunks and the stream are each written once and read once or twice.
        moved = TEXT_BYTES_PER_TOKEN + 5 * 4
        reading = tokens / machines * (self.reading / CORES + moved / NETWORK)
        train = self._glove if self.algorithm == "glove" else self._word2vec
        return reading + train(tokens, machines, epochs) + (epochs + 1) * WEIGHTS / NETWORK

    def _word2vec(self, tokens: float, machines: int, epochs: int) -> float:
        """In a round a machine reads all the weights, writes as much, and merges as much again."""
        rounds = sum(len(word2vec.schedule(epoch)) for epoch in range(epochs))
        exchange = self._moving((3 + 2 / machines) * WEIGHTS) + 2 * machines * self.dispatch
        return epochs * tokens * self.step / (machines * CORES) + rounds * exchange

    def _glove(self, tokens: float, machines: int, epochs: int) -> float:
        """In an epoch a machine reads its share of the cells, and moves the weights four times."""
        cells = self.cells * (tokens / self.tokens) ** CELL_GROWTH
        tiles = choose_groups(WORDS) // 2
        busy = min(machines, tiles)
        counted = 2 * CELL.itemsize * self.cells / self.tokens
        counting = tokens / machines * (self.counting / CORES + counted / NETWORK)
        exchange = self._moving(4 * WEIGHTS + cells * CELL.itemsize / busy)
        steps = cells * self.step / min(machines * CORES, tiles)
        return counting + epochs * (steps + exchange + 2 * busy * busy * self.dispatch)

    def _moving(self, size: float) -> float:
        return size * (self.handling + 1 / NETWORK)


def rates(measured: Sequence[Rates]) -> Table:
    yield [
        "Algorithm",
        "ns to read a token",
        "To count it",
        "For a step",
        "To move a byte",
        "ms a task",
    ]
    for own in measured:
        times = (own.reading, own.counting, own.step, own.handling, own.dispatch / 1e6)
        yield [own.algorithm, *(f"{seconds * 1e9:.3g}" for seconds in times)]


def estimate(measured: Sequence[Rates]) -> Table:
    yield ["Algorithm", "Tokens", "Minutes on 8 machines", "On 64", "Doubling stops paying at"]
    for own in measured:
        for tokens in 10e9, 100e9:
            minutes = {2**n: own.seconds(tokens, 2**n) / 60 for n in range(16)}
            enough = next(
                n for n in minutes if minutes[2 * n] > (1 - WORTHWHILE_SAVING) * minutes[n]
            )
            figures = (math.ceil(minutes[8]), math.ceil(minutes[64]), enough)
            yield [own.algorithm, f"{tokens / 1e9:.0f} billion", *map(str, figures)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--workers", type=int, default=4, help="of one thread each")
    arguments.add_argument("--algorithms", nargs="*", choices=ALGORITHMS, default=ALGORITHMS)
    arguments.add_argument("--rules", nargs="*", choices=[ALONE, *RULES], default=[ALONE, *RULES])
    arguments.add_argument("--glove-epochs", type=int)
    options = arguments.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    with local_cluster(options.workers, 1, options.work) as cluster:
        scheduler = cluster.scheduler_address
        warm_up(options, scheduler)
        dispatch = time_dispatch(options, scheduler)
        results = [
            run(options, algorithm, rule, scheduler)
            for algorithm in options.algorithms
            for rule in options.rules
            if algorithm != "glove" or rule in (ALONE, OURS)
        ]
    ours = [result for result in results if result.rule == OURS and result.info]
    core = min(1, usable_cores() / options.workers)
    measured = [Rates.of(result, core, dispatch) for result in ours]
    for header, *rows in qualities(results), rounds(ours), rates(measured), estimate(measured):
        print_markdown(header, rows)
        print()


if __name__ == "__main__":
    main()
