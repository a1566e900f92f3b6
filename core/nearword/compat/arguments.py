"""gensim's arguments that nearword treats differently, and paths that fail as gensim's do."""

import errno
import io
import os
import warnings
from functools import partial
from typing import IO, Any

from nearword.files import Source, find_source
from nearword.files.finding import StrPath
from nearword.runtime.errors import InvalidFile, InvalidRequest

PathOrFile = StrPath | IO[Any]


class Unsupported(InvalidRequest, NotImplementedError):
    """A feature of gensim that nearword does not have."""


def warn_without_effect(**given: bool) -> None:
    """Warn of each given argument. These only tune gensim's workings, and change no result."""
    for name in filter(given.get, given):
        warnings.warn(f"{name} has no effect in nearword. Leave it out.", stacklevel=3)


def find_file(path: PathOrFile) -> Source:
    """A local, remote or open file, perhaps compressed. A missing one is a `FileNotFoundError`."""
    if not isinstance(path, str | os.PathLike):
        # Held in memory, since a source is opened several times and a stream may not rewind.
        data = path.read()
        data = data.encode() if isinstance(data, str) else data
        return Source("The open file", partial(io.BytesIO, data))
    try:
        return find_source(path)
    except InvalidFile as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path)) from None
        raise
