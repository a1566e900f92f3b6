"""Accuracy and sentences a second of a model's sentiment classifiers, through the real server.

    python -m benchmarks.classifiers models/demo --sst data/sst
    python -m benchmarks.classifiers models/demo --table data/sst/glue-dev.tsv

The first scores SST's test sentences; the second a table of `sentence` and `label` (0 or 1).
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx
import numpy as np

import nearword
from benchmarks.report import print_markdown
from benchmarks.servers import nearword_server, running
from nearword.classifiers.classifier import classifiers_in
from nearword.classifiers.labels import FIVE_GRADES, polarity
from nearword.files import find_source, find_sources, open_table
from nearword_trainer.classifier.treebank import as_typed, find_splits, trees

HEADER = ["Classifier", "Kind", "Sentences", "Five classes", "Two classes"]
HEADER += ["Sentences a second", "One sentence, ms", "not good", "not bad"]
BATCH, SINGLES = 512, 50
NEUTRAL = FIVE_GRADES.index("neutral")


def ask(http: httpx.Client, name: str, texts: Sequence[str], batch: int) -> tuple[list[Any], float]:
    """The predictions, and the seconds that they took."""
    started, predictions = time.perf_counter(), []
    for at in range(0, len(texts), batch):
        body = {"texts": texts[at : at + batch], "classifier": name}
        response = http.post("/v1/sentiment", json=body, timeout=None)
        predictions += response.raise_for_status().json()["predictions"]
    return predictions, time.perf_counter() - started


def figures(
    http: httpx.Client, name: str, texts: Sequence[str], grades: Sequence[int], five: bool
) -> list[str]:
    # Untimed, since a transformer loads at its first question.
    negated = [f"{p['positive']:.2f}" for p in ask(http, name, HEADER[-2:], BATCH)[0]]
    found, seconds = ask(http, name, texts, BATCH)
    _, one_by_one = ask(http, name, texts[:SINGLES], 1)
    judged = list(zip(found, grades, strict=True))
    exact = np.mean([p["label"] == grade for p, grade in judged])
    polar = np.mean([(p["positive"] > 0.5) == (g > NEUTRAL) for p, g in judged if g != NEUTRAL])
    accuracy = [f"{exact:.2%}" if five else "", f"{polar:.2%}"]
    speed = [f"{len(texts) / seconds:,.0f}", f"{1000 * one_by_one / min(SINGLES, len(texts)):.1f}"]
    return [f"{len(texts):,}", *accuracy, *speed, *negated]


def sst_test(path: str) -> list[tuple[str, int]]:
    parsed = trees(find_splits(find_sources([path]))["test"], "utf-8")
    return [(as_typed(sentence), grade) for *_, (sentence, grade) in parsed]


def two_classes(path: str) -> list[tuple[str, int]]:
    columns = ["sentence", "label"]
    rows = open_table(find_source(path), needs=columns).rows(columns)
    return [(sentence, NEUTRAL + {"0": -1, "1": 1}[label]) for sentence, label in rows]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", type=Path, help="a model directory with sentiment classifiers")
    data = options.add_mutually_exclusive_group(required=True)
    data.add_argument("--sst", help="the treebank's folder or zip")
    data.add_argument("--table", help="a table of sentence and label")
    given = options.parse_args()
    texts, grades = zip(
        *(sst_test(given.sst) if given.sst else two_classes(given.table)), strict=True
    )
    rows = []
    with running(nearword_server(given.model)) as server:
        for name, meta in classifiers_in(nearword.load(given.model).snapshot.manifest).items():
            if polarity(meta["labels"]) is not None:
                five = bool(given.sst) and len(meta["labels"]) == len(FIVE_GRADES)
                kind = meta.get("encoder", meta["architecture"])
                rows.append([name, kind, *figures(server.http, name, texts, grades, five)])
    print_markdown(HEADER, rows)


if __name__ == "__main__":
    main()
