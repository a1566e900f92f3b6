"""A place for models that were made without an `out` folder."""

import os
import tempfile
from pathlib import Path

from nearword.runtime.temporary import PrivateFolder

# By process. Its models share one folder, since each folder's lock keeps a file open.
_folders: dict[int, PrivateFolder] = {}


def temporary_model_directory() -> Path:
    """A path for a new model, in a private folder that is removed when this process exits.

    It outlives the `Model`, whose pickles and later parts refer to it by path.
    """
    folder = _folders.get(os.getpid())
    if folder is None or not folder.path.exists():
        folder = _folders[os.getpid()] = PrivateFolder()
    return Path(tempfile.mkdtemp(dir=folder.path), "unsaved")
