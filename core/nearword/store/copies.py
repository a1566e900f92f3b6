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
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from nearword.runtime.temporary import PrivateFolder
from nearword.store.manifest import Manifest, StoredFile
from nearword.store.snapshot import Snapshot, copy_checked

COPYING_LOCK = "copying.lock"

log = logging.getLogger("nearword")


class PrivateCopies:
    """Opens models from copies under `folder`, which other processes may share.

    Without a folder, or without room in it, a model is read into this process's memory.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._own: PrivateFolder | None = None
        self._users: dict[Path, weakref.ref[Snapshot]] = {}

    @classmethod
    def in_new_folder(cls) -> "PrivateCopies":
        """Copies in a temporary folder, which goes at `close`, with this object, or at exit."""
        copies = cls(None)
        with suppress(OSError):
            copies._make_folder()
        return copies

    def close(self) -> None:
        if self._own:
            self._own.close()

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

    def _make_folder(self) -> None:
        self._own = PrivateFolder()
        self.folder = self._own.path

    def _snapshot(self, manifest: Manifest, directory: Path) -> Snapshot:
        cause = "there is no temporary folder to write to"
        if self.folder:
            try:
                if not self.folder.exists():  # Something has cleaned the temporary folder.
                    self._make_folder()
                return self._copied(manifest, directory, self.folder)
            except OSError as error:
                cause = f"{self.folder.parents[1]}: {error.strerror}"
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
