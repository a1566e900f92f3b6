"""The lock that allows one writer. It is the operating system's, so it dies with its process."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from nearword.runtime.errors import WriteRefused

LOCK = ".lock"
WORK = ".work"


@contextmanager
def writer_lock(directory: Path, purpose: str) -> Iterator[None]:
    """Hold the directory's lock, or refuse at once and say which process holds it."""
    holder = directory / WORK / "holder"
    lock = FileLock(directory / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text(encoding="utf-8") or who
        raise WriteRefused(
            f"{directory} is being written by {who}. Wait for it to end, or stop it."
        ) from None
    try:
        _remove_links(directory / WORK)
        # On a full disk this note may fail, and the writer must still get to clear up.
        with suppress(OSError):
            holder.parent.mkdir(exist_ok=True)
            holder.write_text(
                f"process {os.getpid()} on {socket.gethostname()} "
                f"({purpose}, since {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC)",
                encoding="utf-8",
            )
        yield
    finally:
        with suppress(OSError):
            holder.unlink(missing_ok=True)
            holder.parent.rmdir()
        lock.release()


def _remove_links(work: Path) -> None:
    """Delete symbolic links under the work folder.

    In a model from elsewhere, a link would lead this writer to files outside the directory.
    """
    for path in [work] if work.is_symlink() else list(work.rglob("*")):
        if path.is_symlink():
            path.unlink()
