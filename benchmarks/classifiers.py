"""Accuracy and sentences a second of a model's sentiment classifiers, through the real server.

    python -m benchmarks.classifiers models/demo --sst data/sst
    python -m benchmarks.classifiers models/demo --table data/sst/glue-dev.tsv --peer NAME

The first scores SST's test sentences; the second lines of a sentence, a tab, and 0 or 1. `--peer`
also times transformers' pipeline on a model, with as many threads.
"""

import argparse
import multiprocessing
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
from nearword.classifiers.labels import FIVE_GRADES, reads_sentiment
from nearword.files import find_source, find_sources
from nearword_trainer.classifier.treebank import as_typed, find_splits, trees

HEADER = ["Classifier", "Kind", "Sentences", "Five classes", "Two classes"]
HEADER += ["Unfamiliar", "Unsure", "Two classes, flagged", "Two classes, not flagged"]
HEADER += ["Sentences a second", "One sentence, ms"]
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
    ask(http, name, texts[:1], BATCH)
    found, seconds = ask(http, name, texts, BATCH)
    _, one_by_one = ask(http, name, texts[:SINGLES], 1)
    judged = list(zip(found, grades, strict=True))
    exact = np.mean([p["label"] == grade for p, grade in judged])
    polar = [(p, (p["positive"] > 0.5) == (g > NEUTRAL)) for p, g in judged if g != NEUTRAL]
    return [
        f"{len(texts):,}",
        f"{exact:.1%}" if five else "",
        share([right for _, right in polar]),
        *(share([p["caution"] == caution for p in found]) for caution in ("unfamiliar", "unsure")),
        share([right for p, right in polar if p["caution"]]),
        share([right for p, right in polar if not p["caution"]]),
        f"{len(texts) / seconds:,.0f}",
        f"{1000 * one_by_one / min(SINGLES, len(texts)):.1f}",
    ]


def share(flags: Sequence[bool]) -> str:
    return f"{np.mean(flags):.1%}" if flags else ""


def pipeline_speed(name: str, texts: list[str]) -> float:
    import transformers

    pipeline = transformers.pipeline("text-classification", name, device="cpu")
    pipeline(texts[:1])
    started = time.perf_counter()
    pipeline(texts, truncation=True)
    return len(texts) / (time.perf_counter() - started)


def sst_test(path: str) -> list[tuple[str, int]]:
    parsed = trees(find_splits(find_sources([path]))["test"], "utf-8")
    return [(as_typed(sentence), grade) for *_, (sentence, grade) in parsed]


def two_classes(path: str) -> list[tuple[str, int]]:
    with find_source(path).open_text() as lines:
        rows = [line.strip().rpartition("\t") for line in lines]
    grades = {"0": NEUTRAL - 1, "1": NEUTRAL + 1}
    return [(sentence, grades[label]) for sentence, _, label in rows if label in grades]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", type=Path, help="a model directory with sentiment classifiers")
    data = options.add_mutually_exclusive_group(required=True)
    data.add_argument("--sst", help="the treebank's folder or zip")
    data.add_argument("--table", help="lines of a sentence, a tab, and 0 or 1")
    options.add_argument("--peer", help="a sentiment model's hub name or folder")
    given = options.parse_args()
    texts, grades = zip(
        *(sst_test(given.sst) if given.sst else two_classes(given.table)), strict=True
    )
    rows = []
    with running(nearword_server(given.model)) as server:
        for name, meta in classifiers_in(nearword.load(given.model).snapshot.manifest).items():
            if reads_sentiment(name, meta):
                five = bool(given.sst) and len(meta["labels"]) == len(FIVE_GRADES)
                kind = meta.get("encoder", meta["architecture"])
                rows.append([name, kind, *figures(server.http, name, texts, grades, five)])
    print_markdown(HEADER, rows)
    if given.peer:
        # torch must not share a process with faiss.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            speed = pool.apply(pipeline_speed, (given.peer, list(texts)))
        print(f"\ntransformers' pipeline on {given.peer}: {speed:,.0f} sentences a second")


if __name__ == "__main__":
    main()
