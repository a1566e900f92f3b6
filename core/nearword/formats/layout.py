"""Detecting a vector file's format from its first bytes, and checking its header."""

import codecs
import io
import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from nearword.files import Source
from nearword.formats.delimited import DelimitedVectors, find_delimited
from nearword.formats.fasttext import is_fasttext
from nearword.formats.parquet import ParquetVectors, find_parquet
from nearword.formats.text import NUMBER
from nearword.runtime.errors import InvalidFile

HEAD = 1 << 21
SAMPLED_LINES = 50
MAX_DIMENSIONS = 65_536
MAX_WORDS = 100_000_000
HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*\r?(?:\n|\Z)")
NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
SPARSE_ROW = re.compile(rb"(\s+\d+:[-+.\de]+)+\s*", re.IGNORECASE)
PICKLE = (
    "is a pickle, which can run code and is never opened. If you trust it, export it with gensim: "
    'KeyedVectors.load(path).save_word2vec_format("vectors.bin", binary=True); for a whole model, '
    "Word2Vec.load(path).wv.save_word2vec_format(...)."
)
REFUSED = {
    rb"\x80[\x02-\x05]|ccopy_reg\n|cgensim\.|\(dp0\n": PICKLE,
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|PK\x03\x04": (
        "is compressed. Unpack it, or end its name with .gz, .bz2, .xz or .zip, whichever it is."
    ),
    rb"\xff\xfe|\xfe\xff": "is UTF-16. Save it as UTF-8.",
    rb"\s*\Z": "is empty. Check the path, or copy it again.",
}


@dataclass(frozen=True)
class FileLayout:
    """A vector file's format and dimensions, and where its rows start.

    `count` is what a header claims. The rows begin at byte `start`, on line `line`.
    A `table` holds its own layout.
    """

    format: str
    dim: int = 0
    count: int | None = None
    start: int = 0
    line: int = 1
    table: DelimitedVectors | ParquetVectors | None = None

    @property
    def has_words(self) -> bool:
        return self.table.columns.word is not None if self.table else self.format != "npy"

    @property
    def unit(self) -> str:
        """What messages call one row of this format."""
        return {"word2vec-binary": "record", "npy": "row", "parquet": "row"}.get(
            self.format, "line"
        )


def find_layout(source: Source, encoding: str, *, has_word_list: bool) -> FileLayout:
    """Detect a vector file's format, or refuse a file that is of none.

    With a word list at hand, a first column of numbers is a dimension and not the words.
    """
    with source.open() as stream:
        head = stream.read(HEAD)
    if head.startswith(np.lib.format.MAGIC_PREFIX):
        return FileLayout("npy")
    if is_fasttext(head):
        return FileLayout("fasttext")
    if head.startswith(b"PAR1\x15"):
        return FileLayout("parquet", table=find_parquet(source, has_word_list=has_word_list))
    check_readable(source.name, head)
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    header = HEADER.match(head, start)
    lines = _sample(head[header.end() if header else start :], whole=len(head) < HEAD)
    if 2 * sum(map(_is_sparse, lines)) > len(lines):
        raise InvalidFile(
            f"{source.name} is a sparse file, of `index:value` pairs. nearword reads dense "
            "vectors: write every value, zeros included, or first reduce the matrix by an SVD."
        )
    widths = Counter(filter(None, map(_trailing_numbers, lines)))
    is_text = 2 * widths.total() > len(lines) or bool(widths and _is_text(lines))
    width = widths.most_common(1)[0][0] if is_text else 0
    # In a GloVe file of one dimension, `1990 5` is a word and its vector.
    if header and (width != 1 or int(header[2]) == 1 or int(header[1]) == len(lines)):
        kind = "word2vec" if is_text else "word2vec-binary"
        line = head.count(b"\n", 0, header.end()) + 1
        return FileLayout(kind, int(header[2]), int(header[1]), header.end(), line)
    first_lines = _decoded_lines(head, encoding)
    if table := find_delimited(source.name, first_lines, has_word_list=has_word_list):
        return FileLayout("table", table=table)
    # In prose, a line now and then happens to end with a number.
    if not is_text or 4 * widths.total() < len(lines):
        raise InvalidFile(
            f"{source.name} is not a vector file. nearword reads word2vec text and binary, GloVe, "
            "fastText's .vec and .bin, .npy, and CSV or Parquet tables of a word and its numbers. "
            "To learn vectors from text, use `nearword train`."
        )
    return FileLayout("glove", width, None, start)


def check_readable(name: str, head: bytes) -> None:
    """Refuse a file whose first bytes show a pickle, or another kind that no reader takes."""
    for start_bytes, cause in REFUSED.items():
        if re.match(start_bytes, head):
            raise InvalidFile(f"{name} {cause}")


def check_header(source: Source, layout: FileLayout, limit: int | None) -> None:
    """Refuse a header that claims more than the file can hold, before any row is read."""
    if layout.count is None:
        return
    claim = f"{source.name}, line 1: the header claims {layout.count:,} words of {layout.dim:,}"
    if not (0 < layout.dim <= MAX_DIMENSIONS and 0 < layout.count <= MAX_WORDS):
        raise InvalidFile(
            f"{claim} dimensions, and nearword reads 1 to {MAX_WORDS:,} words of 1 to "
            f"{MAX_DIMENSIONS:,}. Check that it is a word2vec file."
        )
    if source.size is not None:
        least = layout.dim * (4 if layout.format == "word2vec-binary" else 2) + 2
        room = (source.size - layout.start + 1) // least
        if min(layout.count - 1, limit or layout.count) > room:
            raise InvalidFile(
                f"{claim} dimensions, but the file has room for {room:,} at most. It is truncated "
                "or its header is wrong: copy it again, or mend the header."
            )


def check_count(name: str, layout: FileLayout, found: int, last: int) -> None:
    """Compare the rows found with the header's count, which in published files is often one off.

    `last` is the place of the last row found.
    """
    if layout.count is None or found == layout.count:
        return
    facts = f"its header claims {layout.count:,} words and it holds {found:,}"
    if found < layout.count - 1:
        raise InvalidFile(
            f"{name} is truncated after {layout.unit} {last:,}: {facts}. "
            "Copy it again, or mend the header."
        )
    if found > layout.count + 1:
        raise InvalidFile(f"{name}, line 1: {facts}. Mend the header.")
    logging.getLogger("nearword").warning("%s: %s, which were all read.", name, facts)


def _sample(body: bytes, *, whole: bool) -> list[bytes]:
    *lines, rest = body.split(b"\n", SAMPLED_LINES)
    if whole and len(lines) < SAMPLED_LINES:
        lines.append(rest)
    return [line for line in lines if line.strip()]


def _decoded_lines(head: bytes, encoding: str) -> list[str]:
    """The whole lines of a file's start, split as `Source.open_text` will split them."""
    codec = "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else encoding
    lines = io.StringIO(head.decode(codec, "replace"), newline=None).readlines()
    return lines if len(head) < HEAD else lines[:-1]


def _is_sparse(line: bytes) -> bool:
    return bool(SPARSE_ROW.fullmatch(b" " + line.split(None, 1)[-1]))


def _trailing_numbers(line: bytes) -> int:
    """How many numbers end a line: 0 for a binary record whose bytes happen to spell some."""
    fields = line.split()[1:]
    count = sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields)))
    return count if _is_text(fields) else 0


def _is_text(lines: list[bytes]) -> bool:
    return not NOT_TEXT.search(b"".join(lines).decode(errors="replace"))
