"""Run nearword and its peers in turn on the same jobs, and print time, memory and quality."""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from typing import Any

import nearword
from benchmarks import processes
from benchmarks.inputs import ANALOGY_WORDS, TESTS, parser, prepare, quality
from benchmarks.processes import Command, measure, python
from benchmarks.report import draw_chart, print_table
from benchmarks.trainers import TRAINERS, Job, train_command
from nearword.questions.evaluation.scoring import MAX_RANK

WORD2VEC = ("nearword", "gensim", "fastText")
TRAINING = {
    "sgns-100": ("sgns", 100, (*WORD2VEC, "nearword, quick")),
    "sgns-300": ("sgns", 300, WORD2VEC),
    "cbow": ("cbow", 100, WORD2VEC),
    "subword": ("subword", 100, ("nearword", "fastText")),
    "glove": ("glove", 100, ("nearword", "Stanford GloVe")),
}
# The most words to rank: the default of both programs, and the number of published scores.
EVALUATING = {"evaluate": MAX_RANK, "evaluate-30k": ANALOGY_WORDS}
JOBS = (*TRAINING, "tokenize", *EVALUATING)
ENCODE = """
import sys, pathlib
from nearword_trainer.planning.plan import make_plan
from nearword_trainer.backends.local import ingest
ingest(make_plan([sys.argv[1]], {"threads": int(sys.argv[3])}), pathlib.Path(sys.argv[2]), id)
"""

# A system's name and its mean figures, or the reason why it has none.
Row = tuple[str, dict[str, Any] | str]


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def compile_kernels(algorithm: str, dim: int, options: argparse.Namespace) -> None:
    job = Job(options.tokenized, fresh(options.work / "run"), algorithm, dim, options.threads)
    measure(train_command(job, "--epochs", 1, "--max-vocab", 100))


def training(name: str, options: argparse.Namespace) -> Iterator[Row]:
    algorithm, dim, systems = TRAINING[name]
    compile_kernels(algorithm, dim, options)
    for system in systems:
        runs = []
        for seed in range(1, 1 + (options.seeds if "nearword" in system else options.peer_seeds)):
            folder = fresh(options.work / "run")
            job = Job(
                options.tokenized, folder, algorithm, dim, options.threads, seed, options.glove
            )
            if system in options.skip or (recipe := TRAINERS[system](job)) is None:
                break
            commands, vectors = recipe
            cost = measure(*commands)
            if vectors.is_file():
                nearword.import_vectors(vectors, folder / "model", index="exact")
            runs.append(asdict(cost) | quality(folder / "model", options.tests))
            print(name, system, seed, runs[-1], file=sys.stderr, flush=True)
        yield system, averaged(runs) if runs else "skipped" if system in options.skip else "absent"


def tokenizing(_: str, options: argparse.Namespace) -> Iterator[Row]:
    ours = python("-c", ENCODE, options.raw, fresh(options.work / "run"), options.threads)
    yield from against_gensim(ours, ["tokenize", options.raw], options)


def evaluating(name: str, options: argparse.Namespace) -> Iterator[Row]:
    folder = fresh(options.work / "run")
    model, exported, mapped = folder / "model", folder / "vectors.bin", folder / "vectors.kv"
    measure(
        train_command(Job(options.tokenized, folder, "cbow", 100, options.threads), "--epochs", 1),
        processes.nearword("export", model, "--format", "word2vec-binary", "--out", exported),
    )
    if find_spec("gensim"):
        measure(python("-m", "benchmarks.gensim_peer", "convert", exported, mapped))
    questions, words = options.tests / TESTS["analogies"], EVALUATING[name]
    ours = processes.nearword("evaluate", model, questions, "--max-rank", words)
    yield from against_gensim(ours, ["evaluate", mapped, questions, words], options)


def against_gensim(
    ours: Command, theirs: list[object], options: argparse.Namespace
) -> Iterator[Row]:
    measure(ours)  # Compiles the kernels and fills the page cache.
    yield "nearword", averaged([asdict(measure(ours)) for _ in range(options.seeds)])
    peer = python("-m", "benchmarks.gensim_peer", *theirs)
    if find_spec("gensim"):
        yield "gensim", averaged([asdict(measure(peer)) for _ in range(options.peer_seeds)])
    else:
        yield "gensim", "absent"


def averaged(runs: list[dict[str, float]]) -> dict[str, Any]:
    return {"runs": len(runs)} | {figure: mean(run[figure] for run in runs) for figure in runs[0]}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--glove", type=Path, help="the folder of Stanford's built programs")
    arguments.add_argument("--jobs", nargs="*", choices=JOBS, default=JOBS)
    arguments.add_argument("--skip", nargs="*", choices=list(TRAINERS)[1:], default=[])
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--peer-seeds", type=int, default=3)
    arguments.add_argument("--chart", type=Path, help="write a chart here")
    options = arguments.parse_args()
    if options.jobs:
        options.raw, options.tokenized = prepare(options.corpus, options.work)
    # A job's systems always run together; other jobs' figures are kept from earlier calls.
    record = options.work / "peers.json"
    results = json.loads(record.read_text()) if record.exists() else {}
    for name in options.jobs:
        run = training if name in TRAINING else evaluating if name in EVALUATING else tokenizing
        results[name] = dict(run(name, options))
        record.write_text(json.dumps(results, indent=2))
    results = {name: results[name] for name in JOBS if name in results}
    print_table(results)
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
