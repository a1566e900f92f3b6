"""A transformer as a classifier: fine-tuned on a dataset, or attached as it is."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearword.classifiers.classifier import Calibration
from nearword.classifiers.labels import find_scale, polarity
from nearword.classifiers.transformer import TRANSFORMER
from nearword.files.hub import public_name
from nearword.parts.kinds import STANDALONE
from nearword.runtime.arrays import Floats
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidRequest, TrainingFailed, check_at_least
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content
from nearword_trainer.classifier.dataset import LabelledDataset
from nearword_trainer.classifier.scores import FittedClassifier, score
from nearword_trainer.runtime.torch_process import TorchProcess

TUNING_LOOP = "nearword_trainer.classifier.tuning_loop"
FILES = {"config": "config.json", "tokenizer": "tokenizer.json", "weights": "model.safetensors"}
LOSS_SMOOTHING = 0.05


@dataclass(frozen=True)
class FineTuning:
    """The settings of fine-tuning. `encoder` is a hub name or a folder's absolute path."""

    encoder: str
    epochs: int = 3
    learning_rate: float = 5e-5

    def __post_init__(self) -> None:
        check_at_least("--epochs", self.epochs, 1)
        if not 0 < self.learning_rate < math.inf:
            raise InvalidRequest(
                f"--learning-rate is {self.learning_rate}; give a number above 0, such as 5e-5.",
                "learning_rate",
            )


class SavedTransformer(NamedTuple):
    """What the child process returns of the transformer that it saved.

    `held_out_outputs` has each held-out split's logits and coverage.
    """

    labels: list[str]
    segment_ids: bool
    held_out_outputs: list[tuple[Floats, Floats]]


def attach(encoder: str, folder: Path, progress: Progress) -> FittedClassifier:
    """Adopt a transformer that is fine-tuned already.

    Its probabilities are its own, since there is no data to calibrate them on.
    """
    progress(Step(f"Loading {public_name(encoder)}"))
    with TorchProcess("loads the transformer") as process:
        saved: SavedTransformer = process.call(
            f"{TUNING_LOOP}:attach", encoder, folder, report=lambda: None
        )
    # NEGATIVE and POSITIVE become the names that every sentiment classifier answers with.
    labels = [label.casefold() for label in saved.labels] if find_scale(saved.labels) else None
    labels = labels or saved.labels
    sides = polarity(labels)
    meta = {
        "labels": labels,
        "default_label": 0 if sides is None else int(np.abs(sides).argmin()),
        "trained_on": f"the data of {public_name(encoder)}",
        "pairs": None,
    }
    identity = Calibration(np.ones(1), np.zeros(len(labels)))
    return FittedClassifier(_files(folder, identity), _meta(encoder, saved) | meta, {})


def fine_tune(
    tuning: FineTuning, dataset: LabelledDataset, seed: int, folder: Path, progress: Progress
) -> FittedClassifier:
    """Fine-tune a transformer in a child process, calibrate it on dev, and score it."""
    # This loads scipy, which a run with no classifier should not pay for.
    from nearword_trainer.classifier.fitting import calibrate

    progress(Step(f"Loading {public_name(tuning.encoder)}"))
    done, total, smoothed = 0, tuning.epochs * len(dataset.train), None

    def report(texts: int, loss: float) -> None:
        nonlocal done, smoothed
        done, smoothed = done + texts, loss + (1 - LOSS_SMOOTHING) * ((smoothed or loss) - loss)
        progress(Step("Fine-tuning", done, total, "texts", smoothed))

    with TorchProcess("fine-tunes the transformer", usable_cores()) as process:
        arguments = (tuning, dataset, seed, folder)
        saved: SavedTransformer = process.call(
            f"{TUNING_LOOP}:fine_tune", *arguments, report=report
        )
    outputs = dict(zip(dataset.held_out, saved.held_out_outputs, strict=True))
    if not all(np.isfinite(logits).all() for logits, _ in saved.held_out_outputs):
        raise TrainingFailed("Fine-tuning diverged. Lower --learning-rate.", "learning_rate")
    calibration = calibrate(outputs["dev"][0][None], np.array([e.label for e in dataset.dev]))
    scores = {
        split: score(calibration.apply(logits[None], coverage), dataset.held_out[split], dataset)
        for split, (logits, coverage) in outputs.items()
    }
    settings = {"epochs": tuning.epochs, "learning_rate": tuning.learning_rate}
    return FittedClassifier(
        _files(folder, calibration), _meta(tuning.encoder, saved) | settings, scores
    )


def _files(folder: Path, calibration: Calibration) -> dict[str, Content]:
    return {**{role: folder / name for role, name in FILES.items()}, **calibration._asdict()}


def _meta(encoder: str, saved: SavedTransformer) -> dict[str, object]:
    return {
        "architecture": TRANSFORMER,
        "encoder": public_name(encoder),
        "segment_ids": saved.segment_ids,
        STANDALONE: True,
    }
