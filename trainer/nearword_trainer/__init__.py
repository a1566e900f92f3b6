"""Learning word vectors and classifiers from text.

The names exported here are the trainer's public surface. Submodules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearword_trainer.answering.training import train_reader
    from nearword_trainer.classifier.training import train_classifier
    from nearword_trainer.language.training import train_lm
    from nearword_trainer.pipeline.operations import train, train_split
    from nearword_trainer.tagging.training import train_tagger

__all__ = ["train", "train_classifier", "train_lm", "train_reader", "train_split", "train_tagger"]

_MODULES = {
    "train": "pipeline.operations",
    "train_classifier": "classifier.training",
    "train_lm": "language.training",
    "train_reader": "answering.training",
    "train_split": "pipeline.operations",
    "train_tagger": "tagging.training",
}


def __getattr__(name: str) -> Any:
    # On first use, so that importing the package loads nothing.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
