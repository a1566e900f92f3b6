"""`manifest.json`: what a model is, and which files make it up."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nearword.runtime.errors import DamagedModel, UnknownModel

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 16 << 20
# A stored file is named after its content, so a name never comes to mean other bytes.
STORED_NAME = re.compile(r"[\w-]+(\.[\w-]+)*\.[0-9a-f]{16}\.[a-z]+", re.ASCII)
RESTORE = "Restore it from a copy, or build it again with `overwrite=True`."


class NewerFormat(DamagedModel):
    """A model that is whole, but in the format of a later nearword."""


@dataclass(frozen=True)
class StoredFile:
    """One file of a model directory, with what is needed to check it."""

    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Part:
    """A named group of files, by role. `belongs_to` is the checksum of the vectors they go with."""

    files: dict[str, StoredFile]
    meta: dict[str, Any]
    belongs_to: str


@dataclass(frozen=True)
class Origin:
    """A model's provenance: how its vectors were made. Every value is plain JSON."""

    algorithm: str
    tokenizer: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    corpus: dict[str, Any] | None = None
    training: dict[str, Any] | None = None


@dataclass(frozen=True)
class Manifest:
    """The description of one version of a model: its origin and its parts.

    `previous` is the version that this one replaced, whose files are kept for a rollback.
    """

    version: str
    created: str
    nearword: str
    origin: Origin
    parts: dict[str, Part]
    previous: "Manifest | None" = None

    @property
    def vectors_checksum(self) -> str:
        return self.parts["vectors"].files["values"].sha256

    def files(self) -> list[StoredFile]:
        return [file for part in self.parts.values() for file in part.files.values()]

    def kept_files(self) -> list[StoredFile]:
        """The files of this version and of the previous one, each once."""
        return list(dict.fromkeys(self.files() + (self.previous.files() if self.previous else [])))

    def to_bytes(self) -> bytes:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        return (json.dumps(content | {"sha256": checksum(content)}, indent=2) + "\n").encode()


def read_manifest(directory: Path) -> Manifest:
    """Read and validate a directory's manifest, or raise `UnknownModel` or `DamagedModel`."""
    path = directory / MANIFEST
    try:
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if directory.is_dir() else "there is no such folder"
            raise UnknownModel(
                f"{directory} is not a model: {cause}. "
                "Make one with `nearword train` or `nearword import`."
            )
        if path.is_symlink() or path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError("it is a link, or far too large")
        content = json.loads(path.read_bytes())
        _check_format(content["format_version"], directory)
        if content.pop("sha256") != checksum(content):
            raise ValueError("its checksum does not match")
        return _validated(_parse(content))
    except OSError as error:
        raise DamagedModel(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise DamagedModel(f"{path} is damaged or not nearword's ({cause}). {RESTORE}") from error


def _check_format(version: int, directory: Path) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormat(
            f"{directory} is in model format {version}, and this nearword reads formats up to "
            f"{FORMAT_VERSION}. Upgrade nearword to open it."
        )


def checksum(content: dict[str, Any]) -> str:
    """The SHA-256 of a JSON object, as a reader will parse it."""
    canonical = json.dumps(json.loads(json.dumps(content)), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _parse(content: dict[str, Any]) -> Manifest:
    parts = {
        name: Part(
            {role: StoredFile(**file) for role, file in part["files"].items()},
            dict(part["meta"]),
            part["belongs_to"],
        )
        for name, part in content["parts"].items()
    }
    previous = _validated(_parse(content["previous"])) if content["previous"] else None
    return Manifest(
        content["version"],
        content["created"],
        content["nearword"],
        Origin(**content["origin"]),
        parts,
        previous,
    )


def _validated(manifest: Manifest) -> Manifest:
    """Validate a manifest's fields. A right checksum shows only that none changed by accident."""
    origin = manifest.origin
    texts = [manifest.created, manifest.nearword, origin.algorithm]
    tables = [origin.tokenizer, origin.settings, origin.corpus or {}, origin.training or {}]
    sizes = [file.size for file in manifest.files()]
    expected: dict[type, list[Any]] = {str: texts, dict: tables, int: sizes}
    for kind, values in expected.items():
        if not all(isinstance(value, kind) for value in values):
            raise ValueError("a field has the wrong type")
    # The version travels in an HTTP header.
    if not re.fullmatch(r"[\w-]{1,64}", manifest.version, re.ASCII):
        raise ValueError(f"{manifest.version!r} is not a version")
    for file in manifest.files():
        if not STORED_NAME.fullmatch(file.name):
            raise ValueError(f"{file.name!r} is not a file of the model's own directory")
    vectors = manifest.vectors_checksum
    for name, part in manifest.parts.items():
        if part.belongs_to != vectors:
            raise ValueError(f"the part {name!r} belongs to other vectors")
    return manifest
