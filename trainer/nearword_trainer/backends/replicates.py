"""Bootstrap replicates: models of resampled documents, whose spread gives the error bars."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from nearword.parts.replicates import PART
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile
from nearword.store.draft import Content, Draft
from nearword.vectors.space import lengths
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.resampling import Spread, Units
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import Run

# Trains the plan's algorithm once, in one back end's way.
Fit = Callable[[EncodedCorpus, Plan, Run], Fitted]


def fit_replicate(
    fit: Fit, corpus: EncodedCorpus, plan: Plan, number: int, scratch: Path, run: Run
) -> Floats:
    """Train on bootstrap sample `number`, which is written to the file `scratch`.

    The result has the main model's rows. A word that the sample lacks has a zero vector.
    """
    random = np.random.default_rng([plan.seed, number])
    sample = Units.of(corpus).sample(random, scratch)
    # The sample of a tiny corpus may hold no word, or no two that meet.
    with suppress(InvalidFile):
        if sample.tokens:
            vectors = fit(sample, plan, replace(run, seed=int(random.integers(2**31)))).vectors
            vectors[sample.counts == 0] = 0
            return vectors
    return np.zeros((len(sample.words), plan.settings["dim"]), np.float32)


def put_replicates(draft: Draft, replicates: Iterable[Floats], spread: Spread) -> None:
    """Stage the replicates' vectors, and each word's effective number of documents."""
    files: dict[str, Content] = {}
    for number, vectors in enumerate(replicates):
        path = draft.scratch / f"replicate-{number}.npy"
        np.save(path, np.ascontiguousarray(vectors))
        files |= {f"values-{number}": path, f"norms-{number}": lengths(vectors)}
    meta = {"count": len(files) // 2, "resampling": "balanced bootstrap", "unit": spread.unit}
    # The words that only the model of `init` has come last.
    inherited = draft.parts["vectors"].meta["words"] - len(spread.documents)
    draft.put(PART, files | {"documents": np.pad(spread.documents, (0, inherited))}, meta)
    if spread.unit == "blocks":
        logging.getLogger("nearword").info(
            "The corpus has few documents, so its intervals come from blocks of them. They show "
            "what more of these same documents would give, and not other documents."
        )
