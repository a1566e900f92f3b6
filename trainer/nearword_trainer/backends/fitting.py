"""Moved to runtime/run.py."""

from nearword_trainer.runtime.run import labelled

__all__ = ["labelled"]
