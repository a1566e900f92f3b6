"""The settings of fine-tuning."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from annotated_types import Gt, Le

from nearword.files.hub import public_name
from nearword.parts.kinds import STANDALONE
from nearword.runtime.parameters import File, Metavar
from nearword.text_models.classifiers.transformer import QUANTIZED, TRANSFORMER
from nearword_trainer.runtime.settings import Epochs

DIVERGED = "Fine-tuning diverged. Lower `learning_rate`."

Encoder = Annotated[
    File,
    "A transformer to fine-tune, by Hugging Face name or folder. Without `data`, one that is "
    "fine-tuned already is attached as it is.",
    Metavar("NAME"),
]
LearningRate = Annotated[float, "The peak learning rate of fine-tuning.", Gt(0), Le(1)]


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to fine-tune. Each field is a parameter of the training functions."""

    epochs: Annotated[Epochs, "Passes over the data in fine-tuning."] = 3
    learning_rate: LearningRate = 5e-5


@dataclass(frozen=True)
class FineTuning:
    """What to fine-tune, and how. `encoder` is a hub name or a folder's absolute path."""

    encoder: str
    schedule: Schedule = field(default_factory=Schedule)
    freeze_encoder: bool = False

    def meta(self, *, tuned: bool) -> dict[str, Any]:
        """What the manifest records. An attached model was not `tuned` with these settings."""
        meta = {"architecture": TRANSFORMER, "encoder": public_name(self.encoder), STANDALONE: True}
        if self.freeze_encoder:
            return meta | {QUANTIZED: True}
        return meta | asdict(self.schedule) if tuned else meta
