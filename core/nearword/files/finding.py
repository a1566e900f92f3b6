"""Resolving paths (files, folders, globs, archives, `-`, URLs) to readable sources."""

import glob
import io
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from nearword.files.archives import archive_members, is_archive
from nearword.files.columns import Table
from nearword.files.source import Source, naming
from nearword.runtime.errors import InvalidFile, MissingExtra, NearwordError, TooLarge, abridged
from nearword.runtime.temporary import explaining_no_room

StrPath = str | os.PathLike[str]
OnDamage = Callable[[Source, NearwordError], None]
# s3fs would otherwise fetch 50 MB for each look at a file's first bytes.
READ_AHEAD = 1 << 22
TABLE_IN_MEMORY = "The table"
JUNK_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "_success", "icon\r"}


class InMemory(str):
    """The address of a table in this process's memory, which goes wherever a path does.

    `text_column` holds its texts, which with `holds_tokens` are lists of tokens.
    """

    table: Table | None = None
    text_column: str | None = None
    holds_tokens: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return InMemory, (str(self),)  # A cluster's every task is sent the paths, but not the rows.


def find_sources(paths: Iterable[StrPath], *, on_damage: OnDamage | None = None) -> list[Source]:
    """Every file that the paths name, with zip and tar archives opened.

    They are in the order given, and what a folder, glob or archive holds is sorted by name. With
    `on_damage`, an archive that a folder or glob led to and that cannot be opened is passed to it.
    """
    sources = []
    for path in (os.fspath(given) for given in paths):
        found = [member for source in expand_path(path) for member in _unpack(source, on_damage)]
        if not found:
            raise InvalidFile(f"{path} holds no files to read. Check the path.")
        sources += found
    return sources


def find_source(path: StrPath, *, member: str | None = None) -> Source:
    """The one file at `path`, or the one in that archive or folder whose name is `member`."""
    sources = find_sources([path])
    chosen = [s for s in sources if member is None or f"/{s.name}".endswith(f"/{member}")]
    exact = [source for source in chosen if source.name == f"{Path(path)}/{member}"]
    if len(exact or chosen) == 1:
        return (exact or chosen)[0]
    names = abridged([source.name.removeprefix(f"{Path(path)}/") for source in chosen or sources])
    if not chosen:
        raise InvalidFile(f"{path} has no member {member!r}. It holds {names}.", "member")
    remedy = "Choose one with `member`" if chosen[0].archived else "Name one"
    raise InvalidFile(f"{path} holds several files: {names}. {remedy}.", "member")


def expand_path(path: str) -> list[Source]:
    """The files that one path names, with archives left unopened."""
    if isinstance(path, InMemory):
        return [Source(TABLE_IN_MEMORY, io.BytesIO, table=path.table)]
    if path == "-":
        return [_spooled("standard input", lambda: nullcontext(sys.stdin.buffer))]
    if "://" in path:
        return _remote(path)
    local = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for "~$lock.txt")
    with naming(path):
        if not path:
            raise FileNotFoundError
        if local.is_dir():
            return [_local(file, listed=True) for file in _walk(local)]
        if local.exists() or not glob.has_magic(path):
            return [_local(local, listed=False)]
        matches = map(Path, glob.glob(str(local), recursive=True))  # noqa: PTH207
        files = {file for match in matches if not _is_junk(match.name) for file in _walk(match)}
    if not files:
        raise InvalidFile(f"No file matches {path}. Check the pattern.")
    return [_local(file, listed=True) for file in sorted(files)]


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if not path.is_dir():
        if path.is_file() or not path.exists():  # A broken link is reported; a socket is no file.
            yield path
    elif (real := path.resolve()) not in above:
        with naming(str(path)):
            names = sorted(child.name for child in path.iterdir())
        for name in names:
            if not _is_junk(name):
                yield from _walk(path / name, (*above, real))


def _is_junk(relative: str) -> bool:
    """Whether a path is hidden, a backup, or a file that an operating system leaves behind."""
    return any(
        part.startswith((".", "~$")) or part.endswith("~") or part.lower() in JUNK_NAMES
        for part in PurePosixPath(relative).parts
    )


def _local(path: Path, *, listed: bool) -> Source:
    with naming(str(path)):
        size = path.stat().st_size
    opener = partial(_open_file, path)
    if not path.is_file():
        return _spooled(str(path), opener)
    return Source(path.as_posix().encode(errors="replace").decode(), opener, size, listed)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _spooled(name: str, opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> Source:
    """Copy a stream that can be read only once to a file that vanishes with the process."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115

    def reopen() -> IO[bytes]:
        os.lseek(spool.fileno(), 0, os.SEEK_SET)
        return os.fdopen(os.dup(spool.fileno()), "rb")

    weakref.finalize(reopen, spool.close)
    with naming(name), explaining_no_room(), opener() as stream:
        shutil.copyfileobj(stream, spool)
        spool.flush()
    return Source(name, reopen, spool.tell())


def _remote(url: str) -> list[Source]:
    """The files at a URL, through fsspec. A web download is spooled to a temporary file."""
    import fsspec

    web = url.startswith(("http://", "https://"))
    name = url.partition("?")[0] if web else url  # A query may hold a signature.
    try:
        store, path = fsspec.url_to_fs(url)
        if web:
            return [_spooled(name, partial(store.open, path, block_size=0))]
        listed = glob.has_magic(path) or store.isdir(path)
        if glob.has_magic(path):
            found = store.glob(path, detail=True)
        else:
            found = store.find(path, detail=True) if listed else {path: store.info(path)}
    except NearwordError:
        raise
    except ImportError as error:
        raise MissingExtra(f"Reading {name} needs another package. {error}") from error
    except FileNotFoundError as error:
        raise InvalidFile(f"{name} does not exist. Check the address.") from error
    except Exception as error:  # Each store has exceptions of its own.
        raise InvalidFile(f"{name} cannot be read ({error}). Check the address.") from error
    root = path.partition("*")[0].rpartition("/")[0] if glob.has_magic(path) else path
    reader = partial(store.open, block_size=READ_AHEAD)
    return [
        Source(store.unstrip_protocol(file), partial(reader, file), found[file]["size"], listed)
        for file in sorted(found, key=PurePosixPath)
        if found[file]["type"] == "file" and not _is_junk(file.removeprefix(root))
    ]


def _unpack(source: Source, on_damage: OnDamage | None) -> list[Source]:
    """An archive's members, or any other source by itself."""
    if not is_archive(source):
        return [source]
    source.check_not_pointer()
    try:
        members = archive_members(source)
    except (InvalidFile, TooLarge) as error:
        if on_damage is None or not source.listed:
            raise
        on_damage(source, error)
        return []
    return [members[path] for path in sorted(members, key=PurePosixPath) if not _is_junk(path)]
