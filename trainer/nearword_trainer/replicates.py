"""Models of resampled documents, whose spread gives the error bars."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nearword.arrays import Ints
from nearword.progress import Progress
from nearword.space import lengths
from nearword.store.draft import Content, Draft
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.subsets import select_documents
from nearword_trainer.fitting import fit, labelled
from nearword_trainer.plan import Plan


def resample(documents: int, random: np.random.Generator) -> Ints:
    return np.sort(random.integers(documents, size=documents))


def put_replicates(
    draft: Draft, corpus: EncodedCorpus, plan: Plan, checkpoints: Path, progress: Progress
) -> None:
    """Each has the main model's rows. A word that a replicate never saw has a zero vector."""
    files: dict[str, Content] = {}
    for number in range(plan.replicates):
        random = np.random.default_rng([plan.seed, number])
        documents = resample(corpus.documents, random)
        sample = select_documents(corpus, documents, draft.scratch / "resample.bin")
        vectors = fit(
            sample,
            replace(plan, seed=int(random.integers(2**31))),
            checkpoints / f"replicate-{number}",
            labelled(progress, f"Replicate {number + 1} of {plan.replicates}"),
        ).vectors
        vectors[sample.counts == 0] = 0
        path = draft.scratch / f"replicate-{number}.npy"
        np.save(path, np.ascontiguousarray(vectors))
        files |= {f"values-{number}": path, f"norms-{number}": lengths(vectors)}
    draft.put("replicates", files, {"count": plan.replicates, "resampling": "bootstrap"})
