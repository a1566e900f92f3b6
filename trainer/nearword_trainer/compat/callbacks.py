"""The base class of `Word2Vec`'s callbacks."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these. Each is given the `Word2Vec`, whose vectors are current."""

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch."""
