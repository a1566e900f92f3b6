"""How a training job is carried out: its folder, threads, seed, progress and timing."""

import os
import time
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


class Stopwatch:
    """Measures wall-clock seconds and core-seconds from its creation.

    Core-seconds count every thread, and each child process once it has been waited for.
    """

    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), _core_seconds()

    def read(self) -> dict[str, float]:
        return {
            "seconds": round(time.perf_counter() - self._wall, 2),
            "core_seconds": round(_core_seconds() - self._cpu, 2),
        }


def _core_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
