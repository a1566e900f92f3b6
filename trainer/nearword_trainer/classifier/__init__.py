"""Training text classifiers over a model's vectors. torch is loaded only in child processes."""

from nearword_trainer.classifier.training import TrainedClassifier, carry_over, train_classifier

__all__ = ["TrainedClassifier", "carry_over", "train_classifier"]
