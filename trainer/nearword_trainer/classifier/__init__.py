"""Training text classifiers over a model's vectors. torch is loaded only in child processes."""

from nearword_trainer.classifier.training import (
    TrainedClassifier,
    retrain_classifier,
    train_classifier,
)

__all__ = ["TrainedClassifier", "retrain_classifier", "train_classifier"]
