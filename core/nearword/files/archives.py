"""The members of zip and tar archives as sources, and the limit on how far a file may expand."""

import tarfile
import tempfile
import threading
import weakref
import zipfile
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

from nearword.files.source import Source, naming
from nearword.runtime.errors import TooLarge
from nearword.runtime.temporary import explaining_no_room, process_folder

# Text shrinks to about a third, and markup to a twentieth.
MAX_EXPANSION = 100
# Up to this size, an archive may expand by any factor.
ARCHIVE_ALLOWANCE = 256_000_000
BLOCK = 1 << 20
TAR_ABBREVIATIONS = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz"}


def is_archive(source: Source) -> bool:
    return source.name.lower().endswith((".zip", *TAR_ABBREVIATIONS)) or source.suffix == ".tar"


def archive_members(archive: Source) -> dict[str, Source]:
    """An archive's files, by their paths within it."""
    with naming(archive.name):
        is_zip = archive.name.lower().endswith(".zip")
        members = _zip_members(archive) if is_zip else _Tar(archive).members()
    check_expansion(archive, sum(size for _, size in members.values()), ARCHIVE_ALLOWANCE)
    return {
        path: Source(f"{archive.name}/{path}", opener, size, listed=True, archived=True)
        for path, (opener, size) in members.items()
    }


def check_expansion(source: Source, expanded: int, allowance: int) -> None:
    """Refuse a file that expands past both `allowance` bytes and MAX_EXPANSION times its size."""
    if expanded > max(allowance, MAX_EXPANSION * (source.stored_size or 0)):
        raise TooLarge(
            f"{source.name} expands past the limit: to over {allowance // 10**6:,} MB and over "
            f"{MAX_EXPANSION} times its size. If you trust it, unpack it or save it as plain text."
        )


def copy_decompressed(source: Source, target: IO[bytes], allowance: int) -> None:
    """Copy a file's decompressed bytes, stopping as soon as they pass the limit."""
    with source.open() as stream:
        while block := stream.read(BLOCK):
            target.write(block)
            if source.compression:
                check_expansion(source, target.tell(), allowance)


def _zip_members(archive: Source) -> dict[str, tuple[Any, int]]:
    return {
        item.filename: (partial(_open_zip_member, archive, item), item.file_size)
        for item in _open_zip(archive).infolist()
        if not item.is_dir()
    }


def _open_zip_member(archive: Source, member: zipfile.ZipInfo) -> IO[bytes]:
    return _open_zip(archive).open(member)


@lru_cache(maxsize=1)
def _open_zip(source: Source) -> zipfile.ZipFile:
    """The open zip archive, cached because reading its listing for each member is quadratic."""
    stream = source.open_stored()
    try:
        archive = zipfile.ZipFile(stream)
    except BaseException:
        stream.close()
        raise
    weakref.finalize(archive, stream.close)
    return archive


class _Tar:
    """A tar archive whose members can be opened in any order, from any thread.

    A compressed one cannot be read from the middle, so it is decompressed to a temporary file.
    """

    def __init__(self, source: Source) -> None:
        stem, dot, last = source.name.rpartition(".")
        name = stem + TAR_ABBREVIATIONS.get(dot + last.lower(), dot + last)
        self._source = Source(name, source.open_stored, source.stored_size)
        self._copy: Path | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Tar, (self._source,)  # A cluster's worker makes a copy of its own.

    def members(self) -> dict[str, tuple[Any, int]]:
        files: dict[str, tarfile.TarInfo] = {}
        with self._open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for item in archive:
                if item.isfile():
                    files[_member_path(item.name)] = item
                elif item.islnk() and (original := files.get(_member_path(item.linkname))):
                    files[_member_path(item.name)] = original
        return {path: (partial(self.open_member, item), item.size) for path, item in files.items()}

    def open_member(self, member: tarfile.TarInfo) -> IO[bytes]:
        stream = self._open()
        opened = tarfile.TarFile(fileobj=stream).extractfile(member)
        assert opened is not None
        weakref.finalize(opened, stream.close)
        return opened

    def _open(self) -> IO[bytes]:
        if not self._source.compression:
            return self._source.open_stored()
        with self._lock:
            if self._copy is None:
                with (
                    explaining_no_room(),
                    tempfile.NamedTemporaryFile(dir=process_folder(), delete=False) as copy,
                ):
                    weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
                    copy_decompressed(self._source, copy, ARCHIVE_ALLOWANCE)
                self._copy = Path(copy.name)
        return self._copy.open("rb")


def _member_path(name: str) -> str:
    """A member's path without `./`, `../` or `/` before it, and with any stray bytes replaced."""
    parts = (part for part in name.split("/") if part not in ("", ".", ".."))
    return "/".join(parts).encode(errors="replace").decode()
