"""Train on the first N tokens of a corpus: the chosen settings, the textbook's, and gensim's."""

from itertools import product
from pathlib import Path

import nearword
from benchmarks import processes
from benchmarks.inputs import parser, quality
from benchmarks.peers import fresh
from benchmarks.report import print_markdown
from nearword.files import find_sources
from nearword.text.tokenizer import Tokenizer

SIZES = [250_000, 1_000_000, 4_000_000, 17_000_000]
SYSTEMS = ["default", "textbook", "gensim"]
HEADER = [
    "Tokens",
    "Algorithm",
    "Settings",
    "CPU seconds",
    "WordSim-353",
    "Analogies",
    "SimLex-999",
]


def first_tokens(corpus: str, size: int, path: Path) -> Path:
    """Write the corpus's first `size` tokens, up to the end of a line, unless that is done."""
    if path.exists():
        return path
    tokenizer, partial = Tokenizer(), path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as out:
        for source in find_sources([corpus]):
            with source.open_text() as lines:
                while size > 0 and (line := lines.readline()):
                    tokens = tokenizer.tokenize(line)
                    out.write(" ".join(tokens) + "\n")
                    size -= len(tokens)
    return partial.replace(path)


def run(system: str, algorithm: str, text: Path, model: Path, threads: int) -> processes.Cost:
    if system == "gensim":
        vectors = text.with_name("vectors.bin")
        job = ["-m", "benchmarks.gensim_peer", "defaults", text, vectors, algorithm, threads]
        cost = processes.measure(processes.python(*job))
        nearword.import_vectors(vectors, model, index="exact")
        return cost
    flags = ["--algorithm", algorithm, "--tokenizer", "whitespace", "--threads", threads]
    flags += ["--textbook"] if system == "textbook" else []
    return processes.measure(processes.nearword("train", text, "--out", model, *flags))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", nargs="*", type=int, default=SIZES)
    arguments.add_argument("--algorithms", nargs="*", default=["sgns"])
    arguments.add_argument("--systems", nargs="*", choices=SYSTEMS, default=SYSTEMS)
    options = arguments.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    # A first small run compiles the kernels.
    sample = first_tokens(options.corpus, 2000, options.work / "sample.txt")
    for algorithm in options.algorithms:
        run("textbook", algorithm, sample, fresh(options.work / "model"), options.threads)
    rows = []
    for size, algorithm, system in product(options.sizes, options.algorithms, options.systems):
        if system == "gensim" and algorithm not in ("sgns", "cbow"):
            continue
        text = first_tokens(options.corpus, size, options.work / f"{size}.txt")
        model = fresh(options.work / f"{size}-{algorithm}-{system}")
        cost = run(system, algorithm, text, model, options.threads)
        scores = quality(model, options.tests)
        figures = [f"{scores[test]:.3f}" for test in ("wordsim", "analogies", "simlex")]
        rows.append([f"{size:,}", algorithm, system, f"{cost.cpu_seconds:.1f}", *figures])
    print_markdown(HEADER, rows)


if __name__ == "__main__":
    main()
