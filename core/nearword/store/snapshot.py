"""One version of a model, with every file mapped, so that later changes cannot disturb it."""

import hashlib
import io
import json
import math
import mmap
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array
from nearword.runtime.errors import DamagedModel
from nearword.store.manifest import RESTORE, Manifest, StoredFile, read_manifest

Buffer = mmap.mmap | bytes
MAX_NPY_HEADER = 4096


class Snapshot:
    """The memory-mapped files of one model version, read by part and role.

    Each file is taken from the first of `folders` that has it.
    """

    def __init__(self, manifest: Manifest, folders: Sequence[Path]) -> None:
        self.manifest = manifest
        self.directory = folders[-1]
        self._buffers = {file.name: self._map(file, folders) for file in manifest.files()}

    @classmethod
    def open(cls, directory: Path) -> "Snapshot":
        """Map the directory's current version, even while a writer replaces it."""
        manifest = read_manifest(directory)
        while True:
            try:
                return cls(manifest, [directory])
            except DamagedModel:
                # A writer may have retired these files since the manifest was read.
                stale, manifest = manifest, read_manifest(directory)
                if manifest == stale:
                    raise

    def has(self, part: str, role: str | None = None) -> bool:
        parts = self.manifest.parts
        return part in parts and (role is None or role in parts[part].files)

    def meta(self, part: str) -> dict[str, Any]:
        return self.manifest.parts[part].meta

    def buffer(self, part: str, role: str) -> Buffer:
        if not self.has(part, role):
            raise self.damaged(f"the part {part!r} has no {role!r}")
        return self._buffers[self.manifest.parts[part].files[role].name]

    def array(self, part: str, role: str) -> Array:
        """A read-only view of a `.npy` file. Arrays of objects, being pickles, are refused."""
        buffer = self.buffer(part, role)
        header = io.BytesIO(buffer[:MAX_NPY_HEADER])
        try:
            np.lib.format.read_magic(header)
            shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(header)
            if (
                fortran_order
                or dtype.kind not in "biufS"
                or not dtype.isnative
                or min(shape or [0]) < 0
            ):
                raise ValueError(dtype)
            return np.frombuffer(buffer, dtype, math.prod(shape), header.tell()).reshape(shape)
        except Exception as error:  # numpy's header parser lets the tokenizer's errors through
            raise self.damaged(f"{part}'s {role} is not a plain array") from error

    def json(self, part: str, role: str) -> Any:
        try:
            return json.loads(self.buffer(part, role)[:])
        except (ValueError, RecursionError) as error:
            raise self.damaged(f"{part}'s {role} is not JSON") from error

    def check_checksums(self) -> None:
        """Check the mapped bytes against the manifest, whatever has happened on disk since."""
        for file in self.manifest.files():
            if cause := _checksum_fault(file, self._buffers[file.name]):
                raise self.damaged(cause)

    def damaged(self, cause: str) -> DamagedModel:
        """The error to raise for this model, with `cause` and the remedy."""
        return DamagedModel(
            f"The model in {self.directory} is damaged: {cause}. "
            f"`nearword verify --repair` rebuilds an index; for anything else: {RESTORE}",
            cause=cause,
        )

    def _map(self, file: StoredFile, folders: Sequence[Path]) -> Buffer:
        folder = next((f for f in folders[:-1] if (f / file.name).exists()), self.directory)
        try:
            return _mapped(folder, file)
        except ValueError as error:
            raise self.damaged(str(error)) from error


def file_fault(directory: Path, file: StoredFile) -> str | None:
    """Why a stored file is not what the manifest says, if it is not."""
    try:
        return _checksum_fault(file, _mapped(directory, file))
    except ValueError as error:
        return str(error)


def _checksum_fault(file: StoredFile, content: Buffer) -> str | None:
    same = hashlib.sha256(content).hexdigest() == file.sha256
    return None if same else f"{file.name} does not match its checksum"


def _mapped(folder: Path, file: StoredFile) -> Buffer:
    path = folder / file.name
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise ValueError(f"{file.name} is a link, or otherwise not a plain file")
        with path.open("rb") as opened:
            size = opened.seek(0, io.SEEK_END)
            if size != file.size:
                raise ValueError(f"{file.name} has {size:,} bytes instead of {file.size:,}")
            return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) if size else b""
    except FileNotFoundError:
        raise ValueError(f"{file.name} is missing") from None
    except OSError as error:  # Such as permissions, which no repair of the model would mend.
        raise DamagedModel(f"Cannot read {path}: {error.strerror}.") from error
