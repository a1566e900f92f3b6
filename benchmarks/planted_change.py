"""Are the default unit, the verdict on drift and the search for a break right with no flags?

    python -m benchmarks.planted_change [--vectors DIR] [--checks units,breaks,...]

The corpus is the State of the Union addresses of the `sotu` package. See docs/calibration.md.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import sotu

import nearword
from benchmarks.groups import column, share_of
from benchmarks.report import print_markdown
from nearword.questions.groups.change import ChangeMeter
from nearword.questions.groups.covariates import read_covariates
from nearword.questions.groups.design import Design
from nearword.questions.groups.embedding import UseEmbedder, Uses
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.uses import Target
from nearword_trainer import train

SETTINGS = {"algorithm": "ppmi", "keep_text": True, "threads": 1, "index": "exact"}
USES = 200
Rows = Iterator[list[str]]


class Study:
    def __init__(self, folder: Path, vectors: nearword.Model | None, trials: int) -> None:
        self.folder, self.vectors, self.trials = folder, vectors, trials
        self.random, self.speeches = np.random.default_rng(0), sotu.load()

    def model(self, table: pd.DataFrame, **settings: Any) -> nearword.Model:
        metadata = [name for name in table if name != "text"]
        settings = SETTINGS | {"text_column": "text", "metadata": metadata} | settings
        return train(table, self.folder / "model", overwrite=True, **settings)

    def coins(self, keys: pd.Series) -> np.ndarray:
        """A random label for each distinct key."""
        codes, distinct = pd.factorize(keys)
        return self.random.choice(["heads", "tails"], len(distinct))[codes]


def units(study: Study) -> Rows:
    """Discoveries among 200 words, with labels from a coin."""
    yield ["Corpus", "Unit", "Discoveries", "With each document as the unit"]
    recent = study.speeches[study.speeches.year >= 1945]
    lines = recent.assign(text=recent.text.str.split("\n")).explode("text")
    lines = lines[lines.text.str.len() > 100].reset_index(drop=True)
    rows = lines[["text"]].assign(coin=study.coins(lines.text))
    (files := study.folder / "files").mkdir()
    for number, text in enumerate(recent.text):
        (files / f"{number}.txt").write_text("\n\n".join(text.splitlines()), encoding="utf-8")
    names = pd.Series([f"{number}.txt" for number in range(len(recent))])
    pd.DataFrame({"file": names, "coin": study.coins(names)}).to_csv(
        table := study.folder / "files.csv", index=False
    )
    corpora = {
        "Every row twice": lambda: study.model(pd.concat([rows] * 2)),
        "A tenth of the rows five times": lambda: study.model(pd.concat([rows, *[rows[::10]] * 4])),
        "A row of metadata for each file": lambda: train(
            files, study.folder / "model", metadata_table=table, overwrite=True, **SETTINGS
        ),
        "A label for each president": lambda: study.model(
            lines[["text", "president"]].assign(coin=study.coins(lines.president))
        ),
    }
    for name, build in corpora.items():
        model, given = build(), {"max_words": 200, "vectors": study.vectors}
        found, naive = (model.differences("coin", cluster=c, **given) for c in ("auto", "document"))
        yield [name, found.cluster, str(found.discoveries), str(naive.discoveries)]


def breaks(study: Study) -> Rows:
    """Breaks in 200 uses: of one word in shuffled years, and of two that swap in a known year."""
    yield ["Years", "Unit", "A break in one word", "A swap is found", "Its year is held", "Width"]
    model = study.model(study.speeches[["text", "year", "president"]])
    options, random = RegressionOptions(vectors=study.vectors), study.random
    embedder, counts = UseEmbedder.open(model, None, options), model.space.counts
    rows = np.flatnonzero((counts >= USES) & (counts < 2 * USES))

    def sampled() -> Uses:
        return embedder.uses(Target.of_row(model.space, random.choice(rows)), limit=USES)

    for shuffled, unit in product((True, False), ("document", "president")):
        base = Design.read(model, "year", replace(options, cluster=unit), "on")
        alone, found, held, widths = [], [], [], []
        for _ in range(study.trials):
            years = study.speeches.year.to_numpy()
            years = random.permutation(years) if shuffled else years
            design = replace(base, covariates=read_covariates([column("year", years)], None))
            meter, first, second = ChangeMeter(model, design, embedder), sampled(), sampled()
            if when := meter.likeliest_break(first, 199):
                alone.append(when.p_value <= 0.05)
            year = int(np.quantile(years[first.documents], random.uniform(0.25, 0.75)))
            parts = (
                first.subset(years[first.documents] < year),
                second.subset(years[second.documents] >= year),
            )
            names = "places", "lengths", "documents", "vectors"
            swapped = replace(
                first, **{n: np.concatenate([getattr(p, n) for p in parts]) for n in names}
            )
            if min(len(p.places) for p in parts) >= USES / 10 and (
                when := meter.likeliest_break(swapped, 199)
            ):
                found.append(when.p_value <= 0.05)
                held.append(when.interval.low <= year <= when.interval.high)
                widths.append(when.interval.high - when.interval.low + 1)
        shares = map(share_of, (alone, found, held))
        yield ["Shuffled" if shuffled else "Real", unit, *shares, f"{np.median(widths):.0f} years"]


def placebos(study: Study) -> Rows:
    """The share of the 300 commonest words with p under 0.05, with labels from coins."""
    yield ["Design", "p under 0.05", "Beyond the drift"]
    model = study.model(study.speeches[["text", "year"]])
    found: dict[str, list[Any]] = {"a": [], "a*b": [], "a*year": []}
    for _ in range(max(1, study.trials // 50)):
        coins = {name: study.coins(study.speeches.text) for name in "ab"}
        model = nearword.add_columns(model, pd.DataFrame(coins), columns=[*coins], overwrite=True)
        for on, words in found.items():
            words += model.differences(on, max_words=300, vectors=study.vectors).words
    for on, words in found.items():
        outcomes = [w.p_value <= 0.05 for w in words], [w.exceeds_drift for w in words]
        yield [f"`{on}`", *map(share_of, outcomes)]


def speed(study: Study) -> Rows:
    """CPU seconds for a regression on a newly opened model of a million short rows."""
    yield ["Word", "Uses", "CPU seconds"]
    tokens, random, count = " ".join(study.speeches.text).split(), study.random, 1_000_000
    starts = random.integers(len(tokens) - 20, size=count).tolist()
    table = pd.DataFrame({"text": [" ".join(tokens[at : at + 15]) for at in starts]})
    table = table.assign(id=table.index, user=random.integers(50_000, size=count))
    table = table.assign(coin=study.coins(table.user), year=random.integers(1990, 2020, count))
    directory = study.model(table, dim=50).snapshot.directory
    for word in ("railroad", "energy"):
        started = time.process_time()
        uses = nearword.load(directory).regress(word, "coin").uses
        yield [word, f"{uses:,}", f"{time.process_time() - started:.1f}"]


CHECKS = {check.__name__: check for check in (units, breaks, placebos, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=nearword.load)
    parser.add_argument("--checks", default=",".join(CHECKS))
    parser.add_argument("--trials", type=int, default=400, help="tests behind each share")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        study = Study(Path(folder), given.vectors, given.trials)
        for name in given.checks.split(","):
            header, *rows = CHECKS[name](study)
            print(f"\n{CHECKS[name].__doc__}\n")
            print_markdown(header, rows)


if __name__ == "__main__":
    main()
