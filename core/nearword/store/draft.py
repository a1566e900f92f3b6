"""The next version of a model, staged out of the readers' sight."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nearword.runtime.arrays import Array
from nearword.runtime.version import __version__
from nearword.store.manifest import Manifest, Origin, Part, StoredFile
from nearword.store.snapshot import Snapshot

# An array becomes `.npy`, bytes `.txt`, and a list or dict `.json`. A path is moved in as it is.
Content = Array | bytes | list[Any] | dict[str, Any] | Path
MAX_LABEL_LENGTH = 100


class Draft:
    """A model version under construction: its staged files, its parts and its origin.

    `scratch` is for files that need not outlive the write, on the model's own disk.

    `previous` is the version that a rollback will return to.
    """

    def __init__(self, directory: Path, stage: Path, scratch: Path) -> None:
        self.directory = directory
        self.stage = stage
        self.scratch = scratch
        self.origin: Origin | None = None
        self.parts: dict[str, Part] = {}
        self.previous: Manifest | None = None

    def put(
        self, name: str, files: Mapping[str, Content], meta: Mapping[str, Any] | None = None
    ) -> None:
        """Add or replace a part. The part called `vectors` comes first."""
        stored = {role: self._stage(f"{name}.{role}", content) for role, content in files.items()}
        vectors = stored if name == "vectors" else self.parts["vectors"].files
        self.parts[name] = Part(stored, dict(meta or {}), vectors["values"].sha256)

    def manifest(self) -> Manifest:
        """A manifest of the parts so far, under a new version name."""
        assert self.origin is not None, "a draft needs its vectors first"
        now = datetime.now(UTC)
        version = f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
        created = now.isoformat(timespec="seconds")
        return Manifest(version, created, __version__, self.origin, dict(self.parts), self.previous)

    def preview(self) -> Snapshot:
        """The model as it would be published now."""
        return Snapshot(self.manifest(), [self.stage, self.directory])

    def _stage(self, label: str, content: Content) -> StoredFile:
        """Sync a file into the staging folder, under a name made from its checksum."""
        path = content if isinstance(content, Path) else self._write(content)
        with path.open("rb+") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            size = file.tell()
            os.fsync(file.fileno())
        stem = ".".join(re.findall(r"[\w-]+", label[-MAX_LABEL_LENGTH:], re.ASCII))
        name = f"{stem}.{sha256[:16]}{path.suffix or '.bin'}"
        path.replace(self.stage / name)
        return StoredFile(name, size, sha256)

    def _write(self, content: Array | bytes | list[Any] | dict[str, Any]) -> Path:
        if isinstance(content, np.ndarray):
            return self._fill("new.npy", lambda file: _write_array(file, content))
        if isinstance(content, bytes):
            return self._fill("new.txt", lambda file: file.write(content))
        return self._fill("new.json", lambda file: file.write(json.dumps(content).encode()))

    def _fill(self, name: str, write: Callable[[BinaryIO], object]) -> Path:
        with (self.stage / name).open("wb") as file:
            write(file)
        return self.stage / name


def _write_array(file: BinaryIO, array: Array) -> None:
    # Not np.save, whose error on a full disk does not say that the disk is full.
    array = np.asarray(array, order="C")
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
    file.write(array.reshape(-1).view(np.uint8).data)
