"""Run nearword and its peers in turn on the same jobs, and print time, memory and quality."""

import argparse
import json
import math
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import nearword
from benchmarks import processes
from benchmarks.inputs import ANALOGY_WORDS, TESTS, parser, prepare, quality
from benchmarks.processes import Command, from_checkout, measure, python
from benchmarks.report import draw_chart, print_table
from benchmarks.trainers import TRAINERS, Job, train_command
from nearword.questions.evaluation.scoring import MAX_RANK

BEFORE = "before"
WORD2VEC = ("nearword", "gensim", "fastText")
DEFAULTS = ("nearword", "nearword, error bars", "gensim")


class Training(NamedTuple):
    algorithm: str
    systems: tuple[str, ...]
    dim: int = 100
    tokens: float = math.inf
    textbook: bool = True


TRAINING = {
    "default-1M": Training("sgns", DEFAULTS, tokens=1e6, textbook=False),
    "default-4M": Training("sgns", DEFAULTS, tokens=4e6, textbook=False),
    "default": Training("sgns", DEFAULTS[:2], textbook=False),
    "sgns-100": Training("sgns", WORD2VEC),
    "sgns-300": Training("sgns", WORD2VEC, dim=300),
    "cbow": Training("cbow", WORD2VEC),
    "subword": Training("subword", ("nearword", "fastText")),
    "ppmi": Training("ppmi", ("nearword",)),
    "glove-2M": Training("glove", ("nearword", "Stanford GloVe"), tokens=2e6),
}
# The most words to rank: the default of both programs, and the number of published scores.
EVALUATING = {"evaluate": MAX_RANK, "evaluate-30k": ANALOGY_WORDS}
JOBS = (*TRAINING, "first-run", "import", "tokenize", *EVALUATING)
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


def versions(command: Command, options: argparse.Namespace) -> dict[str, Command]:
    """nearword's command, and the same in the checkout of `--before`."""
    before = {BEFORE: from_checkout(command, options.before)} if options.before else {}
    return {"nearword": command, **before}


def training(name: str, options: argparse.Namespace) -> Iterator[Row]:
    """The systems take turns, so that a slow spell of the machine falls on all alike."""
    algorithm, systems, dim, tokens, textbook = TRAINING[name]
    folder = options.work / "run"

    def job_on(raw: Path, tokenized: Path) -> Job:
        job = Job(tokenized, folder, algorithm, dim, options.threads, glove_programs=options.glove)
        return job if textbook else replace(job, raw=raw)

    # A first small run compiles the kernels.
    for command in versions(train_command(job_on(*options.sample)), options).values():
        fresh(folder)
        measure(command)
    texts = options.raw, options.tokenized
    job = job_on(
        *(prepare(options.corpus, options.work / name, tokens) if tokens < math.inf else texts)
    )
    runs = defaultdict(list)
    for seed in range(1, options.seeds + 1):
        for system in systems:
            if system in options.skip or ("nearword" not in system and seed > options.peer_seeds):
                continue
            if (recipe := TRAINERS[system](replace(job, seed=seed))) is None:
                continue
            commands, vectors = recipe
            turns = {system: commands}
            if system == "nearword":
                turns = {label: [one] for label, one in versions(commands[0], options).items()}
            for label, listed in turns.items():
                fresh(folder)
                cost = measure(*listed)
                if vectors.is_file():
                    nearword.import_vectors(vectors, folder / "model", index="exact")
                runs[label].append(asdict(cost) | quality(folder / "model", options.tests))
                print(name, label, seed, runs[label][-1], file=sys.stderr, flush=True)
    yield from ((label, averaged(figures)) for label, figures in runs.items())
    for system in systems:
        if system not in runs:
            yield system, "skipped" if system in options.skip else "absent"


def compiling(_: str, options: argparse.Namespace) -> Iterator[Row]:
    """What a default run with no compiled kernels takes, more than the next one."""
    folder, runs = options.work / "run", defaultdict(list)
    command = processes.nearword("train", options.sample[0], "--out", folder, "--replicates", 0)
    command = replace(command, environment={"NUMBA_CACHE_DIR": str(options.work / "kernels")})
    for _seed in range(options.seeds):
        for label, run in versions(command, options).items():
            fresh(options.work / "kernels")
            first, later = (fresh(folder) and measure(run) for _ in range(2))
            runs[label].append({"seconds": first.seconds - later.seconds, "peak_mb": first.peak_mb})
    yield from ((label, averaged(figures)) for label, figures in runs.items())


def importing(_: str, options: argparse.Namespace) -> Iterator[Row]:
    """The models stay in the work folder, for the benchmark of serving. gensim builds no index."""
    command = processes.nearword("import", options.vectors, "--out", options.work / "run")
    for label, run in versions(command, options).items():
        folder = fresh(options.work / "run")
        yield label, averaged([asdict(measure(run))])
        shutil.rmtree(options.work / f"imported-{label}", ignore_errors=True)
        folder.rename(options.work / f"imported-{label}")
    peer = python("-m", "benchmarks.gensim_peer", "load", options.vectors)
    yield "gensim", averaged([asdict(measure(peer))]) if find_spec("gensim") else "absent"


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
    arguments.add_argument("--vectors", type=Path, help="GloVe's 400,000 words, to import")
    arguments.add_argument("--before", type=Path, help="another checkout, to run beside this one")
    arguments.add_argument("--jobs", nargs="*", choices=JOBS, default=JOBS)
    arguments.add_argument("--skip", nargs="*", choices=list(TRAINERS)[1:], default=[])
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--peer-seeds", type=int, default=3)
    arguments.add_argument("--chart", type=Path, help="write a chart here")
    options = arguments.parse_args()
    if options.jobs:
        options.raw, options.tokenized = prepare(options.corpus, options.work)
        options.sample = prepare(options.corpus, options.work / "sample", 250_000)
    # A job's systems always run together; other jobs' figures are kept from earlier calls.
    record = options.work / "peers.json"
    results = json.loads(record.read_text()) if record.exists() else {}
    for name in options.jobs:
        if name == "import" and not options.vectors:
            continue
        others = {"first-run": compiling, "import": importing, "tokenize": tokenizing}
        run = training if name in TRAINING else others.get(name, evaluating)
        results[name] = dict(run(name, options))
        record.write_text(json.dumps(results, indent=2))
    results = {name: results[name] for name in JOBS if name in results}
    print_table(results)
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
