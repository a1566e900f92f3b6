"""The torch engine beside the numba kernels: the quality of its vectors, and its speed.

python -m benchmarks.devices CORPUS --tests FOLDER --work FOLDER [--devices cpu cuda]
"""

from benchmarks.inputs import TESTS, parser, quality
from benchmarks.report import print_markdown
from nearword_trainer import train
from nearword_trainer.algorithms import torch_algorithms
from nearword_trainer.planning.options import CPU, TORCH_ON_CPU

HEADER = ["Algorithm", "--device", "Seconds", "Core-seconds", "Last loss"]
HEADER += ["Analogies", "WordSim-353", "SimLex-999"]
PASSED_ON = ("threads", "dim", "epochs", "max_vocab")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--devices", nargs="+", default=[CPU, TORCH_ON_CPU])
    options.add_argument("--algorithms", nargs="+", default=torch_algorithms())
    options.add_argument("--dim", type=int)
    options.add_argument("--epochs", type=int)
    options.add_argument("--max-vocab", type=int)
    arguments, rows = options.parse_args(), []
    for algorithm in arguments.algorithms:
        for device in arguments.devices:
            out = arguments.work / f"{algorithm}-{device}"
            settings = {name: getattr(arguments, name) for name in PASSED_ON}
            settings |= {"algorithm": algorithm, "device": device, "textbook": True}
            run = train(arguments.corpus, out, overwrite=True, **settings).info().training
            scores = quality(out, arguments.tests)
            cost = [f"{run['seconds']:.0f}", f"{run['core_seconds']:.0f}"]
            figures = [run["losses"][-1], *(scores[test] for test in TESTS)]
            rows.append([algorithm, device, *cost, *(f"{figure:.3f}" for figure in figures)])
    print_markdown(HEADER, rows)


if __name__ == "__main__":
    main()
