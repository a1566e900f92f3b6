"""Continuous bag of words with negative sampling (Mikolov et al. 2013)."""

from functools import partial

from nearword_trainer.algorithms.interface import Algorithm
from nearword_trainer.algorithms.word2vec.fitting import DEFAULTS, fit
from nearword_trainer.kernels.word2vec import cbow_kernel

ALGORITHM = Algorithm({**DEFAULTS, "learning_rate": 0.05}, partial(fit, cbow_kernel))
