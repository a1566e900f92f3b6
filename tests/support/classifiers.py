"""Made-up labelled texts with known answers, and a classifier that trains without torch."""

import csv
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import nearword
from nearword.text_models.classifiers.recurrent import BiLstmEnsemble
from nearword_trainer import train_classifier
from support.models import build_model
from support.topics import FILLERS, TOPICS

GRADES = {"awful": 0, "dreadful": 0, "bad": 1, "dull": 1, "long": 2, "new": 2}
GRADES |= {"good": 3, "nice": 3, "superb": 4, "wonderful": 4}
SUBJECTS = "It film plot cast music ending script acting".split()
# In no training text, but with the vector of a word that is.
TWINS = {"lousy": "awful", "splendid": "superb"}


def review_model(folder, spell=str.lower, seed=0):
    """Random vectors for the words of `write_treebank` and `topic_rows`."""
    topical = [word for words in TOPICS.values() for word in words]
    words = list(dict.fromkeys([*GRADES, *SUBJECTS, "not", *FILLERS, *topical]))
    vectors = np.random.default_rng(seed).normal(size=(len(words), 24))
    twins = vectors[[words.index(word) for word in TWINS.values()]]
    return build_model(folder, map(spell, [*words, *TWINS]), np.vstack([vectors, twins]))


def trees():
    for subject, verb, word, negation in product(SUBJECTS, ("is", "was"), GRADES, ("", "n't")):
        grade = GRADES[word]
        phrase = f"({grade} {word})"
        if negation:
            grade = 2 - int(np.sign(grade - 2))
            phrase = f"({grade} (2 {negation}) {phrase})"
        yield f"({grade} (2 {subject}) ({grade} ({grade} (2 {verb}) {phrase}) (2 .)))"


def write_treebank(folder):
    folder.mkdir(parents=True, exist_ok=True)
    lines = np.random.default_rng(0).permutation(list(trees()))
    for split, some in zip(("dev", "test", "train"), np.split(lines, [60, 120]), strict=True):
        (folder / f"{split}.txt").write_text("\n".join(some) + "\n")
    return folder


def topic_rows(count=200, seed=0):
    random = np.random.default_rng(seed)
    for topic in random.choice(list(TOPICS), count, p=[0.4, 0.2, 0.2, 0.2]):
        words = [*random.choice(TOPICS[topic], 3), *random.choice(FILLERS, random.integers(2, 6))]
        yield " ".join(random.permutation(words)), str(topic)


def write_table(path, rows, header=("text", "label")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def without_torch():
    """A context in which the networks stay random and tiny, so only the linear model learns."""

    def untrained(training_set, seed, progress, meanwhile):
        dim = training_set.texts.vectors.shape[1]
        terms, labels = training_set.term_count, training_set.label_count
        shapes = [(dim, 3), (terms + 1, 3), (2, 3, 8), (2, 2, 8), (2, 8), (4, labels), (labels,)]
        random = np.random.default_rng(seed)
        arrays = [random.normal(0, 0.1, (1, *shape)).astype("f4") for shape in shapes]
        return BiLstmEnsemble(*arrays), meanwhile(lambda: None)

    return patch("nearword_trainer.classifier.fitting.train_ensemble", untrained)


def with_classifier(directory, name="sentiment"):
    """Add a five-class classifier to any model, in a moment. Its data is gone afterwards."""
    with TemporaryDirectory() as folder, without_torch():
        train_classifier(directory, write_treebank(Path(folder)), name=name)
    return nearword.load(directory)
