"""Learning word vectors and classifiers from text.

The names exported here are the trainer's public surface. Submodules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearword.runtime.environment import require

if TYPE_CHECKING:
    from nearword_trainer.classifier import train_classifier, train_reader, train_tagger
    from nearword_trainer.language import train_lm
    from nearword_trainer.pipeline.splitting import train_split
    from nearword_trainer.pipeline.training import train

__all__ = ["train", "train_classifier", "train_lm", "train_reader", "train_split", "train_tagger"]

_MODULES = {
    "train": "pipeline.training",
    "train_classifier": "classifier",
    "train_lm": "language",
    "train_reader": "classifier",
    "train_split": "pipeline.splitting",
    "train_tagger": "classifier",
}


def __getattr__(name: str) -> Any:
    # On first use, so that importing the package neither needs nor loads numba.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("train", "train_split"):
        require("numba", "Training")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
