"""A run's working files, on any fsspec store. A file is written once and never changed."""

import io
import json
import math
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
import numpy as np

from nearword.runtime.arrays import Array, Ints
from nearword.runtime.errors import MissingExtra
from nearword_trainer.runtime.checkpoint import Stopped

Record = Sequence[Array]
ALIGNMENT = 64
MAX_HEADER_BYTES = 256
MARKER = "nearword-working-files"


@dataclass
class StageCost:
    """What one stage of a run took, for the manifest.

    `seconds` is the client's wait, and `task_seconds` the sum over the tasks.

    Of that sum, `store_seconds` went on the working store and `kernel_seconds` on a shard's steps.
    """

    rounds: int = 0
    tasks: int = 0
    seconds: float = 0
    task_seconds: float = 0
    store_seconds: float = 0
    kernel_seconds: float = 0
    bytes_read: int = 0
    bytes_written: int = 0

    def add(self, other: "StageCost") -> None:
        for name, value in asdict(other).items():
            setattr(self, name, getattr(self, name) + value)

    def rounded(self) -> dict[str, float]:
        return {name: round(value, 3) for name, value in asdict(self).items()}


class Range(NamedTuple):
    """A range of bytes in one file of the store."""

    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class Records:
    """Where some records lie in one file. A record is a few arrays in `.npy` form, each aligned."""

    name: str
    bounds: Ints

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, number: int) -> Range:
        return Range(self.name, *self.bounds[number].tolist())

    def __iter__(self) -> Iterator[Range]:
        return map(self.__getitem__, range(len(self)))

    def take(self, numbers: slice | Ints) -> "Records":
        return Records(self.name, self.bounds[numbers])


class Store:
    """A run's folder of working files. `cost` counts what this one object has moved."""

    def __init__(self, url: str) -> None:
        self.url, self.cost = url, StageCost()

    def create(self) -> None:
        with self._accessing():
            self._files.makedirs(self._root, exist_ok=True)
            self._files.pipe_file(self._path(MARKER), b"")

    def exists(self) -> bool:
        with self._accessing():
            self._files.invalidate_cache(self._root)
            return self._files.exists(self._path(MARKER))

    def destroy(self) -> None:
        if self.exists():
            with self._accessing():
                self._files.rm(self._root, recursive=True)

    def write(self, blocks: Iterable[bytes | memoryview], filename: str = "") -> Range:
        """Write a new file under a random name, or under `filename` in a random folder."""
        name, size = secrets.token_hex(12), 0
        with self._accessing():
            if filename:
                self._files.makedirs(self._path(name), exist_ok=True)
                name += f"/{filename}"
            file = self._files.open(self._path(name), "wb")
        # Only the store's own calls are timed and blamed on it, not the making of the blocks.
        try:
            for block in blocks:
                with self._accessing():
                    size += file.write(block)
        finally:
            with self._accessing():
                file.close()
        self.cost.bytes_written += size
        return Range(name, 0, size)

    def read(self, ranges: Sequence[Range]) -> list[Array]:
        """Read ranges of bytes.

        As arrays of bytes, which numpy puts in huge pages: several times as fast to fill.
        """
        contents = [np.empty(part.stop - part.start, np.uint8) for part in ranges]
        wanted = [pair for pair in zip(ranges, contents, strict=True) if len(pair[1])]
        with self._accessing():
            fill = self._read_concurrently if self._files.async_impl else self._read_serially
            for (part, content), size in zip(wanted, fill(wanted), strict=True):
                if size != len(content):
                    raise EOFError(f"{part.name} has been cut short")
        self.cost.bytes_read += sum(map(len, contents))
        return contents

    def _read_serially(self, wanted: list[tuple[Range, Array]]) -> Iterator[int]:
        for part, content in wanted:
            with self._files.open(self._path(part.name), "rb") as file:
                file.seek(part.start)
                yield file.readinto(content.data)

    def _read_concurrently(self, wanted: list[tuple[Range, Array]]) -> Iterator[int]:
        paths = [self._path(part.name) for part, _ in wanted]
        starts, stops = [part.start for part, _ in wanted], [part.stop for part, _ in wanted]
        found = self._files.cat_ranges(paths, starts, stops) if wanted else []
        for (_, content), data in zip(wanted, found, strict=True):
            if isinstance(data, BaseException):
                raise data
            content[: len(data)] = np.frombuffer(data, np.uint8)
            yield len(data)

    def put(self, records: Iterable[Record]) -> Records:
        """Write records to one new file."""
        ends = [0]

        def blocks() -> Iterator[bytes | memoryview]:
            for record in records:
                encoded = [block for array in record for block in _encode(array)]
                ends.append(ends[-1] + sum(map(len, encoded)))
                yield from encoded

        name = self.write(blocks()).name
        return Records(name, np.column_stack([ends[:-1], ends[1:]]).astype(np.int64))

    def put_one(self, *arrays: Array) -> Range:
        return self.put([arrays])[0]

    def get(self, records: Iterable[Range]) -> list[list[Array]]:
        """Read each record's arrays."""
        return list(map(_decode, self.read(list(records))))

    def get_one(self, record: Range) -> list[Array]:
        return self.get([record])[0]

    def upload(self, path: Path) -> Range:
        whole = Range(secrets.token_hex(12), 0, path.stat().st_size)
        with self._accessing():
            self._files.put_file(str(path), self._path(whole.name))
        self.cost.bytes_written += whole.stop
        return whole

    def download(self, whole: Range, path: Path) -> None:
        with self._accessing():
            self._files.get_file(self._path(whole.name), str(path))
        self.cost.bytes_read += whole.stop

    def remove(self, names: Iterable[str]) -> None:
        with self._accessing():
            for name in names:
                # A task that runs twice removes twice.
                try:
                    self._files.rm_file(self._path(name))
                except FileNotFoundError:
                    continue

    @cached_property
    def _filesystem_and_root(self) -> tuple[Any, str]:
        return fsspec.url_to_fs(self.url)

    @property
    def _files(self) -> Any:
        return self._filesystem_and_root[0]

    @property
    def _root(self) -> str:
        return self._filesystem_and_root[1]

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"

    @contextmanager
    def _accessing(self) -> Iterator[None]:
        """Time a call to the file system, and explain its failure."""
        started = time.perf_counter()
        try:
            yield
        except MemoryError:
            raise
        except ImportError as error:
            raise MissingExtra(f"{self.url} needs another package. {error}") from error
        except Exception as error:  # Each store has exceptions of its own.
            raise Stopped(
                f"The working folder {self.url} cannot be used ({error}). "
                "Check its space and permissions, or give another `work_dir`.",
                "work_dir",
            ) from error
        self.cost.store_seconds += time.perf_counter() - started


def as_array(value: Any) -> Array:
    """Encode a JSON value as an array of bytes, to be part of a record."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_array(array: Array) -> Any:
    return json.loads(array.tobytes())


def _encode(array: Array) -> tuple[bytes, memoryview, bytes]:
    array, header = np.ascontiguousarray(array), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return (
        header.getvalue(),
        array.reshape(-1).view(np.uint8).data,
        bytes(-array.nbytes % ALIGNMENT),
    )


def _decode(content: Array) -> list[Array]:
    """A record's arrays.

    Views of `content`, since a copy of the weights costs as much as reading them.
    """
    arrays = []
    while len(content):
        header = io.BytesIO(content[:MAX_HEADER_BYTES].tobytes())
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        start, size = header.tell(), math.prod(shape) * dtype.itemsize
        arrays.append(content[start : start + size].view(dtype).reshape(shape))
        content = content[start + size + -size % ALIGNMENT :]
    return arrays
