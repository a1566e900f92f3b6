"""Arrays kept in memory up to a limit, and in a scratch file past it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nearword.runtime.arrays import Array


@dataclass(frozen=True)
class Spilled:
    """An array in a file. Slicing reads that part of it."""

    path: Path
    offset: int
    dtype: np.dtype[Any]
    length: int

    def __getitem__(self, part: slice) -> Array:
        start, stop, _ = part.indices(self.length)
        # Read, not mapped: mapped pages would make resident memory grow with the corpus.
        offset = self.offset + start * self.dtype.itemsize
        return np.fromfile(self.path, self.dtype, stop - start, offset=offset)


Spooled = Array | Spilled


class Spool:
    """Keeps arrays in memory until `memory` bytes are used, then in a file. It is thread-safe."""

    def __init__(self, path: Path, file: BinaryIO, memory: int) -> None:
        self._path = path
        self._file = file
        self._room = memory
        self._lock = threading.Lock()

    def keep(self, array: Array) -> Spooled:
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return array
            offset = self._file.tell()
            self._file.write(array.data)
            self._file.flush()
        return Spilled(self._path, offset, array.dtype, len(array))


@contextmanager
def open_spool(path: Path, memory: int) -> Iterator[Spool]:
    """Open a spool that spills to `path`.

    The file replaces what a killed run left at `path`, and is removed at the end.
    """
    try:
        with path.open("wb") as file:
            yield Spool(path, file, memory)
    finally:
        path.unlink(missing_ok=True)
