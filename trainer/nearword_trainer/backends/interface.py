"""What a back end provides, and which one a plan gets.

The model is published by this process, whichever back end trains it.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.environment import require
from nearword.runtime.progress import Progress
from nearword.store.draft import Draft
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.local import LocalBackend
from nearword_trainer.backends.resampling import Spread
from nearword_trainer.backends.torch.backend import torch_backend
from nearword_trainer.corpus.splits import CorpusSplit
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.planning.options import CPU
from nearword_trainer.planning.plan import Plan


class Dataset(Protocol):
    """A corpus that has been read, wherever its tokens lie."""

    @property
    def summary(self) -> Summary:
        """What was read, kept and skipped."""

    def vocabulary(self) -> tuple[list[str], Ints]:
        """The words and their counts."""

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted:
        """Train the main model, with its checkpoints under `checkpoints`."""

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]:
        """The vectors of each bootstrap replicate. `fit` must come first."""

    def frequent_pairs(self, plan: Plan, folder: Path) -> Ints:
        """The words that often stand together, counted with `folder` as scratch space."""

    def spread(self) -> Spread:
        """Each word's effective number of documents, by which errors are pooled."""

    def put_phrases(self, draft: Draft) -> None:
        """Store the phrases that `phrases` joined."""

    def put_text(self, draft: Draft, progress: Progress) -> None:
        """Store the text, for `keep_text`."""

    def find_splits(self, columns: list[str], period: int | None, plan: Plan) -> list[CorpusSplit]:
        """The groups of documents that share a value, or a period, in each of `columns`."""

    def start_splits(self, parts: Sequence[tuple[CorpusSplit, Plan]], progress: Progress) -> None:
        """Announce the splits to be trained, so that a cluster can start them all at once."""

    def extract(self, split: CorpusSplit, plan: Plan, folder: Path) -> "Dataset":
        """One of the announced splits, as a dataset of its own."""


class Backend(Protocol):
    """Where a corpus is read and its models are trained."""

    def read(self, plan: Plan, folder: Path, progress: Progress) -> Dataset:
        """Tokenize and encode the plan's corpus, with `folder` as scratch space."""

    def metadata_columns(self, plan: Plan) -> list[str]:
        """The names of the columns of `metadata_table`."""

    def total_cost(self, cost: dict[str, float]) -> dict[str, Any]:
        """This process's `cost`, plus what other machines have spent since the last call."""


def open_backend(plan: Plan, scratch: Path) -> AbstractContextManager[Backend]:
    """The back end that `scheduler` and `device` choose, checked and ready for one run."""
    if plan.scheduler is None:
        return nullcontext(LocalBackend() if plan.device == CPU else torch_backend(plan.device))
    require("distributed", "`scheduler`")
    from nearword_trainer.backends.cluster import open_cluster

    return open_cluster(plan, scratch)
