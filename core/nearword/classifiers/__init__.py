"""Text classifiers over a model's word vectors, answered from plain arrays."""

from nearword.classifiers.lost import report_lost
from nearword.classifiers.queries import (
    Classification,
    Prediction,
    WordEffect,
    classify,
    sentiment,
)

__all__ = ["Classification", "Prediction", "WordEffect", "classify", "report_lost", "sentiment"]
