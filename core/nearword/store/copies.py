"""Private copies of models' files, which a server maps in place of the originals.

Whoever rewrites a mapped file in place, as `cp` does, changes the answers, or kills the reader with
SIGBUS. Nobody rewrites a copy. Each snapshot has a folder of hard links, so processes and versions
share one copy of a file, in memory too, and it goes with its last link.
"""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nearword.store.manifest import Manifest, StoredFile
from nearword.store.snapshot import Snapshot, copy_checked

PREFIX = "nearword-copies-"
OWNER_LOCK, COPYING_LOCK = "owner.lock", "copying.lock"

log = logging.getLogger("nearword")


class PrivateCopies:
    """Opens models from copies under `folder`, which other processes may share.

    Without a folder, or without room in it, a model is read into this process's memory.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.close: Callable[[], object] = lambda: None
        self._users: dict[Path, weakref.ref[Snapshot]] = {}

    @classmethod
    def in_new_folder(cls) -> "PrivateCopies":
        """Copies in a temporary folder, which goes at `close`, with this object, or at exit.

        It first removes the folders of processes that were killed.
        """
        try:
            _remove_abandoned(Path(tempfile.gettempdir()))
            folder = Path(tempfile.mkdtemp(prefix=PREFIX))
            lock = FileLock(folder / OWNER_LOCK, thread_local=False)
            lock.acquire()
        except OSError:
            return cls(None)
        copies = cls(folder)
        copies.close = weakref.finalize(copies, _remove, folder, lock, os.getpid())
        return copies

    def open(self, directory: Path) -> Snapshot:
        """The directory's current version, which no later change to the directory can disturb."""
        return Snapshot.open(directory, self._snapshot)

    def remove_unused(self) -> None:
        """Remove the links of this process's snapshots that are no longer in use."""
        for links, user in list(self._users.items()):
            if user() is None:
                shutil.rmtree(links, ignore_errors=True)
                # Windows keeps a link while another snapshot maps its file. A later call takes it.
                if not links.exists():
                    del self._users[links]

    def remove_those_of(self, pid: int) -> None:
        """Remove the links of a process that has ended."""
        for links in self.folder.glob(f"{pid}-*") if self.folder else ():
            shutil.rmtree(links, ignore_errors=True)

    def _snapshot(self, manifest: Manifest, directory: Path) -> Snapshot:
        cause = "there is no temporary folder to write to"
        if self.folder:
            try:
                return self._copied(manifest, directory, self.folder)
            except OSError as error:
                cause = f"{self.folder.parent}: {error.strerror}"
        log.error(
            "Cannot copy %s (%s), so each worker reads it into its own memory. Set TMPDIR to a "
            "folder with room, or NEARWORD_COPY_MODELS=false if its files are never rewritten.",
            directory,
            cause,
        )
        return Snapshot(manifest, [directory], mapped=False)

    def _copied(self, manifest: Manifest, directory: Path, folder: Path) -> Snapshot:
        links = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=folder))
        try:
            with FileLock(folder / COPYING_LOCK):
                for file in set(manifest.files()):
                    if not _link_to_twin(file, links):
                        copy_checked(directory, file, links)
            snapshot = Snapshot(manifest, [links, directory])
        except BaseException:
            shutil.rmtree(links, ignore_errors=True)
            raise
        self._users[links] = weakref.ref(snapshot)
        return snapshot


def _link_to_twin(file: StoredFile, links: Path) -> bool:
    """Link to another snapshot's copy of the file, if there is one. Its name shows its content."""
    for other in links.parent.iterdir():
        with suppress(OSError):
            (links / file.name).hardlink_to(other / file.name)
            return True
    return False


def _remove_abandoned(parent: Path) -> None:
    # Only folders that hold a copy, since an empty one may be about to be locked.
    for folder in {links.parent for links in parent.glob(f"{PREFIX}*/[0-9]*")}:
        with suppress(OSError, Timeout):
            if not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid():
                lock = FileLock(folder / OWNER_LOCK)
                lock.acquire(blocking=False)
                _remove(folder, lock, os.getpid())


def _remove(folder: Path, lock: FileLock, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # Not in a fork of the owner.
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)
