"""The state of a run at the end of an epoch, so that a stopped run can go on."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array
from nearword.runtime.errors import TrainingFailed

# Saving may take at most this share of the training time.
TIME_SHARE = 0.02
BYTES_PER_SECOND = 300e6
CHECKPOINT = "checkpoint.npz"


class Stopped(TrainingFailed):
    """A failure of the machines and not of the run, which may be resumed."""


@dataclass(frozen=True)
class State:
    """What a checkpoint holds.

    `losses` has one entry for each finished epoch.
    """

    losses: list[float]
    arrays: Mapping[str, Array]


class Checkpoint:
    """The file in which a fit's state is saved between epochs, replaced atomically."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved_at = time.monotonic()

    def restore(self) -> State | None:
        """The saved state, or None if there is none."""
        if not self.path.exists():
            return None
        with np.load(self.path, allow_pickle=False) as saved:
            arrays = dict(saved)
        return State(arrays.pop("losses").tolist(), arrays)

    def offer(self, state: State) -> None:
        """Save the state, unless that would cost too much beside the work it protects."""
        cost = sum(array.nbytes for array in state.arrays.values()) / BYTES_PER_SECOND
        if cost > TIME_SHARE * (time.monotonic() - self._saved_at):
            return
        partial = self.path.with_suffix(".partial")
        arrays: dict[str, Any] = {"losses": np.array(state.losses), **state.arrays}
        with partial.open("wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)
        self._saved_at = time.monotonic()
