"""A transformer as a classifier: fine-tuned on a dataset, or attached as it is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearword.files.hub import public_name
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import TrainingFailed
from nearword.runtime.progress import Progress
from nearword.text_models.classifiers.classifier import Calibration
from nearword.text_models.classifiers.labels import find_scale, polarity
from nearword_trainer.classifier.dataset import LabelledDataset
from nearword_trainer.classifier.fitting import calibrate
from nearword_trainer.classifier.scores import FittedClassifier, score
from nearword_trainer.fine_tuning.process import call_in_child, stored_files
from nearword_trainer.fine_tuning.settings import DIVERGED, FineTuning

NETWORK = "classifier.transformer_network"


class SavedClassifier(NamedTuple):
    """What the child process returns of the classifier that it saved.

    `held_out_outputs` has each held-out split's logits and coverage.
    """

    labels: list[str]
    segment_ids: bool
    held_out_outputs: list[tuple[Floats, Floats]]


def attach(tuning: FineTuning, folder: Path, progress: Progress) -> FittedClassifier:
    """Adopt a transformer that is fine-tuned already.

    Its probabilities are its own, since there is no data to calibrate them on.
    """
    saved: SavedClassifier = call_in_child(
        f"{NETWORK}:attach", tuning.encoder, folder, progress=progress
    )
    # NEGATIVE and POSITIVE become the names that every sentiment classifier answers with.
    labels = [label.casefold() for label in saved.labels] if find_scale(saved.labels) else None
    labels = labels or saved.labels
    sides = polarity(labels)
    meta = {
        "segment_ids": saved.segment_ids,
        "labels": labels,
        "default_label": 0 if sides is None else int(np.abs(sides).argmin()),
        "trained_on": f"the data of {public_name(tuning.encoder)}",
        "pairs": None,
    }
    identity = Calibration(np.ones(1), np.zeros(len(labels)))
    files = stored_files(folder) | identity._asdict()
    return FittedClassifier(files, tuning.meta(tuned=False) | meta, {})


def fine_tune(
    tuning: FineTuning, dataset: LabelledDataset, seed: int, folder: Path, progress: Progress
) -> FittedClassifier:
    """Fine-tune a transformer in a child process, calibrate it on dev, and score it."""
    saved: SavedClassifier = call_in_child(
        f"{NETWORK}:fine_tune", tuning.encoder, tuning, dataset, seed, folder, progress=progress
    )
    outputs = dict(zip(dataset.held_out, saved.held_out_outputs, strict=True))
    if not all(np.isfinite(logits).all() for logits, _ in saved.held_out_outputs):
        raise TrainingFailed(DIVERGED, "learning_rate")
    calibration = calibrate(outputs["dev"][0][None], np.array([e.label for e in dataset.dev]))
    scores = {
        split: score(calibration.apply(logits[None], coverage), dataset.held_out[split], dataset)
        for split, (logits, coverage) in outputs.items()
    }
    files = stored_files(folder) | calibration._asdict()
    meta = tuning.meta(tuned=True) | {"segment_ids": saved.segment_ids}
    return FittedClassifier(files, meta, scores)
