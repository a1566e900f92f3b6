"""How often does `trend` say that a word moved, between "years" that are random shares of a corpus?

python -m benchmarks.placebo_trend CORPUS --work FOLDER [--tokens 6000000]
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import nearword
from benchmarks.calibration import read_documents
from benchmarks.report import print_markdown
from nearword_trainer import train_split

SHARES = np.array([1, 2, 5, 16])
ANCHORS, WORDS = 40, 25


def write_years(corpus: str, file: Path, tokens: int) -> None:
    documents = read_documents(corpus)
    order = np.random.default_rng(0).permutation(len(documents))
    ends = np.cumsum([len(documents[at].split()) for at in order])
    years = np.searchsorted(np.cumsum(SHARES) / SHARES.sum() * tokens, ends)
    rows = [(year, documents[at]) for year, at in zip(years, order, strict=True)]
    with file.open("w", encoding="utf-8", newline="") as opened:
        csv.writer(opened).writerows([("year", "text"), *(r for r in rows if r[0] < len(SHARES))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text, with a blank line between documents")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--tokens", type=int, default=6_000_000)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    write_years(given.corpus, table := given.work / "years.csv", given.tokens)
    options = {"text_column": "text", "replicates": 0, "index": "exact", "threads": given.threads}
    years = train_split(table, given.work / "models", split_by="year", resume=True, **options)
    models, random = list(years.values()), np.random.default_rng(0)
    shared = [word for word in models[-1].words() if all(word in model for model in models)]
    verdicts: dict[str, list[bool | None]] = {}
    for anchor in random.choice(shared, ANCHORS, replace=False).tolist():
        others = random.choice([w for w in shared if w != anchor], WORDS, replace=False).tolist()
        related = [n.word for n in models[-1].neighbors(anchor, WORDS, among=shared).neighbors]
        for name, result in {
            "Random words' similarity to a random word": nearword.trend(models, others, to=anchor),
            "That of its neighbours in the largest model": nearword.trend(
                models, related, to=anchor
            ),
            "Random words on the gender axis": nearword.trend(models, others),
        }.items():
            verdicts.setdefault(name, []).extend(series.moved for series in result.series)
    rows = [
        [name, f"{len(own):,}", f"{own.count(True) / len(own):.1%}"]
        for name, own in verdicts.items()
    ]
    print_markdown(["Trend", "Words", "Said to move"], rows)


if __name__ == "__main__":
    main()
