"""Scoring a model on analogy and word-pair files, by gensim's rules."""

from nearword.questions.evaluation.reading import read_test
from nearword.questions.evaluation.scoring import Evaluation, evaluate, evaluate_models

__all__ = ["Evaluation", "evaluate", "evaluate_models", "read_test"]
