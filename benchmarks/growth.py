"""How nearword's own cost changes with the corpus, the threads, the CPU and --deterministic."""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.inputs import TESTS, parser, prepare, quality
from benchmarks.peers import compile_kernels, fresh
from benchmarks.processes import Cost, measure
from benchmarks.report import print_markdown
from benchmarks.trainers import Job, train_command

ALGORITHMS = ("sgns", "cbow", "glove")
COPIES = 10
# Haswell has AVX2 and no AVX-512. An empty feature list stops numba from adding the host's.
CPUS = {"AVX2 only": "haswell", "generic": "generic"}

Table = Iterator[list[str]]


def run(
    options: argparse.Namespace,
    algorithm: str,
    *flags: object,
    corpus: Path | None = None,
    environment: dict[str, str] | None = None,
) -> Cost:
    job = Job(
        corpus or options.tokenized, fresh(options.work / "run"), algorithm, 100, options.threads
    )
    return measure(replace(train_command(job, *flags), environment=environment or {}))


def tokens(options: argparse.Namespace) -> Table:
    yield ["Algorithm", "Seconds", "At 10 times", "Ratio", "Peak MB", "At 10 times"]
    # Shuffling each copy's lines keeps the vocabulary and makes new co-occurrences.
    larger, shuffle = options.work / "larger.txt", random.Random(0).shuffle
    lines = [line.split() for line in options.tokenized.read_text(encoding="utf-8").split("\n")]
    with larger.open("w", encoding="utf-8") as out:
        for _ in range(COPIES):
            for words in lines:
                out.write(" ".join(words) + "\n")
                shuffle(words)
    for algorithm, flags in (("sgns", []), ("glove", ["--memory", "512MB"])):
        flags += ["--epochs", options.growth_epochs]
        small = run(options, algorithm, *flags)
        large = run(options, algorithm, *flags, "--min-count", 5 * COPIES, corpus=larger)
        figures = (small.seconds, large.seconds, large.seconds / small.seconds)
        yield [
            algorithm,
            *(f"{f:.1f}" for f in figures),
            f"{small.peak_mb:.0f}",
            f"{large.peak_mb:.0f}",
        ]
    larger.unlink()


def modes(options: argparse.Namespace) -> Table:
    yield ["Algorithm", "Mode", "Seconds", "Times the normal run", *TESTS]
    variants = {"normal": [], "one thread": ["--threads", 1], "deterministic": ["--deterministic"]}
    for algorithm in options.algorithms:
        run(options, algorithm, "--deterministic", "--epochs", 1, "--max-vocab", 100)
        normal = None
        for mode, flags in variants.items():
            seconds = run(options, algorithm, *flags).seconds
            normal = normal or seconds
            scores = quality(options.work / "run" / "model", options.tests).values()
            figures = [f"{seconds:.1f}", f"{seconds / normal:.2f}", *(f"{s:.3f}" for s in scores)]
            yield [algorithm, mode, *figures]


def cpus(options: argparse.Namespace) -> Table:
    yield ["Compiled for", "First run's compilation, seconds", "One SGNS epoch, whole run, seconds"]
    for label, cpu in {"this CPU": None, **CPUS}.items():
        environment = {"NUMBA_CACHE_DIR": str(fresh(options.work / "cache"))}
        if cpu:
            environment |= {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
        first, later = (run(options, "sgns", "--epochs", 1, environment=environment) for _ in "12")
        yield [label, f"{first.seconds - later.seconds:.1f}", f"{later.seconds:.1f}"]


def main() -> None:
    tables = {table.__name__: table for table in (tokens, modes, cpus)}
    arguments = parser(__doc__)
    arguments.add_argument("--tables", nargs="*", choices=tables, default=tables)
    arguments.add_argument("--algorithms", nargs="*", choices=ALGORITHMS, default=ALGORITHMS)
    arguments.add_argument("--growth-epochs", type=int, default=2)
    options = arguments.parse_args()
    _, options.tokenized = prepare(options.corpus, options.work)
    for algorithm in options.algorithms:
        compile_kernels(algorithm, 100, options)
    for name in options.tables:
        header, *rows = tables[name](options)
        print_markdown(header, rows)
        print(flush=True)


if __name__ == "__main__":
    main()
