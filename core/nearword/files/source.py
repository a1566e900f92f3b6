"""`Source`: a file to read as bytes or text, decompressed, with errors that name it."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, TypedDict

from nearword.files.columns import Table
from nearword.runtime.errors import InvalidFile, InvalidRequest, TooLarge
from nearword.runtime.temporary import DISK_FULL

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Reddit's dumps, among others, are made with the longest window, which has to be allowed.
ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def _open_zstd(file: Any, mode: Any = "rb") -> Any:
    return zstd.open(file, mode, options=ZSTD_OPTIONS if "r" in mode else None)


DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}
# zipfile raises RuntimeError for a password or a method that it lacks.
READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
BUFFER = 1 << 16
HEAD = 1 << 13
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
MAX_CONTROLS = 0.02
# These can begin with kilobytes of readable markup.
DOCUMENT_STARTS = ("%PDF-", "{\\rtf")

LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+(ext-.*\s+)*oid \w+:")
MAX_LFS_POINTER_BYTES = 1024

# How far to read on from an undecodable byte, for a checksum that shows it to be damage.
CHECKSUM_REACH = 1 << 26
# The longest line or cell of a table: about a hundred novels.
MAX_ROW_LENGTH, MAX_ROW_LINES = 50_000_000, 2_000_000


class DamagedFile(InvalidFile):
    """A file whose bytes cannot be read or decoded. Among many, it can be skipped."""


class Decoding(TypedDict, total=False):
    """The keyword arguments of `Source.open_text`, for functions that pass them on."""

    encoding: str
    errors: str
    remedy: str


@dataclass(frozen=True, eq=False)
class Source:
    """A readable file: local, remote or inside an archive.

    `name` is for messages; `listed` says that a folder, glob or archive led to it, and `archived`
    that it is inside one. A source can be opened any number of times, one after another.
    Data in memory has no bytes, and a `table` instead.
    """

    name: str
    open_stored: Callable[[], IO[bytes]]
    stored_size: int | None = None
    listed: bool = False
    archived: bool = False
    table: Table | None = None

    @property
    def compression(self) -> str | None:
        last = PurePosixPath(self.name).suffix.lower()
        return last if last in DECOMPRESSORS else None

    @property
    def suffix(self) -> str:
        """The extension, in lower case and without the compression's: `.csv` for `A.CSV.gz`."""
        return PurePosixPath(self.name.lower().removesuffix(self.compression or "")).suffix

    @property
    def size(self) -> int | None:
        """The decompressed size in bytes, where that is known without reading."""
        return None if self.compression else self.stored_size

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Open it as decompressed bytes."""
        self.check_not_pointer()
        with ExitStack() as stack:
            with naming(self.name):
                stream = stack.enter_context(self.open_stored())
                if self.compression:
                    stream = stack.enter_context(DECOMPRESSORS[self.compression](stream))
            yield stack.enter_context(io.BufferedReader(_GuardedStream(stream, self.name), BUFFER))

    @contextmanager
    def open_text(
        self, *, encoding: str = "utf-8", errors: str = "strict", remedy: str = "save it as UTF-8"
    ) -> Iterator[io.TextIOWrapper]:
        """Open it as text, without a byte-order mark and with every line ending as `\\n`.

        `errors` is the codec's error handler. `remedy` ends the message about undecodable bytes.
        """
        codec = find_codec(encoding)
        with self.open() as stream:
            head = stream.peek(HEAD)[:HEAD]
            if head.startswith(codecs.BOM_UTF8):
                # One `encoding` covers a run, whose table may come from a newer program.
                codec = "utf-8-sig"
            if self._is_binary(head, codec):
                raise self.not_text()
            with io.TextIOWrapper(stream, codec, errors) as text:
                try:
                    yield text
                except UnicodeError as error:
                    if self.compression or self.archived:
                        stream.read(CHECKSUM_REACH)
                    raise DamagedFile(
                        f"{self.name} is not valid {encoding}{_error_context(error)}. Name its "
                        f"encoding with `encoding` (often cp1252), or {remedy}.",
                        "encoding",
                    ) from error

    def check_not_pointer(self) -> None:
        """Refuse the stand-in that Git LFS leaves, under its name, for a file not downloaded."""
        if self.stored_size is None or self.stored_size > MAX_LFS_POINTER_BYTES:
            return
        with naming(self.name), self.open_stored() as stream:
            content = stream.read(MAX_LFS_POINTER_BYTES)
        if LFS_POINTER.match(content.removeprefix(codecs.BOM_UTF8)):
            raise InvalidFile(
                f"{self.name} is a Git LFS pointer, not the file that it stands for. "
                "Run `git lfs pull` in its repository, or download the file itself."
            )

    def head(self) -> bytes:
        """The first few kilobytes, decompressed."""
        with self.open() as stream:
            return stream.read(HEAD)

    def is_binary(self, *, encoding: str = "utf-8") -> bool:
        return self._is_binary(self.head(), find_codec(encoding))

    def not_text(self) -> InvalidFile:
        """The error for a binary file that was given as text."""
        return InvalidFile(
            f"{self.name} is a binary file, not text. Unpack it or save it as plain text or CSV; "
            "if it is UTF-16, say so with `encoding`."
        )

    def _is_binary(self, head: bytes, codec: str) -> bool:
        wide = codec.startswith(("utf-16", "utf-32"))
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not wide:
            raise DamagedFile(
                f'{self.name} is UTF-16. Give `encoding="utf-16"`, or save it as UTF-8.', "encoding"
            )
        text = head.decode(codec, "replace")
        controls = len(CONTROL.findall(text))
        return controls > MAX_CONTROLS * len(text) or text.startswith(DOCUMENT_STARTS)


def table_lines(text: IO[str], name: str) -> Iterator[str]:
    """A table's lines. One that is too long is refused before it has all been read."""
    for number, line in enumerate(iter(partial(text.readline, MAX_ROW_LENGTH + 1), ""), 1):
        if len(line) > MAX_ROW_LENGTH:
            raise row_too_long(name, number)
        yield line


