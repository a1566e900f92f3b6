"""The public sets that the general classifier learns from, and what is held back from them."""

import html
import json
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

from nearword_trainer.classifier.treebank import as_typed, parse_tree

NEGATION = re.compile(r"n't\b|\b(?:not|no|never|nothing|neither|nor|cannot|without|hardly)\b", re.I)
# Each round's file, and the percentages of it that are held back as test and as dev.
DYNASENT = {
    "dynasent-1": ("dynasent-v1.1-round01-yelp-dev.jsonl", 17, 11),
    "dynasent-2": ("dynasent-v1.1-round02-dynabench-dev.jsonl", 33, 11),
}
# Each of VADER's files, and the mean rating, from -4 to 4, at which a text stops being neutral.
# A product's reviewer takes a side in milder words than a journalist does.
VADER = {
    "products": ("amazonReviewSnippets_GroundTruth.txt", 0.4),
    "editorials": ("nytEditorialSnippets_GroundTruth.txt", 0.7),
    "tweets": ("tweets_GroundTruth.txt", 0.7),
}
VADER_DEV_PERCENT = 3
RATING_ERROR = 0.35
MAX_PHRASE_WORDS = 14
# How many texts an epoch draws from each group. A small group is drawn from more than once.
EPOCH = {
    "sst": 8000,
    "phrases": 5000,
    "negated-0": 1200,
    "negated-1": 400,
    "negated-2": 1600,
    "dynasent-1": 5200,
    "dynasent-2": 1200,
    "products": 3600,
    "editorials": 2200,
    "tweets": 3400,
}
SIDES = ("negative", "neutral", "positive")
SIDE_OF_GRADE = (0, 0, 1, 2, 2)


class Rated(NamedTuple):
    """A text, and the share of belief in each of the three sides. Only SST gives a `grade`."""

    group: str
    split: str
    text: str
    sides: tuple[float, ...]
    grade: int | None = None

    @property
    def side(self) -> int:
        return self.sides.index(max(self.sides))


def read_all(sst: Path, folder: Path) -> list[Rated]:
    """Every text of every split. No training text is also a dev or test text of any set."""
    texts = [*_treebank(sst), *read_dynasent(folder), *_vader(folder)]
    held = {_letters(rated.text) for rated in texts if rated.split != "train"}
    return [r for r in dict.fromkeys(texts) if r.split != "train" or _letters(r.text) not in held]


def draw_epoch(texts: list[Rated], rng: random.Random) -> list[Rated]:
    """One epoch's training texts, shuffled."""
    drawn = []
    for group, count in EPOCH.items():
        members = [rated for rated in texts if (rated.group, rated.split) == (group, "train")]
        times, rest = divmod(count, len(members))
        drawn += members * times + rng.sample(members, rest)
    rng.shuffle(drawn)
    return [rated._replace(text=_retyped(rated.text, rng)) for rated in drawn]


def dev_sample(texts: list[Rated]) -> list[Rated]:
    """The dev texts, with a third of SST's so that it does not outweigh the other sets."""
    dev = [rated for rated in texts if rated.split == "dev"]
    return [rated for at, rated in enumerate(dev) if rated.group != "sst" or at % 3 == 0]


def _retyped(text: str, rng: random.Random) -> str:
    """Vary the case and the full stop, so that neither tells which set a text came from."""
    if rng.random() < 0.25:
        text = text.rstrip(".") + "." * text[-1].isalnum() or text
    cases = [text, text.lower(), text[0].upper() + text[1:], text.upper()]
    return rng.choices(cases, [55, 12, 31, 2])[0]


def _treebank(folder: Path) -> Iterator[Rated]:
    for split in ("train", "dev", "test"):
        for line in (folder / f"{split}.txt").read_text("utf-8").splitlines():
            *phrases, sentence = parse_tree(line.strip())
            yield _graded("sst", split, *sentence)
            for text, grade in phrases if split == "train" else []:
                if len(text.split()) <= MAX_PHRASE_WORDS and text[0].isalpha():
                    # Negations that praise are rare, so each side is a group of its own.
                    negated = f"negated-{SIDE_OF_GRADE[grade]}"
                    yield _graded(
                        negated if NEGATION.search(text) else "phrases", split, text, grade
                    )


def _graded(group: str, split: str, text: str, grade: int) -> Rated:
    sides = tuple(float(side == SIDE_OF_GRADE[grade]) for side in range(len(SIDES)))
    return Rated(group, split, as_typed(text), sides, grade)


def read_dynasent(folder: Path) -> Iterator[Rated]:
    """DynaSent's two dev files, split anew into train, dev and test."""
    for group, (name, test, dev) in DYNASENT.items():
        for row in map(json.loads, (folder / name).read_text("utf-8").splitlines()):
            votes = [len(row["label_distribution"][side]) for side in SIDES]
            sides = tuple(count / sum(votes) for count in votes)
            yield Rated(group, _split(row["sentence"], test, dev), row["sentence"].strip(), sides)


def _vader(folder: Path) -> Iterator[Rated]:
    for group, (name, edge) in VADER.items():
        for line in (folder / name).read_text("utf-8").splitlines():
            _, rating, text = line.split("\t", 2)
            below = NormalDist(float(rating), RATING_ERROR).cdf
            sides = (below(-edge), below(edge) - below(-edge), 1 - below(edge))
            if text := html.unescape(text).strip():
                yield Rated(group, _split(text, 0, VADER_DEV_PERCENT), text, sides)


def _split(text: str, test: int, dev: int) -> str:
    place = zlib.crc32(_letters(text).encode()) % 100
    return "test" if place < test else "dev" if place < test + dev else "train"


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
