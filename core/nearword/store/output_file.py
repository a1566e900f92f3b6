"""A result written to a file of the user's choosing, whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from nearword.runtime.errors import WriteRefused
from nearword.store.manifest import MANIFEST, STORED_NAME


def check_new_file(path: Path, *, overwrite: bool) -> None:
    """Refuse a path that a result cannot be written to. Call it before long work."""
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise WriteRefused(f"The folder {path.parent} does not exist. Make it first.", "out")
    stored = path.name == MANIFEST or STORED_NAME.fullmatch(path.name)
    if stored and (path.parent / MANIFEST).exists():
        raise WriteRefused(f"{path} is part of a model. Choose another name.", "out")
    # Unlike Path's, these calls do not raise on a name that is too long or unreadable.
    if os.path.exists(path):  # noqa: PTH110
        if not path.is_file():
            raise WriteRefused(f"{path} exists and is not a file. Give a file's name.", "out")
        if not overwrite:
            raise WriteRefused(
                f"{path} exists. Add `overwrite=True`, or choose another name.", "out"
            )


def write_new_file(path: Path, content: bytes, *, overwrite: bool) -> None:
    """Write a file atomically, through a temporary one beside it."""
    check_new_file(path, overwrite=overwrite)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        raise WriteRefused(
            f"Could not write {path}: {error.strerror}. Check its permissions and the free space.",
            "out",
        ) from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
