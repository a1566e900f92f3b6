"""Changes to a model directory, which appear whole or not at all.

Take the lock, stage and sync new files, move them in under new names, then replace the manifest.
That replacement is the commit: up to it, readers and a crash see the old model.
"""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from nearword.runtime.errors import DamagedModel, InvalidFile, UnknownModel, WriteRefused
from nearword.runtime.temporary import DISK_FULL, no_room, remove_abandoned
from nearword.store.draft import Draft
from nearword.store.lock import LOCK, WORK, writer_lock
from nearword.store.manifest import (
    MANIFEST,
    STORED_NAME,
    Manifest,
    NewerFormat,
    StoredFile,
    read_manifest,
)
from nearword.store.privacy import shareable
from nearword.store.snapshot import file_fault

IGNORED_ENTRIES = ("lost+found", ".DS_Store", ".gitkeep")
# A failed write names no file, and numpy's has no error number either.
WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
NUMPY_SHORT_WRITE = re.compile(r"requested and \d+ written|Not enough free space")


@contextmanager
def new_model(directory: Path, purpose: str, *, overwrite: bool) -> Iterator[Draft]:
    """Replace or create a model: yield an empty draft, committed if the block ends well.

    New vectors are written through `nearword.parts.publishing`, which looks after the other parts.
    """
    with explaining_failure(directory):
        check_target(directory, overwrite)
        created = [folder for folder in (directory, *directory.parents) if not folder.exists()]
        directory.mkdir(parents=True, exist_ok=True)
        with ExitStack() as once_released, writer_lock(directory, purpose):
            try:
                check_target(directory, overwrite)
                with _drafting(directory) as draft:
                    draft.previous = _as_previous(current_manifest(directory))
                    yield draft
                    _publish(draft, draft.manifest())
                for folder in created:
                    _sync_folder(folder.parent)
                shutil.rmtree(checkpoints(directory), ignore_errors=True)
            except BaseException:
                _remove_unused_folder(directory, created, once_released)
                raise


@contextmanager
def amended_model(directory: Path, purpose: str, *, undoable: bool = True) -> Iterator[Draft]:
    """Change a model's parts: yield a draft that starts as the present version.

    Unless `undoable`, a rollback skips this change.
    """
    with _locked_draft(directory, purpose) as (draft, current):
        draft.origin, draft.parts = current.origin, dict(current.parts)
        draft.previous = _as_previous(current) if undoable else current.previous
        yield draft
        _publish(draft, draft.manifest())


@contextmanager
def restored_model(directory: Path) -> Iterator[Manifest]:
    """Roll back: yield the previous version, which becomes current if the block ends well."""
    with _locked_draft(directory, "rollback") as (draft, current):
        if current.previous is None:
            raise WriteRefused(
                f"{directory} has no previous version. One is kept when it is next overwritten."
            )
        restored = replace(current.previous, previous=_as_previous(current))
        yield restored
        _publish(draft, restored)


def checkpoints(directory: Path) -> Path:
    """The folder for a run's checkpoints: the one part of `.work/` that outlives a stopped run."""
    return directory / WORK / "resume"


def current_manifest(directory: Path) -> Manifest | None:
    """The directory's manifest, or None if it has no model or the manifest is damaged."""
    try:
        return read_manifest(directory)
    except NewerFormat:
        raise
    except (UnknownModel, DamagedModel):
        return None


def check_target(directory: Path, overwrite: bool) -> None:
    """Refuse a directory that holds anything but a model, or a model without `overwrite`."""
    if not directory.exists():
        return
    if not directory.is_dir():
        raise WriteRefused(f"{directory} is a file. Give `out` a new folder.", "out")
    names = {path.name for path in directory.iterdir()} - {LOCK, WORK, *IGNORED_ENTRIES}
    stored = set(filter(STORED_NAME.fullmatch, names))
    has_vectors = any(name.startswith("vectors.") for name in stored)
    if MANIFEST in names and (current_manifest(directory) or has_vectors):
        if not overwrite:
            raise WriteRefused(
                f"{directory} already holds a model. Add `overwrite=True` to replace it, "
                "or choose another folder.",
                "out",
            )
    # Stored files with no manifest are a killed writer's leftovers only beside its `.work/`.
    elif names - (stored if (directory / WORK).is_dir() else set()):
        raise WriteRefused(
            f"{directory} exists and is not a model, so nothing in it will be replaced, even with "
            "`overwrite=True`. Choose a new or empty folder.",
            "out",
        )


@contextmanager
def explaining_failure(directory: Path) -> Iterator[None]:
    """Turn an `OSError` during the making of a model into an error that names its real cause."""
    try:
        yield
    except OSError as error:
        raise _explained(error, directory) from error


@contextmanager
def _locked_draft(directory: Path, purpose: str) -> Iterator[tuple[Draft, Manifest]]:
    read_manifest(directory)  # Leave no lock in a folder that is not a model.
    with explaining_failure(directory), writer_lock(directory, purpose):
        current = read_manifest(directory)
        with _drafting(directory) as draft:
            yield draft, current


