"""How often words occur near each other, counted exactly and within a memory limit."""

from nearword_trainer.cooccurrence.bands import UNIT, Band
from nearword_trainer.cooccurrence.counter import Window, count_cooccurrences

__all__ = ["UNIT", "Band", "Window", "count_cooccurrences"]
