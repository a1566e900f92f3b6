"""Learning word vectors and classifiers from text.

The names exported here are the trainer's public surface. Submodules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearword_trainer.classifier import train_classifier, train_reader, train_tagger
    from nearword_trainer.language import train_lm
    from nearword_trainer.pipeline.operations import train, train_split

__all__ = ["train", "train_classifier", "train_lm", "train_reader", "train_split", "train_tagger"]

_MODULES = {
    "train": "pipeline.operations",
    "train_classifier": "classifier",
    "train_lm": "language",
    "train_reader": "classifier",
    "train_split": "pipeline.operations",
    "train_tagger": "classifier",
}


def __getattr__(name: str) -> Any:
    # On first use, so that importing the package loads nothing.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
