"""gensim's arguments that nearword treats differently, and paths that fail as gensim's do."""

import errno
import os
import warnings

from nearword.files import Source, find_source
from nearword.files.finding import StrPath
from nearword.runtime.errors import InvalidFile, InvalidRequest


class Unsupported(InvalidRequest, NotImplementedError):
    """A feature of gensim that nearword does not have."""


def warn_without_effect(**given: bool) -> None:
    """Warn of each given argument. These only tune gensim's workings, and change no result."""
    for name in filter(given.get, given):
        warnings.warn(f"{name} has no effect in nearword. Leave it out.", stacklevel=3)


def find_file(path: StrPath) -> Source:
    """A local or remote file, perhaps compressed. A missing one is a `FileNotFoundError`."""
    try:
        return find_source(path)
    except InvalidFile as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path)) from None
        raise
