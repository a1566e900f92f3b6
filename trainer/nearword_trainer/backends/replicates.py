"""Bootstrap replicates: models of resampled documents, whose spread gives the error bars."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from nearword.parts.replicates import PART
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.store.draft import Content, Draft
from nearword.vectors.space import lengths
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.subsets import select_documents
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import Run

# Trains the plan's algorithm once, in one back end's way.
Fit = Callable[[EncodedCorpus, Plan, Run], Fitted]

ENOUGH_DOCUMENTS = 30
HOW_TO_SPLIT = 'Put a blank line between documents, or give each a line and add `document="line"`.'


def check_resampling(corpus: EncodedCorpus) -> None:
    """Refuse a corpus of one document, and warn of one with few.

    Resamples of one document are all the same text, and their spread would look like safety.
    """
    sizes = np.diff(corpus.document_starts) - 1.0
    if np.count_nonzero(sizes > 0) < 2:
        raise InvalidRequest(
            f"`replicates` resamples documents, and this corpus is one document. {HOW_TO_SPLIT}",
            "replicates",
        )
    # Kish's effective size: a few long documents count as few, whatever surrounds them.
    effective = sizes.sum() ** 2 / (sizes @ sizes)
    if effective < ENOUGH_DOCUMENTS:
        logging.getLogger("nearword").warning(
            f"The error bars will be rough: the text weighs as only {effective:.0f} documents of "
            f"equal length, and resampling needs about {ENOUGH_DOCUMENTS}. {HOW_TO_SPLIT}"
        )


def resample(documents: int, random: np.random.Generator) -> Ints:
    """A bootstrap sample of document numbers, in order."""
    return np.sort(random.integers(documents, size=documents))


def fit_replicate(
    fit: Fit, corpus: EncodedCorpus, plan: Plan, number: int, scratch: Path, run: Run
) -> Floats:
    """Train on bootstrap sample `number`, which is written to the file `scratch`.

    The result has the main model's rows. A word that the sample lacks has a zero vector.
    """
    random = np.random.default_rng([plan.seed, number])
    sample = select_documents(corpus, resample(corpus.documents, random), scratch)
    if not sample.tokens:
        return np.zeros((len(sample.words), plan.settings["dim"]), np.float32)
    vectors = fit(sample, plan, replace(run, seed=int(random.integers(2**31)))).vectors
    vectors[sample.counts == 0] = 0
    return vectors


def put_replicates(draft: Draft, replicates: Iterable[Floats]) -> None:
    files: dict[str, Content] = {}
    for number, vectors in enumerate(replicates):
        path = draft.scratch / f"replicate-{number}.npy"
        np.save(path, np.ascontiguousarray(vectors))
        files |= {f"values-{number}": path, f"norms-{number}": lengths(vectors)}
    draft.put(PART, files, {"count": len(files) // 2, "resampling": "bootstrap"})
