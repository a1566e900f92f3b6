"""What a word model gains over a bigram model, and from starting with trained vectors.

python -m benchmarks.language_model MODEL --data SST --work FOLDER
"""

import argparse
import shutil
from pathlib import Path

from benchmarks.report import print_markdown
from nearword_trainer import train_lm

HEADER = ["Model", "Seed", "Dev perplexity", "Test perplexity", "Core-seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model whose vectors to start from")
    parser.add_argument("--data", required=True, help="a folder with train, dev and test.txt")
    parser.add_argument("--work", type=Path, required=True, help="a new folder for a copy of it")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    copy, rows = shutil.copytree(arguments.model, arguments.work), []
    for seed in arguments.seeds:
        for start in ("random", "vectors"):
            options = {"random_start": start == "random", "seed": seed}
            options |= {"epochs": arguments.epochs, "threads": arguments.threads}
            trained = train_lm(copy, arguments.data, name=f"{start}-{seed}", **options)
            scores = [f"{score.perplexity:.1f}" for score in trained.scores.values()]
            rows.append([f"LSTM from {start}", str(seed), *scores, f"{trained.core_seconds:.0f}"])
    bigram = [f"{score.bigram_perplexity:.1f}" for score in trained.scores.values()]
    print(f"A vocabulary of {trained.vocabulary:,}, {trained.from_vectors:,} with a vector\n")
    print_markdown(HEADER, [["Kneser-Ney bigram", "", *bigram], *rows])


if __name__ == "__main__":
    main()
