"""Train every algorithm with --textbook on one corpus, and print its time, memory and quality."""

from benchmarks.inputs import TESTS, parser, prepare, quality
from benchmarks.peers import fresh
from benchmarks.processes import measure, nearword
from benchmarks.report import print_markdown
from nearword_trainer.algorithms import NAMES

FLAGS = {"softmax": ["--max-vocab", 10_000]}
HEADER = ["Algorithm", "Seconds", "Peak MB", "Analogies", "WordSim-353", "SimLex-999"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--algorithms", nargs="*", choices=NAMES, default=NAMES)
    options = arguments.parse_args()
    _, tokenized = prepare(options.corpus, options.work)
    sample = options.work / "sample.txt"
    with tokenized.open(encoding="utf-8") as lines:
        sample.write_text("".join(lines.readlines(1 << 20)), "utf-8")
    rows = []
    for name in options.algorithms:
        flags = ["--algorithm", name, "--tokenizer", "whitespace", "--index", "exact"]
        flags += ["--threads", options.threads, "--textbook"]
        # A first small run compiles the kernels.
        first = ["--out", fresh(options.work / name), "--max-vocab", 100]
        measure(nearword("train", sample, *flags, *first))
        model = fresh(options.work / name)
        cost = measure(nearword("train", tokenized, *flags, "--out", model, *FLAGS.get(name, [])))
        figures = quality(model, options.tests)
        scores = [f"{figures[test]:.3f}" for test in TESTS]
        rows.append([name, f"{cost.seconds:.0f}", f"{cost.peak_mb:,.0f}", *scores])
    print_markdown(HEADER, rows)


if __name__ == "__main__":
    main()
