"""Finding damage in a model directory, repairing it, and returning to the previous version."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from nearword.model import Model, load
from nearword.parts.kinds import KINDS, PartKind, Policy, kind_of
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import DamagedModel, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Directory,
)
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.store.draft import Draft
from nearword.store.manifest import MANIFEST, Manifest, read_manifest
from nearword.store.privacy import DELETED
from nearword.store.snapshot import Snapshot, file_fault
from nearword.store.text_columns import TEXT
from nearword.store.writer import amended_model, restored_model
from nearword.vectors.index.build import build_index


@dataclass(frozen=True)
class Fault:
    """One piece of damage in a model directory.

    `in_previous` is true where only the version that is kept for a rollback suffers.
    """

    cause: str
    in_previous: bool
    repairable: bool


@dataclass(frozen=True)
class Verification(Tabular):
    """The result of `verify`.

    `faults` are those that remain. `files` counts the manifest and the previous version's.
    """

    ok: bool
    version: str
    previous_version: str | None
    files: int
    faults: list[Fault]
    repaired: list[Fault]


@operation
def verify(
    directory: Directory,
    *,
    repair: Annotated[
        bool, "Rebuild a damaged index, and drop a previous version that is damaged beyond that."
    ] = False,
    progress: Progress = in_notebook,
) -> Verification:
    """Check every byte of a model, and of the previous version that it keeps.

    An unreadable manifest raises `DamagedModel`. A repair changes nothing unless it can mend every
    fault.
    """
    found = _inspect(Path(directory))
    if not repair or found.ok or not all(fault.repairable for fault in found.faults):
        return found
    with amended_model(Path(directory), "verify --repair", undoable=False) as draft:
        _repair(draft, progress)
    return replace(_inspect(Path(directory)), repaired=found.faults)


@operation
def rollback(directory: Directory) -> Model:
    """Return to a model's previous version. A second rollback undoes the first.

    Kept text is the exception: it is deleted as soon as the present version does not admit to it.
    """
    with restored_model(Path(directory)) as restored:
        if faults := _FaultFinder(Path(directory)).faults(restored):
            remedy = "Run `nearword verify --repair`" if faults[0].repairable else "Train it again"
            raise DamagedModel(
                f"The previous version in {directory} is damaged ({faults[0].cause}), "
                f"so nothing was changed. {remedy}."
            )
    model = load(directory)
    _warn_of_deleted_text(model.snapshot.manifest)
    return model


def _warn_of_deleted_text(manifest: Manifest) -> None:
    for version, which in ((manifest, "This version"), (manifest.previous, "The version undone")):
        if deleted := version and version.parts["vectors"].meta.get(DELETED):
            lost = "its kept text" if deleted == TEXT else f"the columns {abridged(deleted)}"
            logging.getLogger("nearword").warning(
                f"{which} no longer has {lost}, and no rollback restores that: a folder holds only "
                "the text and columns that its model admits to. Train again to have them."
            )


def open_checked(snapshot: Snapshot, name: str | None = None) -> Model:
    """Open a model after checking every checksum and part, as a server does before it answers."""
    snapshot.check_checksums()
    model = Model(snapshot, name)
    check_contents(model)
    return model


def check_contents(model: LoadedModel, kinds: Iterable[PartKind] = KINDS) -> None:
    """Raise `DamagedModel` if a part of one of these kinds does not open or makes no sense."""
    for kind in kinds:
        kind.verify(model)


class _FaultFinder:
    """Finds the faults of a directory's versions, reading a file once though they share it."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._causes: dict[object, str | None] = {}

    def faults(self, manifest: Manifest) -> list[Fault]:
        """The faults of one version, those beyond repair first."""
        rebuilt = [kind for kind in KINDS if kind.policy is Policy.REBUILT]
        others = [kind for kind in KINDS if kind not in rebuilt]
        parts = {n: part for n, part in manifest.parts.items() if kind_of(n) not in rebuilt}
        primary = replace(manifest, parts=parts)
        fatal = self._altered(primary) or self._invalid(primary, others)
        repairable = [cause for cause in self._altered(manifest) if cause not in fatal]
        if not fatal and not repairable:
            repairable = self._invalid(manifest, rebuilt)
        return [Fault(cause, False, cause in repairable) for cause in fatal + repairable]

    def _altered(self, manifest: Manifest) -> list[str]:
        for file in manifest.files():
            if file not in self._causes:
                self._causes[file] = file_fault(self._directory, file)
        return list(filter(None, (self._causes[file] for file in manifest.files())))

    def _invalid(self, manifest: Manifest, kinds: list[PartKind]) -> list[str]:
        try:
            check_contents(LoadedModel(Snapshot(manifest, [self._directory])), kinds)
        except DamagedModel as error:
            return [error.details.get("cause", error.message)]
        return []


def _inspect(directory: Path) -> Verification:
    while True:
        manifest, finder = read_manifest(directory), _FaultFinder(directory)
        faults = finder.faults(manifest)
        if manifest.previous:
            known = {fault.cause for fault in faults}
            older = [f for f in finder.faults(manifest.previous) if f.cause not in known]
            faults += [Fault(fault.cause, in_previous=True, repairable=True) for fault in older]
        # The checksum covers what the manifest says. This covers its spacing and spelling too.
        if (directory / MANIFEST).read_bytes() != manifest.to_bytes():
            faults.append(Fault(f"{MANIFEST} is not byte for byte as it was written", False, True))
        # Files that a writer retired meanwhile are no damage.
        if read_manifest(directory) == manifest:
            previous = manifest.previous.version if manifest.previous else None
            files = len(manifest.kept_files()) + 1
            return Verification(not faults, manifest.version, previous, files, faults, [])


def _repair(draft: Draft, progress: Progress) -> None:
    """Rebuild each version's damaged index, and drop a previous version that is beyond that."""
    finder, present, previous = _FaultFinder(draft.directory), draft.manifest(), draft.previous
    older = finder.faults(previous) if previous else []
    if finder.faults(present):
        _rebuild_index(draft, present, progress)
    if previous is None or not older:
        return
    if not older[0].repairable:
        draft.previous = None
    elif previous.vectors_checksum == present.vectors_checksum:
        draft.previous = replace(previous, parts=previous.parts | {"index": draft.parts["index"]})
    else:
        other = Draft(draft.directory, draft.stage, draft.scratch)
        _rebuild_index(other, previous, progress)
        draft.previous = replace(previous, parts=other.parts)


def _rebuild_index(draft: Draft, manifest: Manifest, progress: Progress) -> None:
    draft.origin, draft.parts = manifest.origin, dict(manifest.parts)
    meta = manifest.parts["index"].meta if "index" in manifest.parts else {}
    build_index(draft, meta.get("requested", "auto"), progress)
