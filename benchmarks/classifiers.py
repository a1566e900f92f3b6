"""Accuracy and sentences a second of a model's sentiment classifiers, through the real server.

    python -m benchmarks.classifiers models/demo --sst data/sst --table amazon.tsv --peer NAME

`--sst` scores SST's test sentences, and `--table` lines of a sentence, a tab, and 0 or 1. `--peer`
also times transformers' pipeline on a model, with as many threads, on the last of the two.
"""

import argparse
import multiprocessing
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import nearword
from benchmarks.report import print_markdown
from benchmarks.servers import Server, nearword_server, running
from nearword.files import find_source, find_sources
from nearword.text_models.classifiers.classifier import classifiers_in
from nearword.text_models.classifiers.labels import FIVE_GRADES, reads_sentiment
from nearword_trainer.classifier.treebank import as_typed, find_splits, trees

SCORES = ["Sentences", "Five classes", "Two classes"]
CAUTIONS = ["unfamiliar", "unsure", None]
SPEEDS = ["Sentences a second", "A CPU second", "One sentence, ms"]
BATCH, SINGLES = 256, 20
NEUTRAL = FIVE_GRADES.index("neutral")


def ask(server: Server, name: str, texts: Sequence[str], batch: int) -> tuple[list[Any], float]:
    """The predictions, and the seconds that they took."""
    started, predictions = time.perf_counter(), []
    for at in range(0, len(texts), batch):
        body = {"texts": texts[at : at + batch], "classifier": name}
        response = server.http.post("/v1/sentiment", json=body, timeout=None)
        predictions += response.raise_for_status().json()["predictions"]
    return predictions, time.perf_counter() - started


def cpu_seconds(server: Server) -> float:
    family = [server.process, *server.process.children(recursive=True)]
    return sum(sum(member.cpu_times()[:2]) for member in family)


def figures(
    server: Server, name: str, texts: Sequence[str], grades: Sequence[int], five: bool
) -> list[str]:
    # Untimed, since a transformer loads at its first question.
    ask(server, name, texts[:1], BATCH)
    before = cpu_seconds(server)
    found, seconds = ask(server, name, texts, BATCH)
    spent = cpu_seconds(server) - before
    _, one_by_one = ask(server, name, texts[:SINGLES], 1)
    judged = list(zip(found, grades, strict=True))
    polar = [(p, (p["positive"] > 0.5) == (g > NEUTRAL)) for p, g in judged if g != NEUTRAL]
    return [
        f"{len(texts):,}",
        share([p["label"] == grade for p, grade in judged]) if five else "",
        share([right for _, right in polar]),
        *(
            share([p["caution"] == caution for p, _ in polar])
            + f" at {share([right for p, right in polar if p['caution'] == caution])}"
            for caution in CAUTIONS
        ),
        f"{len(texts) / seconds:,.0f}",
        f"{len(texts) / spent:,.0f}" if spent else "",
        f"{1000 * one_by_one / min(SINGLES, len(texts)):.1f}",
    ]


def share(flags: Sequence[bool]) -> str:
    return f"{np.mean(flags):.1%}" if flags else "-"


def pipeline_speed(name: str, texts: list[str]) -> tuple[float, float]:
    """Sentences a second, and a CPU second."""
    import transformers

    pipeline = transformers.pipeline("text-classification", name, device="cpu")
    pipeline(texts[:1])
    wall, cpu = time.perf_counter(), time.process_time()
    pipeline(texts, truncation=True)
    return len(texts) / (time.perf_counter() - wall), len(texts) / (time.process_time() - cpu)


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
    options.add_argument("--sst", help="the treebank's folder or zip")
    options.add_argument("--table", help="lines of a sentence, a tab, and 0 or 1")
    options.add_argument("--peer", help="a sentiment model's hub name or folder")
    given = options.parse_args()
    sets = {"SST": sst_test(given.sst)} if given.sst else {}
    sets |= {Path(given.table).name: two_classes(given.table)} if given.table else {}
    if not sets:
        options.error("give --sst, --table or both")
    classifiers, rows = classifiers_in(nearword.load(given.model).snapshot.manifest), []
    with running(nearword_server(given.model)) as server:
        for title, examples in sets.items():
            texts, grades = zip(*examples, strict=True)
            for name, meta in classifiers.items():
                if reads_sentiment(name, meta):
                    five = title == "SST" and len(meta["labels"]) == len(FIVE_GRADES)
                    rows.append([name, title, *figures(server, name, texts, grades, five)])
    cautions = [f"Caution {caution}" for caution in CAUTIONS]
    print_markdown(["Classifier", "Data", *SCORES, *cautions, *SPEEDS], rows)
    print("\nUnder each caution is its share of the two-class sentences, at their accuracy.")
    if given.peer:
        # torch must not share a process with faiss.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            wall, cpu = pool.apply(pipeline_speed, (given.peer, list(texts)))
        print(f"transformers' pipeline on {title}: {wall:,.1f} a second, {cpu:,.1f} a CPU second.")


if __name__ == "__main__":
    main()
