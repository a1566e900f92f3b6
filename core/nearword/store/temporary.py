"""A place for models that were made without an `out` folder."""

import tempfile
from pathlib import Path

from nearword.runtime.temporary import process_folder


def temporary_model_directory() -> Path:
    """A path for a new model, in a private folder that is removed when this process exits.

    It outlives the `Model`, whose pickles and later parts refer to it by path.
    """
    return Path(tempfile.mkdtemp(dir=process_folder()), "unsaved")
