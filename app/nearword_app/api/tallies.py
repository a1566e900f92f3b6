"""The values of metrics, in memory that every worker can read.

prometheus_client would share them through files that grow in the temporary folder. Those kill a
worker when the folder is full, and vanish when it is cleaned. This memory is claimed once, at the
start, and has no name. Each worker writes only its own rows, which its successor goes on with.
"""

import json
import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array

VALUES_PER_SERIES = 17
ROW = np.dtype([("values", np.float64, VALUES_PER_SERIES), ("key", "S376")])
ROWS_FOR_ROUTES, ROWS_PER_MODEL = 1000, 5
GAUGE = "gauge"
# A series: its metric's type and name, then the values of its labels.
Key = tuple[str, ...]


@dataclass(frozen=True)
class Tallies:
    """Every worker's series, as the worker numbered `worker` sees them."""

    memory: Any
    workers: int
    worker: int = 0

    @classmethod
    def allocate(cls, models: int, workers: int = 1) -> "Tallies":
        size = workers * (ROWS_FOR_ROUTES + ROWS_PER_MODEL * models) * ROW.itemsize
        return cls(multiprocessing.RawArray("B", size) if workers > 1 else bytearray(size), workers)

    def values_of(self, key: Key) -> Array:
        """This worker's values of a series, to write to. Call it from one thread at a time."""
        rows = self._own_rows()
        encoded = json.dumps(key, ensure_ascii=False).encode(errors="replace")
        for at in np.flatnonzero(rows["key"] == encoded):
            return rows["values"][at]
        for at in np.flatnonzero(rows["key"] == b""):
            rows[at] = 0, encoded
            return rows["values"][at]
        return np.zeros(VALUES_PER_SERIES)  # A metric is never worth a failed request.

    def remove(self, *start: str) -> None:
        """Free this worker's series whose keys begin so."""
        rows = self._own_rows()
        for at, key in _keys(rows).items():
            if key[: len(start)] == start:
                rows["key"][at] = b""

    def totals(self) -> dict[Key, Array]:
        """Each series, added up over the workers."""
        rows = np.frombuffer(self.memory, ROW)
        totals: dict[Key, Array] = {}
        for at, key in _keys(rows).items():
            totals[key] = totals.get(key, 0) + rows["values"][at]
        return totals

    def _own_rows(self) -> Array:
        return np.frombuffer(self.memory, ROW).reshape(self.workers, -1)[self.worker]


class Series:
    """A counter or a gauge."""

    def __init__(self, values: Array) -> None:
        self._values, self._lock = values, threading.Lock()

    def inc(self, amount: float = 1, at: int = 0) -> None:
        with self._lock:
            self._values[at] += amount

    @contextmanager
    def track_inprogress(self) -> Iterator[None]:
        self.inc()
        try:
            yield
        finally:
            self.inc(-1)

    def set(self, value: float) -> None:
        self._values[0] = value


def _keys(rows: Array) -> dict[int, Key]:
    keys = {}
    for at in np.flatnonzero(rows["key"] != b"").tolist():
        with suppress(ValueError):  # Its worker is writing it now.
            keys[at] = tuple(json.loads(rows["key"][at]))
    return keys
