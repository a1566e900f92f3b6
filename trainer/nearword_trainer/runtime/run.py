"""How a training job is carried out: its folder, threads, seed, progress and timing."""

from dataclasses import dataclass, replace
from pathlib import Path

from nearword.runtime.progress import Progress, silent
from nearword_trainer.runtime.checkpoint import CHECKPOINT, Checkpoint


@dataclass(frozen=True)
class Run:
    """The context of one fit. `folder` is empty scratch space, or what a stopped fit left."""

    folder: Path
    threads: int = 1
    seed: int = 1
    deterministic: bool = False
    progress: Progress = silent

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.folder / CHECKPOINT)


def labelled(progress: Progress, label: str) -> Progress:
    """Wrap `progress` so that the name of every stage starts with `label`."""
    return lambda step: progress(replace(step, stage=f"{label}: {step.stage}"))
