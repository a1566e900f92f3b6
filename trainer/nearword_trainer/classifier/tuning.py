"""A transformer as a part: the settings of fine-tuning, and the child process that does it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nearword.files.hub import public_name
from nearword.parts.kinds import STANDALONE
from nearword.runtime.arrays import Floats
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content
from nearword.text_models.classifiers.classifier import Item
from nearword.text_models.classifiers.familiarity import Familiarity
from nearword.text_models.classifiers.transformer import QUANTIZED, TRANSFORMER
from nearword_trainer.runtime.torch_process import TorchProcess

FILES = {"config": "config.json", "tokenizer": "tokenizer.json", "weights": "model.safetensors"}
# Texts between two reports of progress.
TEXTS_AT_ONCE = 1_000
DIVERGED = "Fine-tuning diverged. Lower --learning-rate."


@dataclass(frozen=True)
class FineTuning:
    """The settings of fine-tuning. `encoder` is a hub name or a folder's absolute path."""

    encoder: str
    epochs: int = 3
    learning_rate: float = 5e-5
    freeze_encoder: bool = False

    def __post_init__(self) -> None:
        check_at_least("--epochs", self.epochs, 1)
        if not 0 < self.learning_rate < math.inf:
            raise InvalidRequest(
                f"--learning-rate is {self.learning_rate}; give a number above 0, such as 5e-5.",
                "learning_rate",
            )

    def meta(self, *, tuned: bool) -> dict[str, Any]:
        """What the manifest records. An attached model was not `tuned` with these settings."""
        meta = {"architecture": TRANSFORMER, "encoder": public_name(self.encoder), STANDALONE: True}
        if self.freeze_encoder:
            return meta | {QUANTIZED: True}
        return (
            meta | {"epochs": self.epochs, "learning_rate": self.learning_rate} if tuned else meta
        )


class SavedClassifier(NamedTuple):
    """What the child process returns of the classifier that it saved.

    `held_out_outputs` has each held-out split's logits and coverage.
    """

    labels: list[str]
    segment_ids: bool
    held_out_outputs: list[tuple[Floats, Floats]]
    familiarity: Familiarity | None


def call_in_child(function: str, encoder: str, arguments: Sequence[Any], progress: Progress) -> Any:
    """Call `module:name` of this package, which loads `encoder`, in a process with torch."""
    progress(Step(f"Loading {public_name(encoder)}"))
    with TorchProcess("runs the transformer", usable_cores()) as process:
        return process.call(
            f"{__package__}.{function}", *arguments, report=lambda *step: progress(Step(*step))
        )


def lots(
    items: Sequence[Item], stage: str, report: Callable[..., None]
) -> Iterator[Sequence[Item]]:
    """Yield a few items at a time, and report the fields of a `Step` in between."""
    for start in range(0, len(items), TEXTS_AT_ONCE):
        report(stage, start, len(items), "texts")
        yield items[start : start + TEXTS_AT_ONCE]
    report(stage, len(items), len(items), "texts")


def stored_files(folder: Path) -> dict[str, Content]:
    """The files of a transformer that was saved in `folder`, by role."""
    return {role: folder / name for role, name in FILES.items()}
