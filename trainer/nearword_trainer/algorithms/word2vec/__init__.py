"""word2vec: skip-gram and CBOW with negative sampling (Mikolov et al. 2013).

A few windows share their negatives (after Ji et al. 2016).
"""

from functools import partial

from nearword_trainer.algorithms import architectures, tuning
from nearword_trainer.algorithms.interface import Algorithm, DataParallel
from nearword_trainer.algorithms.word2vec.continuing import fit_from
from nearword_trainer.algorithms.word2vec.fitting import fit, run_learner, run_schedule

__all__ = ["CBOW", "DEFAULTS", "SGNS", "run_learner", "run_schedule"]

DEFAULTS = {
    "dim": 100,
    "window": 5,
    "negatives": 5,
    "subsample": 1e-4,
    "epochs": 5,
    "context_weight": 0.0,
    "center": False,
}

SGNS = Algorithm(
    {**DEFAULTS, "learning_rate": 0.025, "ppmi_weight": 0.0},
    partial(fit, architectures.SKIPGRAM),
    tune=tuning.skipgram,
    fit_from=partial(fit_from, architectures.SKIPGRAM),
    torch_fit="nearword_trainer.backends.torch.sgns:fit",
    cluster=DataParallel(architectures.SKIPGRAM),
)
CBOW = Algorithm(
    {**DEFAULTS, "learning_rate": 0.05, "ppmi_weight": 0.0},
    partial(fit, architectures.CBOW),
    tune=tuning.cbow,
    fit_from=partial(fit_from, architectures.CBOW),
    cluster=DataParallel(architectures.CBOW),
)
