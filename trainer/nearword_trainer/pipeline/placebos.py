"""Training a split's placebo models, against which `compare` tests the real ones."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from nearword import InvalidFile, InvalidRequest
from nearword.parts.placebos import PART
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress
from nearword.store.draft import Content, Draft
from nearword.vectors.space import Space, lengths, normalised
from nearword_trainer.backends.interface import Dataset
from nearword_trainer.corpus.splits import CorpusSplit
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import labelled

# With twenty, a single changed word can reach a q-value under 0.05.
FEWEST, DEFAULT, MOST = 10, 20, 100
# Fewer documents can be dealt in so few ways that placebos would repeat the real groups.
MIN_DOCUMENTS = 10

log = logging.getLogger("nearword")


def placebo_count(placebos: int | None, plan: Plan) -> int:
    """The number of placebos to train. A run that asks for error bars gets them by default."""
    if placebos is None:
        return DEFAULT if plan.replicates else 0
    if placebos and not FEWEST <= placebos <= MOST:
        raise InvalidRequest(
            f"--placebos is {placebos}; give a number from {FEWEST} to {MOST}, or 0 for none.",
            "placebos",
        )
    return placebos


@dataclass(frozen=True)
class Deals:
    """`count` seeded ways to deal the documents of `splits` into groups of the same sizes."""

    splits: Sequence[CorpusSplit]
    count: int
    seed: int

    @classmethod
    def of(cls, splits: Sequence[CorpusSplit], count: int, seed: int) -> "Deals":
        """The deals, or none where there is nothing to deal."""
        documents = sum(len(split.documents) for split in splits)
        if count and (len(splits) < 2 or documents < MIN_DOCUMENTS):
            log.warning(
                f"No placebos: they need two groups and {MIN_DOCUMENTS} documents in all, so "
                "`compare` will only rank these models' words."
            )
            count = 0
        elif count:
            log.info(f"Each model gets {count} placebos, for `compare`. --placebos 0 skips them.")
        return cls(splits, count, seed)

    def meta(self, split: CorpusSplit) -> dict[str, Any] | None:
        """What a model records of its placebos. Models with equal `deals` can be compared."""
        identity = " ".join([str(self.seed), *(each.fingerprint for each in self.splits)])
        deals = hashlib.sha256(identity.encode()).hexdigest()
        return {"count": self.count, "deals": deals, "group": split.value} if self.count else None

    def shares(self, split: CorpusSplit) -> list[CorpusSplit]:
        """The documents that stand in for `split` in each deal."""
        group = [each.value for each in self.splits].index(split.value)
        documents = np.concatenate([each.documents for each in self.splits])
        lengths = np.concatenate([each.lengths for each in self.splits])
        sizes = np.array([each.lengths.sum() for each in self.splits])
        shares = []
        for number in range(self.count):
            own = deal(lengths, sizes, np.random.default_rng([number, self.seed]))[group]
            own = own[np.argsort(documents[own])]
            name = f"{split.value}, placebo {number + 1} of {self.count}"
            shares.append(
                replace(split, value=name, documents=documents[own], lengths=lengths[own])
            )
        return shares


def deal(lengths: Ints, sizes: Ints, random: np.random.Generator) -> list[Ints]:
    """Shuffle documents of these `lengths`, and cut them into groups of about `sizes` tokens.

    A model's noise depends on its tokens, so those are matched, not its number of documents.
    """
    order = random.permutation(len(lengths))
    middles = np.cumsum(lengths[order]) - lengths[order] / 2
    cuts = np.searchsorted(middles, np.cumsum(sizes)[:-1])
    # Each group gets at least one document.
    least = np.arange(1, len(sizes))
    spare = np.maximum.accumulate(cuts - least).clip(0, len(lengths) - len(sizes))
    return np.split(order, least + spare)


def put_placebos(
    draft: Draft, whole: Dataset, deals: Deals, split: CorpusSplit, plan: Plan, progress: Progress
) -> None:
    """Train each placebo exactly as the model in `draft` was trained, and stage them."""
    space, plan = Space.open(draft.preview()), replace(plan, replicates=0)
    rows = {word: row for row, word in enumerate(space.vocabulary.first(len(space)))}
    shares = deals.shares(split)
    whole.start_splits([(share, plan) for share in shares], progress)
    files: dict[str, Content] = {}
    for number, share in enumerate(shares):
        # Only cosines are taken, and their noise is far above half precision's.
        vectors, counts = np.zeros(space.vectors.shape, np.float16), np.zeros(len(space), np.int64)
        try:
            words, own_counts, fitted = _fit(draft, whole, share, plan, progress)
        except InvalidFile as error:
            log.warning(f"{share.value} has no vectors: {error.message}")
        else:
            at = np.array([rows.get(word, -1) for word in words])
            shared = at >= 0
            vectors[at[shared]], counts[at[shared]] = normalised(fitted[shared]), own_counts[shared]
        path = draft.scratch / f"placebo-{number}.npy"
        np.save(path, vectors)
        files |= {
            f"values-{number}": path,
            f"norms-{number}": lengths(vectors),
            f"counts-{number}": counts,
        }
    draft.put(PART, files, deals.meta(split))


def _fit(
    draft: Draft, whole: Dataset, share: CorpusSplit, plan: Plan, progress: Progress
) -> tuple[list[str], Ints, Floats]:
    """A placebo's own words, counts and vectors."""
    folder = draft.scratch / "placebo"
    folder.mkdir()
    try:
        dataset = whole.extract(share, plan, folder)
        with threadpool_limits(plan.threads):
            fitted = dataset.fit(plan, folder, labelled(progress, share.value))
        return *dataset.vocabulary(), np.array(fitted.vectors)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
