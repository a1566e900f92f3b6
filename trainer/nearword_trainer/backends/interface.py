"""Where the work runs: in this process, or on a cluster. The model is published here either way."""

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
from nearword_trainer.backends.torch.backend import torch_backend
from nearword_trainer.corpus.splits import Portion
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.planning.plan import CPU, Plan


class Dataset(Protocol):
    """A corpus that has been read, wherever its tokens lie."""

    @property
    def summary(self) -> Summary: ...

    def vocabulary(self) -> tuple[list[str], Ints]:
        """The words and their counts."""

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted: ...

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]: ...

    def put_phrases(self, draft: Draft) -> None: ...

    def put_text(self, draft: Draft, progress: Progress) -> None: ...

    def find_splits(self, column: str, period: int | None, plan: Plan) -> list[Portion]:
        """The groups of documents that share a value, or a period, of `column`."""

    def start_splits(self, parts: Sequence[tuple[Portion, Plan]], progress: Progress) -> None:
        """These portions will be trained next, so that a cluster may start on all of them."""

    portions, foresee = find_splits, start_splits  # OLD

    def extract(self, portion: Portion, plan: Plan, folder: Path) -> "Dataset": ...


class Backend(Protocol):
    def read(self, plan: Plan, folder: Path, progress: Progress) -> Dataset: ...

    def metadata_columns(self, plan: Plan) -> list[str]:
        """Those of --metadata-table."""

    def total_cost(self, cost: dict[str, float]) -> dict[str, Any]:
        """This process's `cost`, and what was spent elsewhere since the last account."""

    account = total_cost  # OLD


def open_backend(plan: Plan, scratch: Path) -> AbstractContextManager[Backend]:
    if plan.scheduler is None:
        return nullcontext(LocalBackend() if plan.device == CPU else torch_backend(plan.device))
    require("distributed", "--scheduler")
    from nearword_trainer.backends.cluster import open_cluster

    return open_cluster(plan, scratch)


Site, open_site = Backend, open_backend  # OLD