def row_too_long(name: str, line: int) -> TooLarge:
    return TooLarge(
        f"{name}, line {line:,}: a row has over {MAX_ROW_LENGTH:,} characters or "
        f"{MAX_ROW_LINES:,} lines. Close any open quote, divide the row, or save it as plain text."
    )


def find_codec(encoding: str) -> str:
    """Check an encoding's name and return its codec. UTF-8's skips a byte-order mark."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InvalidRequest(
            f"encoding is {encoding!r}, which is not a text encoding. Try utf-8, cp1252 or utf-16.",
            "encoding",
        ) from error
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn a failure to read into an error that names the file."""
    try:
        yield
    except FileNotFoundError as error:
        raise InvalidFile(f"{name} does not exist. Check the path.") from error
    except PermissionError as error:
        raise InvalidFile(f"{name} may not be read. Check its permissions.") from error
    except EOFError as error:
        raise DamagedFile(f"{name} is truncated. Copy or download it again.") from error
    except READ_ERRORS as error:
        if getattr(error, "errno", None) in DISK_FULL:  # It was a copy that could not be written.
            raise
        raise DamagedFile(
            f"{name} cannot be read ({error}). Check that it is whole and is what its name says."
        ) from error


def _error_context(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    around = bytes(error.object[max(0, error.start - 20) : error.end + 10])
    return f" near {repr(around)[1:]}"


class _GuardedStream(io.RawIOBase):
    """A stream whose read errors name its file.

    Only reads are guarded, so that a caller's failure to write is not blamed on this file.
    """

    def __init__(self, stream: Any, name: str) -> None:
        self._stream = stream
        self._name = name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with naming(self._name):
            return self._stream.readinto(buffer)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with naming(self._name):
            return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()
