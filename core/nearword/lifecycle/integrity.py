"""Finding damage in a model directory, repairing it, and returning to the previous version."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nearword.classifiers.classifier import classifiers_in
from nearword.index.build import build_index
from nearword.language.stored import StoredModel, language_models_in
from nearword.model import Model, load
from nearword.parts.classifiers import open_classifier
from nearword.parts.kept_text import StoredText
from nearword.parts.replicates import replicates_of
from nearword.queries.contexts import PART as CONTEXT
from nearword.queries.contexts import context_vectors
from nearword.queries.explain import PART as DIMENSIONS
from nearword.queries.explain import named_dimensions
from nearword.runtime.arrays import Array
from nearword.runtime.errors import DamagedModel
from nearword.runtime.progress import Progress, silent
from nearword.store.draft import Draft
from nearword.store.manifest import MANIFEST, Manifest, read_manifest
from nearword.store.snapshot import Snapshot, fault_of
from nearword.store.writer import amended_model, restored_model
from nearword.vectors.space import Space


@dataclass(frozen=True)
class Fault:
    """`in_previous` is true where only the version that is kept for a rollback suffers."""

    cause: str
    in_previous: bool
    repairable: bool


@dataclass(frozen=True)
class Verification:
    """`faults` are those that remain. `files` counts the manifest and the previous version's."""

    ok: bool
    version: str
    previous_version: str | None
    files: int
    faults: list[Fault]
    repaired: list[Fault]


def verify(
    directory: str | os.PathLike[str], *, repair: bool = False, progress: Progress = silent
) -> Verification:
    """Check every byte. A manifest that cannot be read raises `DamagedModel`.

    `repair` rebuilds a damaged index, and drops a previous version that is damaged beyond that.
    It changes nothing unless it can mend every fault.
    """
    found = _inspect(Path(directory))
    if not repair or found.ok or not all(fault.repairable for fault in found.faults):
        return found
    with amended_model(Path(directory), "verify --repair", undoable=False) as draft:
        _repair(draft, progress)
    return replace(_inspect(Path(directory)), repaired=found.faults)


def rollback(directory: str | os.PathLike[str]) -> Model:
    """Make the previous version the present one. A second rollback undoes the first."""
    with restored_model(Path(directory)) as restored:
        if faults := _Examination(Path(directory)).faults(restored):
            remedy = "Run `nearword verify --repair`" if faults[0].repairable else "Train it again"
            raise DamagedModel(
                f"The previous version in {directory} is damaged ({faults[0].cause}), "
                f"so nothing was changed. {remedy}."
            )
    return load(directory)


class _Examination:
    """Reads a file once, though two versions share it."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._causes: dict[object, str | None] = {}

    def faults(self, manifest: Manifest) -> list[Fault]:
        """Those beyond repair first."""
        lasting = {name: part for name, part in manifest.parts.items() if name != "index"}
        without_index = replace(manifest, parts=lasting)
        grave = self._altered(without_index) or self._unsound(without_index)
        mild = [cause for cause in self._altered(manifest) if cause not in grave]
        if not grave and not mild:
            mild = self._unsound(manifest, only_index=True)
        return [Fault(cause, False, cause in mild) for cause in grave + mild]

    def _altered(self, manifest: Manifest) -> list[str]:
        for file in manifest.files():
            if file not in self._causes:
                self._causes[file] = fault_of(self._directory, file)
        return list(filter(None, (self._causes[file] for file in manifest.files())))

    def _unsound(self, manifest: Manifest, only_index: bool = False) -> list[str]:
        check = check_index if only_index else check_contents
        try:
            check(Model(Snapshot(manifest, [self._directory])))
        except DamagedModel as error:
            return [error.details.get("cause", error.message)]
        return []


def _inspect(directory: Path) -> Verification:
    while True:
        manifest, examination = read_manifest(directory), _Examination(directory)
        faults = examination.faults(manifest)
        if manifest.previous:
            known = {fault.cause for fault in faults}
            older = [f for f in examination.faults(manifest.previous) if f.cause not in known]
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
    examination, present, previous = _Examination(draft.directory), draft.manifest(), draft.previous
    older = examination.faults(previous) if previous else []
    if examination.faults(present):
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


# MERGED: Checks too slow for every load. A server makes them before it answers from a model.
# MERGED:
# MERGED: Checksums find accidents. These find a model whose files are as their author wrote
# MERGED: them and yet
# MERGED: make no sense, which would otherwise surface as a failure at some later query.


def checked(snapshot: Snapshot, name: str | None = None) -> Model:
    snapshot.check_checksums()
    model = Model(snapshot, name)
    check_contents(model)
    check_index(model)
    return model


def check_contents(model: Model) -> None:
    """Everything but the index."""
    snapshot = model.snapshot
    offsets, order = snapshot.array("vectors", "offsets"), snapshot.array("vectors", "order")
    rising = offsets.dtype.kind == "i" and offsets[0] == 0 and (np.diff(offsets) > 0).all()
    if not (rising and _are_rows(order, len(model))):
        raise snapshot.damaged("its vocabulary files do not agree")
    if not all(map(_is_finite, [model.space, *replicates_of(model)])):
        raise snapshot.damaged("its vectors are not all finite")
    if snapshot.has("text"):
        StoredText(model)
    for name in classifiers_in(snapshot.manifest):
        open_classifier(model, name)
    for name in language_models_in(snapshot.manifest):
        StoredModel.open(snapshot, name)
    check_optional_parts(model)


def check_index(model: Model) -> None:
    snapshot = model.snapshot
    meta = snapshot.meta("index") if snapshot.has("index") else {}
    if not (isinstance(meta.get("kind"), str) and isinstance(meta.get("recall"), int | float)):
        raise snapshot.damaged("its index is not described")
    if snapshot.has("index", "rows"):
        rows, scores = snapshot.array("index", "rows"), snapshot.array("index", "scores")
        if rows.ndim != 2 or rows.shape != scores.shape or not _are_rows(rows, len(model)):
            raise snapshot.damaged("its index does not match its vectors")
    if model.index.faiss_index is not None:
        try:
            model.index.search(model.space.unit([0]), 1)
        except (RuntimeError, TypeError, OverflowError) as error:
            raise snapshot.damaged("its index cannot be searched") from error


def _are_rows(array: Array, words: int) -> bool:
    return array.dtype.kind == "i" and 0 <= array.min(initial=0) <= array.max(initial=0) < words


def _is_finite(space: Space) -> bool:
    # Any NaN or infinity shows in the extremes, which are found without a copy.
    extremes = [end(initial=0) for a in (space.vectors, space.norms) for end in (a.min, a.max)]
    return bool(np.isfinite(extremes).all())


# MERGED: Checks of the parts that some algorithms add, too slow for every load.


def check_optional_parts(model: Model) -> None:
    snapshot, space = model.snapshot, model.space
    space.phrases  # noqa: B018
    if snapshot.has(DIMENSIONS):
        named_dimensions(model)
    matrices = [context_vectors(model)] if snapshot.has(CONTEXT) else []
    matrices += [space.subwords.values] if space.subwords else []
    if not np.isfinite([[m.min(initial=0), m.max(initial=0)] for m in matrices]).all():
        raise snapshot.damaged("its n-grams' or contexts' vectors are not all finite")
