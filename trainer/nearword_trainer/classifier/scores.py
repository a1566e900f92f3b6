"""How well a classifier does on texts that it was not trained on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from nearword.classifiers.classifier import Verdicts
from nearword.classifiers.labels import likeliest, log_odds, polarity
from nearword.store.draft import Content
from nearword_trainer.classifier.dataset import Dataset, Example


@dataclass(frozen=True)
class Scores:
    """`confusion[true][predicted]` counts texts; the baseline always gives their commonest label.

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
        """For the manifest, where a matrix of many labels has no room."""
        fields = asdict(self).items()
        return {name: value for name, value in fields if name != "confusion" and value is not None}


class Learnt(NamedTuple):
    """A classifier of either kind: what to store, what to say of it, and its scores by split."""

    files: dict[str, Content]
    meta: dict[str, Any]
    scores: dict[str, Scores]


def score(verdicts: Verdicts, examples: Sequence[Example], dataset: Dataset) -> Scores:
    logs, coverage = verdicts
    answers = np.array([example.label for example in examples])
    confusion = np.zeros((len(dataset.labels),) * 2, np.int64)
    np.add.at(confusion, (answers, likeliest(logs, coverage, dataset.default_label)), 1)
    sides, right = polarity(dataset.labels), np.empty(0, bool)
    if sides is not None and len(sides) > 2:
        right = ((log_odds(logs, sides) > 0) == (sides[answers] > 0))[sides[answers] != 0]
    return Scores(
        texts=len(answers),
        accuracy=float(confusion.trace() / len(answers)),
        majority_baseline=float(confusion.sum(axis=1).max() / len(answers)),
        log_loss=float(-logs[np.arange(len(answers)), answers].mean()),
        two_class_texts=len(right) or None,
        two_class_accuracy=float(right.mean()) if len(right) else None,
        confusion=confusion.tolist(),
    )
