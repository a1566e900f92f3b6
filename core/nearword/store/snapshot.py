"""One version of a model, with every file mapped, so that later changes cannot disturb it."""

import hashlib
import io
import json
import math
import mmap
import shutil
import stat
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array
from nearword.runtime.errors import DamagedModel
from nearword.store.manifest import RESTORE, Manifest, StoredFile, read_manifest

Buffer = mmap.mmap | bytes
MAX_NPY_HEADER = 4096
COPIED_AT_ONCE = 1 << 20


class Snapshot:
    """The memory-mapped files of one model version, read by part and role.

    Each file is taken from the first of `folders` that has it. Unless `mapped`, it is read whole.
    """

    def __init__(self, manifest: Manifest, folders: Sequence[Path], *, mapped: bool = True) -> None:
        self.manifest = manifest
        self.directory = folders[-1]
        self._folders = folders
        self._buffers = {file.name: self._load(file, mapped) for file in manifest.files()}

    @classmethod
    def open(
        cls, directory: Path, opener: Callable[[Manifest, Path], "Snapshot"] | None = None
    ) -> "Snapshot":
        """Map the directory's current version, even while a writer replaces it.

        `opener` makes the snapshot in another way.
        """
        manifest = read_manifest(directory)
        while True:
            try:
                return opener(manifest, directory) if opener else cls(manifest, [directory])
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

    def path(self, part: str, role: str) -> Path:
        """The file behind `buffer`, for another process to open."""
        file = self.manifest.parts[part].files[role]
        return (self._folder_of(file) / file.name).absolute()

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
            if cause := _checksum_fault(file, hashlib.sha256(self._buffers[file.name]).hexdigest()):
                raise self.damaged(cause)

    def damaged(self, cause: str) -> DamagedModel:
        """The error to raise for this model, with `cause` and the remedy."""
        return _damaged(self.directory, cause)

    def _folder_of(self, file: StoredFile) -> Path:
        return next((f for f in self._folders[:-1] if (f / file.name).exists()), self.directory)

    def _load(self, file: StoredFile, mapped: bool) -> Buffer:
        path = self._folder_of(file) / file.name
        try:
            with _opened(path, file) as opened:
                if mapped and file.size:
                    return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
                return opened.read()
        except ValueError as error:
            raise self.damaged(str(error)) from error
        except OSError as error:
            raise _unreadable(path, error) from error


def file_fault(directory: Path, file: StoredFile) -> str | None:
    """Why a stored file is not what the manifest says, if it is not.

    It is read and not mapped, since it may be shrinking under a copy.
    """
    try:
        with _opened(directory / file.name, file) as opened:
            return _checksum_fault(file, hashlib.file_digest(opened, "sha256").hexdigest())
    except ValueError as error:
        return str(error)
    except OSError as error:
        raise _unreadable(directory / file.name, error) from error


def copy_checked(directory: Path, file: StoredFile, target: Path) -> None:
    """Copy a stored file into the folder `target`, where it gets its name only once it is right."""
    unchecked = target / "unchecked"
    try:
        with _opened(directory / file.name, file) as source, unchecked.open("w+b") as copy:
            shutil.copyfileobj(source, copy, COPIED_AT_ONCE)
            copy.seek(0)
            if cause := _checksum_fault(file, hashlib.file_digest(copy, "sha256").hexdigest()):
                raise ValueError(cause)
    except ValueError as error:
        raise _damaged(directory, str(error)) from error
    unchecked.replace(target / file.name)


def _checksum_fault(file: StoredFile, sha256: str) -> str | None:
    return None if sha256 == file.sha256 else f"{file.name} does not match its checksum"


def _opened(path: Path, file: StoredFile) -> io.BufferedReader:
    """Open a stored file, or raise `ValueError` with what is wrong with it."""
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError(f"{file.name} is a link, or otherwise not a plain file")
        if status.st_size != file.size:
            raise ValueError(f"{file.name} has {status.st_size:,} bytes instead of {file.size:,}")
        return path.open("rb")
    except FileNotFoundError:
        raise ValueError(f"{file.name} is missing") from None
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError) -> DamagedModel:
    """The error for a cause such as permissions, which no repair of the model would mend."""
    return DamagedModel(f"Cannot read {path}: {error.strerror}.")


def _damaged(directory: Path, cause: str) -> DamagedModel:
    return DamagedModel(
        f"The model in {directory} is damaged: {cause}. "
        f"`nearword verify --repair` rebuilds an index; for anything else: {RESTORE}",
        cause=cause,
    )
