"""How well a classifier does on texts that it was not trained on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from nearword.store.draft import Content
from nearword.text_models.classifiers.classifier import Predictions
from nearword.text_models.classifiers.labels import log_odds, polarity, predicted_labels
from nearword_trainer.classifier.dataset import Example, LabelledDataset


@dataclass(frozen=True)
class Scores:
    """A classifier's accuracy and log loss on one held-out split.

    `confusion[true][predicted]` counts texts; the baseline always gives their commonest label.
    Graded labels are also scored as two classes, by `positive`, on the texts that are not neutral.
    """

    texts: int
    accuracy: float
    majority_baseline: float
    log_loss: float
    two_class_texts: int | None
    two_class_accuracy: float | None
    confusion: list[list[int]]

    def summary(self) -> dict[str, Any]:
        """The scores for the manifest, which has no room for a matrix of many labels."""
        fields = asdict(self).items()
        return {name: value for name, value in fields if name != "confusion" and value is not None}


class FittedClassifier(NamedTuple):
    """A classifier of any kind, ready to store: its files, metadata and scores by split."""

    files: dict[str, Content]
    meta: dict[str, Any]
    scores: dict[str, Scores]


def score(
    predictions: Predictions, examples: Sequence[Example], dataset: LabelledDataset
) -> Scores:
    """Compare predictions with the labels of `examples`."""
    log_probs, coverage = predictions
    targets = np.array([example.label for example in examples])
    confusion = np.zeros((len(dataset.labels),) * 2, np.int64)
    np.add.at(confusion, (targets, predicted_labels(log_probs, coverage, dataset.default_label)), 1)
    sides, correct = polarity(dataset.labels), np.empty(0, bool)
    if sides is not None and len(sides) > 2:
        correct = ((log_odds(log_probs, sides) > 0) == (sides[targets] > 0))[sides[targets] != 0]
    return Scores(
        texts=len(targets),
        accuracy=float(confusion.trace() / len(targets)),
        majority_baseline=float(confusion.sum(axis=1).max() / len(targets)),
        log_loss=float(-log_probs[np.arange(len(targets)), targets].mean()),
        two_class_texts=len(correct) or None,
        two_class_accuracy=float(correct.mean()) if len(correct) else None,
        confusion=confusion.tolist(),
    )
