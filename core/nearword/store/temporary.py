"""A place for models that were made without an `out` folder."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def temporary_model_directory() -> Path:
    """A path for a new model, in a private folder that is removed when this process exits.

    It outlives the `Model`, whose pickles and later parts refer to it by path.
    """
    parent = Path(tempfile.mkdtemp(prefix="nearword-"))
    atexit.register(_remove, parent, os.getpid())
    return parent / "unsaved"


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child inherits the handler.
        shutil.rmtree(folder, ignore_errors=True)
