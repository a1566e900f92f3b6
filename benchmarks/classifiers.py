"""Accuracy and sentences a second of a model's sentiment classifiers, through the real server.

    python -m benchmarks.classifiers models/demo --sst sst --table amazon.tsv --public sentiment

`--sst` scores SST's test sentences and their short negated phrases, and `--table` lines of a
sentence, a tab, and 0 or 1. `--public` is a folder with DynaSent's dev files, of which the general
classifier's held-back part is scored, and TweetEval's test files, of which a sample is. `--peer`
also times transformers' pipeline on a model, with as many threads, on the last set.
"""

import argparse
import multiprocessing
import random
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
from nearword.text_models.classifiers.labels import FIVE_GRADES, READINGS, reads_sentiment
from nearword_trainer.classifier.treebank import as_typed, find_splits, trees
from recipes.sentiment.data import DYNASENT, MAX_PHRASE_WORDS, NEGATION, read_dynasent

SCORES = ["Sentences", "Verdict", "Five classes", "Two classes"]
CAUTIONS = ["unfamiliar", "unsure", None]
SPEEDS = ["Sentences a second", "A CPU second", "One sentence, ms"]
BATCH, SINGLES, TWEETS = 256, 20, 3_000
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
    polar = [
        p["positive"] is not None and (p["positive"] > 0.5) == (grade > NEUTRAL)
        for p, grade in judged
        if grade != NEUTRAL
    ]
    verdicts = [(p, p["sentiment"] == READINGS[1 + np.sign(g - NEUTRAL)]) for p, g in judged]
    return [
        f"{len(texts):,}",
        share([right for _, right in verdicts]),
        share([p["label"] == grade for p, grade in judged]) if five else "",
        share(polar),
        *(
            share([p["caution"] == caution for p in found])
            + f" at {share([right for p, right in verdicts if p['caution'] == caution])}"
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


def sst_sets(path: str) -> dict[str, list[tuple[str, int]]]:
    """The test sentences, and their short negated phrases that no training tree has."""
    splits = find_splits(find_sources([path]))
    test = list(trees(splits["test"], "utf-8"))
    seen = {text.lower() for tree in trees(splits["train"], "utf-8") for text, _ in tree}
    negated = [
        (as_typed(text), grade)
        for text, grade in dict.fromkeys(phrase for tree in test for phrase in tree)
        if NEGATION.search(text) and len(text.split()) <= MAX_PHRASE_WORDS
        if text.lower() not in seen
    ]
    return {
        "SST": [(as_typed(sentence), grade) for *_, (sentence, grade) in test],
        "SST's negations that blame": [row for row in negated if row[1] < NEUTRAL],
        "SST's negations that praise": [row for row in negated if row[1] > NEUTRAL],
    }


def public_sets(folder: Path) -> dict[str, list[tuple[str, int]]]:
    held = [rated for rated in read_dynasent(folder) if rated.split == "test"]
    sets = {
        group: [(rated.text, NEUTRAL - 1 + rated.side) for rated in held if rated.group == group]
        for group in DYNASENT
    }
    texts, sides = (
        (folder / f"tweeteval_test_{name}.txt").read_text("utf-8").rstrip("\n").split("\n")
        for name in ("text", "labels")
    )
    tweets = [(text, NEUTRAL - 1 + int(side)) for text, side in zip(texts, sides, strict=True)]
    return sets | {"TweetEval": random.Random(0).sample(tweets, TWEETS)}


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
    options.add_argument("--public", type=Path, help="the folder of DynaSent and TweetEval")
    options.add_argument("--peer", help="a sentiment model's hub name or folder")
    given = options.parse_args()
    sets = sst_sets(given.sst) if given.sst else {}
    sets |= public_sets(given.public) if given.public else {}
    sets |= {Path(given.table).name: two_classes(given.table)} if given.table else {}
    if not sets:
        options.error("give --sst, --public or --table")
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
    print("\nUnder each caution is its share of the sentences, at the accuracy of their verdicts.")
    if given.peer:
        # torch must not share a process with faiss.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            wall, cpu = pool.apply(pipeline_speed, (given.peer, list(texts)))
        print(f"transformers' pipeline on {title}: {wall:,.1f} a second, {cpu:,.1f} a CPU second.")


if __name__ == "__main__":
    main()
