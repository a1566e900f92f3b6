"""One version of a model, with every file mapped, so that later changes cannot disturb it."""

import io
import json
import math
import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nearword.arrays import Array
from nearword.errors import DamagedModel
from nearword.store.manifest import RESTORE, Manifest, StoredFile, read_manifest

Buffer = mmap.mmap | bytes
NPY_HEADER_ROOM = 4096


class Snapshot:
    """Each file is taken from the first of `folders` that has it."""

    def __init__(self, manifest: Manifest, folders: Sequence[Path]) -> None:
        self.manifest = manifest
        self.directory = folders[-1]
        self._buffers = {file.name: self._map(file, folders) for file in manifest.files()}

    @classmethod
    def open(cls, directory: Path) -> "Snapshot":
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
        header = io.BytesIO(buffer[:NPY_HEADER_ROOM])
        try:
            np.lib.format.read_magic(header)
            shape, _, dtype = np.lib.format.read_array_header_1_0(header)
            return np.frombuffer(buffer, dtype, math.prod(shape), header.tell()).reshape(shape)
        except Exception as error:  # numpy's header parser lets the tokenizer's errors through
            raise self.damaged(f"{part}'s {role} is not a plain array") from error

    def json(self, part: str, role: str) -> Any:
        try:
            return json.loads(self.buffer(part, role)[:])
        except ValueError as error:
            raise self.damaged(f"{part}'s {role} is not JSON") from error

    def damaged(self, cause: str) -> DamagedModel:
        return DamagedModel(
            f"The model in {self.directory} is damaged: {cause}. "
            f"`nearword verify --repair` rebuilds an index; for anything else: {RESTORE}"
        )

    def _map(self, file: StoredFile, folders: Sequence[Path]) -> Buffer:
        path = next((f / file.name for f in folders if (f / file.name).is_file()), None)
        if path is None or path.is_symlink():
            raise self.damaged(f"{file.name} is {'a link' if path else 'missing'}")
        try:
            with path.open("rb") as opened:
                size = opened.seek(0, io.SEEK_END)
                if size != file.size:
                    raise self.damaged(f"{file.name} has {size:,} bytes instead of {file.size:,}")
                return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) if size else b""
        except OSError as error:
            raise DamagedModel(f"Cannot read {path}: {error.strerror}.") from error
