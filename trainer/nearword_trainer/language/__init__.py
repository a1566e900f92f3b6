"""Training recurrent language models. torch is loaded only in a child process."""

from nearword_trainer.language.training import TrainedLanguageModel, train_lm

__all__ = ["TrainedLanguageModel", "train_lm"]
