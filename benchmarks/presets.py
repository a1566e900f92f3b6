"""Does an axis rank words as people do? Spearman's correlation with a column of ratings.

python -m benchmarks.presets MODEL RATINGS.csv --column Valence --preset valence
"""

import argparse
import csv
from pathlib import Path

from scipy.stats import spearmanr

import nearword
from benchmarks.report import print_markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--word-column", default="Word")
    parser.add_argument("--column", required=True)
    parser.add_argument("--preset", required=True)
    given = parser.parse_args()
    with given.ratings.open(encoding="utf-8-sig", newline="") as file:
        rated = {r[given.word_column].lower(): float(r[given.column]) for r in csv.DictReader(file)}
    pairs = nearword.presets().axes[given.preset]
    scores = nearword.load(given.model).projection(list(rated), pairs=pairs).scores
    rho, p = spearmanr([found.score for found in scores], [rated[found.word] for found in scores])
    print_markdown(["Words", "Spearman", "p"], [[f"{len(scores):,}", f"{rho:.2f}", f"{p:.2g}"]])


if __name__ == "__main__":
    main()