def _as_previous(manifest: Manifest | None) -> Manifest | None:
    return manifest and replace(manifest, previous=None)


@contextmanager
def _drafting(directory: Path) -> Iterator[Draft]:
    draft = Draft(directory, directory / WORK / "stage", directory / WORK / "scratch")
    _sweep(draft)
    remove_abandoned()
    try:
        draft.stage.mkdir(parents=True)
        draft.scratch.mkdir()
        yield draft
    finally:
        _sweep(draft)


def _publish(draft: Draft, manifest: Manifest) -> None:
    """Move the staged files in, and commit by replacing the manifest."""
    manifest = shareable(manifest, draft)
    with (draft.stage / MANIFEST).open("wb") as file:
        file.write(manifest.to_bytes())
        file.flush()
        os.fsync(file.fileno())
    read_manifest(draft.stage)  # Never replace a model with one that readers would refuse.
    for stored in manifest.kept_files():
        # A sound twin stays: a reader may have it mapped, and Windows would refuse to replace it.
        if (draft.stage / stored.name).exists() and not _is_sound(draft.directory, stored):
            (draft.stage / stored.name).replace(draft.directory / stored.name)
    _sync_folder(draft.directory)
    (draft.stage / MANIFEST).replace(draft.directory / MANIFEST)
    _sync_folder(draft.directory)


def _is_sound(directory: Path, file: StoredFile) -> bool:
    with suppress(DamagedModel):
        return file_fault(directory, file) is None
    return False


def _sweep(draft: Draft) -> None:
    """Remove unfinished work, and stored files that the manifest on disk does not name."""
    for folder in (draft.stage, draft.scratch):
        shutil.rmtree(folder, ignore_errors=True)
    manifest = current_manifest(draft.directory)
    if manifest is None and (draft.directory / MANIFEST).exists():
        return  # The files under a damaged manifest may be someone's only copy.
    kept = {file.name for file in manifest.kept_files()} if manifest else set()
    for path in draft.directory.iterdir():
        if STORED_NAME.fullmatch(path.name) and path.name not in kept:
            with suppress(OSError):
                path.unlink()


def _remove_unused_folder(directory: Path, created: list[Path], once_released: ExitStack) -> None:
    """After a failed first write, remove the lock and the folders that were created for it."""
    if (directory / MANIFEST).exists() or checkpoints(directory).exists():
        return
    shutil.rmtree(directory / WORK, ignore_errors=True)
    try:
        # While it is held, or else another writer could take a lock that is about to vanish.
        (directory / LOCK).unlink(missing_ok=True)
    except OSError:  # Windows deletes no open file, which also makes it safe to wait.
        once_released.callback(_remove_lock_and_folders, directory, created)
    else:
        _remove_folders(created)


def _remove_lock_and_folders(directory: Path, created: list[Path]) -> None:
    with suppress(OSError):
        (directory / LOCK).unlink(missing_ok=True)
    _remove_folders(created)


def _remove_folders(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


def _sync_folder(directory: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _is_from_temporary_folder(error: OSError, directory: Path) -> bool:
    """Whether the full disk is the temporary folder's. A failed write names no file."""
    temporary = Path(tempfile.gettempdir())
    own = next(folder for folder in (directory, *directory.absolute().parents) if folder.exists())
    if not temporary.exists() or temporary.stat().st_dev == own.stat().st_dev:
        return False
    if isinstance(error.filename, str | os.PathLike):
        return Path(error.filename).is_relative_to(temporary)
    return shutil.disk_usage(temporary).free < shutil.disk_usage(own).free


def _explained(error: OSError, directory: Path) -> Exception:
    cause, intact = error.strerror or str(error), f"Any model in {directory} is whole."
    if error.errno == errno.ENOMEM:  # As from mmap or fork.
        return MemoryError(cause)
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return WriteRefused(
            f"Too many files are open. {intact} Raise the limit with `ulimit -n`, and run again."
        )
    if error.errno in DISK_FULL and _is_from_temporary_folder(error, directory):
        return no_room(error)
    if isinstance(error.filename, str | bytes | os.PathLike):
        path = Path(os.fsdecode(error.filename)).absolute()
        # A parent of the directory counts, since it may have to be made.
        if not (path.is_relative_to(directory.absolute()) or path in directory.absolute().parents):
            return InvalidFile(f"Could not use {path}: {cause}. {intact} Check that path.")
    elif error.errno not in WRITE_ERRNOS and not NUMPY_SHORT_WRITE.search(cause):
        return WriteRefused(f"The system reported an error: {cause}. {intact} Run again.")
    return WriteRefused(
        f"Could not write to {directory}: {cause}. Any model there is whole. "
        "Check the folder's free space and permissions, and run again."
    )
