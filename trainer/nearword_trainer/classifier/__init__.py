"""Training classifiers, taggers and readers. torch is loaded only in child processes."""

from nearword_trainer.classifier.span_training import train_reader, train_tagger
from nearword_trainer.classifier.training import (
    TrainedClassifier,
    retrain_classifier,
    train_classifier,
)

__all__ = [
    "TrainedClassifier",
    "retrain_classifier",
    "train_classifier",
    "train_reader",
    "train_tagger",
]
