"""What an algorithm is given and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nearword.runtime.arrays import Floats
from nearword.runtime.progress import Progress, silent
from nearword.store.draft import Content
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.checkpoint import CHECKPOINT, Checkpoint
from nearword_trainer.runtime.settings import Settings


@dataclass(frozen=True)
class Run:
    """How to carry out one fit. `folder` is empty scratch space, or what a stopped fit left."""

    folder: Path
    threads: int = 1
    seed: int = 1
    deterministic: bool = False
    progress: Progress = silent

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.folder / CHECKPOINT)


@dataclass(frozen=True)
class Fitted:
    """One float32 row for each word of the corpus. `parts` are stored in the model as they are."""

    vectors: Floats
    context: Floats | None = None
    losses: list[float] = field(default_factory=list)
    parts: Mapping[str, Mapping[str, Content]] = field(default_factory=dict)


@dataclass(frozen=True)
class Algorithm:
    """`defaults` also says which settings the algorithm uses: giving any other is an error."""

    defaults: Mapping[str, float]
    fit: Callable[[EncodedCorpus, Settings, Run], Fitted]
