"""Skip-gram with negative sampling (Mikolov et al. 2013), shared by a window (Ji et al. 2016)."""

from functools import partial

from nearword_trainer.algorithms.interface import Algorithm
from nearword_trainer.algorithms.word2vec.fitting import DEFAULTS, fit
from nearword_trainer.kernels.word2vec import skipgram_kernel

ALGORITHM = Algorithm({**DEFAULTS, "learning_rate": 0.025}, partial(fit, skipgram_kernel))
