"""What a light classifier of films gains on another subject from the general one as its teacher.

    python -m benchmarks.teaching MODEL SST products.txt amazon.tsv

The model must have the general classifier, and gains two more. They learn from a sample of SST's
sentences, and one also from the unlabelled text. The table has a sentence, a tab, and 0 or 1.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import pyarrow

import nearword
from benchmarks.classifiers import NEUTRAL, share, two_classes
from benchmarks.report import print_markdown
from nearword.files import find_sources
from nearword.text_models.classifiers.labels import FIVE_GRADES, SENTIMENT
from nearword_trainer import train_classifier
from nearword_trainer.classifier.treebank import as_typed, find_splits, trees


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "sst", "unlabelled", "table"):
        options.add_argument(name)
    options.add_argument("--sentences", type=int, default=2_500, help="how many of SST's to take")
    given = options.parse_args()
    parsed = list(trees(find_splits(find_sources([given.sst]))["train"], "utf-8"))
    sample = random.Random(0).sample(parsed, given.sentences)
    labelled = pyarrow.Table.from_pylist(
        [{"text": as_typed(text), "label": FIVE_GRADES[grade]} for *_, (text, grade) in sample]
    )
    texts, grades = zip(*two_classes(given.table), strict=True)
    sides, rows = np.where(np.array(grades) > NEUTRAL, "positive", "negative"), []
    teaching = {"teacher": SENTIMENT, "unlabelled": given.unlabelled}
    for name, settings in {"light": {}, "taught": teaching}.items():
        train_classifier(given.model, labelled, name=name, overwrite=True, **settings)
        found = nearword.load(Path(given.model)).sentiment(texts, classifier=name).predictions
        judged = list(zip(found, sides, strict=True))
        verdicts = [p.sentiment == side for p, side in judged]
        leanings = [(p.positive > 0.5) == (side == "positive") for p, side in judged]
        rows.append([name, share(verdicts), share(leanings)])
    print_markdown(["Classifier", "Verdict", "Two classes"], rows)


if __name__ == "__main__":
    main()
