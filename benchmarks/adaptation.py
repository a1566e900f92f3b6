"""Adapt a model to a labelled corpus with --init, beside its parent and training from scratch.

Vectors never see a label. The domain's task is to predict it from a document's mean vector.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import nearword
from benchmarks.inputs import TESTS
from benchmarks.report import print_markdown
from nearword.files import find_source, open_table
from nearword.runtime.arrays import Floats, Mask
from nearword.runtime.environment import usable_cores
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.space import normalised
from nearword_trainer import train
from nearword_trainer.classifier.reading import reviews

FOLDS, REPEATS = 5, 4
PENALTIES = 10.0 ** np.arange(-3, 2)
HEADER = ["Model", "Words", "Analogies", "WordSim-353", "SimLex-999", "Domain task, AUC"]


def labelled_texts(options: argparse.Namespace) -> tuple[list[str], Mask]:
    """A random sample of the documents, and whether each has the first one's label."""
    if options.corpus == "imdb":
        rows = list(reviews("imdb"))
    else:
        columns = [options.text_column, options.label_column]
        rows = list(open_table(find_source(options.corpus), needs=columns).rows(columns))
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))[: options.documents]]
    return [text for text, _ in rows], np.array([label == rows[0][1] for _, label in rows])


def mean_vectors(model: nearword.Model, documents: list[list[str]]) -> Floats:
    rows = {word: model.space.find(word) for word in set().union(*documents)}
    known = ([row for row in map(rows.get, words) if row is not None] for words in documents)
    return normalised(np.array([model.space.unit(found).sum(axis=0) for found in known]))


def cross_validated_auc(features: Floats, labels: Mask) -> float:
    """Ridge regression's area under the ROC curve, at its best penalty."""
    areas = []
    for repeat in range(REPEATS):
        folds = np.random.default_rng(repeat).permutation(len(labels)) % FOLDS
        for held in (folds == fold for fold in range(FOLDS)):
            known = features[~held] - features[~held].mean(axis=0)
            gram, pull = known.T @ known, known.T @ labels[~held]
            ridges = (gram + penalty * np.eye(len(gram)) for penalty in PENALTIES)
            weights = (np.linalg.solve(ridge, pull) for ridge in ridges)
            areas.append([_auc(features[held] @ each, labels[held]) for each in weights])
    return float(np.mean(areas, axis=0).max())


def _auc(scores: Floats, labels: Mask) -> float:
    positives = labels.sum()
    return (rankdata(scores)[labels].mean() - (positives + 1) / 2) / (len(labels) - positives)


def general_scores(model: nearword.Model, parent: nearword.Model, tests: Path) -> list[str]:
    """Scores among the parent's commonest words, so that every model gets the same questions."""
    words = parent.words(30_000)
    same = nearword.from_vectors(words, np.array([model.vector(word) for word in words]))
    return [f"{same.evaluate([tests / file]).results[0].score:.3f}" for file in TESTS.values()]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parent", help="the model to start from")
    arguments.add_argument("corpus", help="a table with two labels, or imdb")
    arguments.add_argument("--tests", type=Path, required=True, help="the evaluation files' folder")
    arguments.add_argument("--text-column", default="text")
    arguments.add_argument("--label-column", default="label")
    arguments.add_argument("--documents", type=int, help="use only this many")
    arguments.add_argument("--threads", type=int, default=usable_cores())
    options = arguments.parse_args()
    texts, labels = labelled_texts(options)
    parent, run = nearword.load(options.parent), {"texts": texts, "threads": options.threads}
    adapted, scratch = train(init=parent, **run), train(**run)
    documents, rows = list(map(Tokenizer().tokenize, texts)), []
    for name, model in {"parent": parent, "from scratch": scratch, "--init": adapted}.items():
        scores = [""] * 3 if model is scratch else general_scores(model, parent, options.tests)
        auc = cross_validated_auc(mean_vectors(model, documents), labels)
        rows.append([name, f"{len(model):,}", *scores, f"{auc:.3f}"])
    print_markdown(HEADER, rows)
    new = [word for word in adapted.words(len(scratch)) if word not in parent]
    for word in new[:: max(1, len(new) // 40)][:10]:
        print(f"{word}:", *(found.word for found in adapted.neighbors(word, 5).neighbors))


if __name__ == "__main__":
    main()
