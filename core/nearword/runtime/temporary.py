"""Private folders in the system's temporary folder, which even a killed process does not leave."""

import errno
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nearword.runtime.errors import WriteRefused

if TYPE_CHECKING:
    from filelock import BaseFileLock

PREFIX = "nearword-"
LOCK, CONTENTS = "owner.lock", "contents"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class PrivateFolder:
    """An empty folder, `path`, that only this user can read. A `with` block gives the path.

    It goes at `close`, with this object, or at exit. Its owner holds a lock, which dies with the
    process, and by which `remove_abandoned` tells the folders of those that were killed.
    """

    def __init__(self) -> None:
        from filelock import FileLock

        remove_abandoned()
        root = Path(tempfile.mkdtemp(prefix=PREFIX))
        lock = FileLock(root / LOCK, thread_local=False)
        self.close = weakref.finalize(self, _remove, root, lock, os.getpid())
        lock.acquire()
        self.path = root / CONTENTS
        self.path.mkdir()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


_process_folders: dict[int, list[PrivateFolder]] = {}


def process_folder() -> Path:
    """A private folder that lasts until exit, for things too many to each keep a lock open."""
    # None is ever dropped, which would remove it under a thread that made it at the same time.
    for folder in (own := _process_folders.setdefault(os.getpid(), [])):
        if folder.path.exists():
            return folder.path
    own.append(PrivateFolder())
    return own[-1].path


def remove_abandoned() -> None:
    """Remove this user's private folders whose processes have ended."""
    from filelock import FileLock, Timeout

    with suppress(OSError):
        # One without contents may be about to be locked.
        for lock_file in list(Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}")):
            root = lock_file.parent
            with suppress(OSError, Timeout):
                is_own = not hasattr(os, "getuid") or root.lstat().st_uid == os.getuid()
                if is_own and (root / CONTENTS).is_dir():
                    lock = FileLock(lock_file)
                    lock.acquire(blocking=False)
                    _remove(root, lock, os.getpid())


@contextmanager
def explaining_no_room(folder: Path | None = None) -> Iterator[None]:
    """Around the writing of a temporary file: a full disk is then no fault of the user's file.

    A child process names its parent's private `folder`, since Python passes over one that is full.
    """
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            raise no_room(error, folder) from error
        raise


def no_room(error: OSError, folder: Path | None = None) -> WriteRefused:
    """The error for a temporary file that did not fit."""
    temporary = folder.parents[1] if folder else tempfile.gettempdir()
    return WriteRefused(
        f"Could not write to the temporary folder {temporary}: {error.strerror}. "
        "Make room there, or set TMPDIR to a folder that has some, and run again."
    )


def _remove(root: Path, lock: "BaseFileLock", owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # Not in a fork of the owner.
        # The contents go first, so that a kill in between leaves none without a lock file.
        shutil.rmtree(root / CONTENTS, ignore_errors=True)
        lock.release()
        shutil.rmtree(root, ignore_errors=True)
