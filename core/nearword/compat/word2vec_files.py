"""Reading and writing word2vec files for a `KeyedVectors`. The caller names the format."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nearword.compat.arguments import PathOrFile, Unsupported, find_file
from nearword.compat.lookup import VectorLookup, lock_factors
from nearword.files import Source
from nearword.files.source import DECOMPRESSORS
from nearword.formats import writers
from nearword.formats.binary import read_binary
from nearword.formats.gensim import stand_in_counts
from nearword.formats.layout import FileLayout, check_readable, find_layout
from nearword.formats.text import read_text
from nearword.runtime.arrays import Array
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import silent

log = logging.getLogger("nearword")


def read_vectors(
    path: PathOrFile,
    *,
    binary: bool,
    encoding: str,
    errors: str,
    limit: int | None = None,
    dtype: DTypeLike = np.float32,
    no_header: bool = False,
) -> tuple[list[str], Array]:
    """A file's distinct words and their vectors. A repeated word keeps its first."""
    if no_header and binary:
        raise Unsupported("no_header is for text files only.", "no_header")
    source = find_file(path)
    layout = _headless_layout(source) if no_header else _layout(source, encoding, binary=binary)
    wanted = min(sys.maxsize if layout.count is None else layout.count, limit or sys.maxsize)
    words: dict[str, None] = {}
    values, seen = bytearray(), 0
    with source.open() as stream:
        stream.read(layout.start)
        parsed_as = np.result_type(dtype, np.float32)
        for batch in (
            read_binary(stream, source.name, layout.dim, wanted)
            if binary
            else read_text(stream, source.name, layout.dim, layout.line, wanted, parsed_as)
        ):
            kept = [_add_new(words, word, encoding, errors) for word in batch.words]
            values += batch.vectors[kept].astype(dtype).tobytes()
            seen += len(kept)
    if layout.count and seen < wanted:
        raise EOFError(f"{source.name} has {seen:,} of its {layout.count:,} words. Copy it again.")
    if seen > len(words):
        log.warning(f"{source.name}: {seen - len(words):,} repeated words keep their first vector.")
    return list(words), np.frombuffer(values, dtype).reshape(len(words), layout.dim)


def read_counts(path: PathOrFile | None, words: list[str], errors: str) -> Array:
    """The words' counts from a file of `word count` lines, or else stand-ins."""
    if path is None:
        return stand_in_counts(len(words))
    with find_file(path).open() as lines:
        rows = (
            line.decode(errors=errors).strip().rsplit(None, 1) for line in lines if line.strip()
        )
        counts = {word: int(count) for word, count in rows}
    if missing := [word for word in words if word not in counts]:
        log.warning(f"{path} lacks {len(missing):,} words, first {missing[0]!r}. They count 0.")
    return np.array([counts.get(word, 0) for word in words], np.int64)


def save_word2vec_format(
    vectors: VectorLookup,
    fname: PathOrFile,
    fvocab: PathOrFile | None = None,
    binary: bool = False,
    total_vec: int | None = None,
    write_header: bool = True,
    prefix: str = "",
    append: bool = False,
    sort_attr: str = "count",
) -> None:
    """Write the vectors in word2vec's format, by falling `sort_attr`, and that to `fvocab`.

    `prefix` goes before each key. To `append` to one file in parts, give the first part the
    `total_vec` of them all, and the others `write_header=False`.
    """
    vectors.allocate_vecattrs()
    matrix, keys = vectors.vectors, vectors.index_to_key
    attribute = vectors.expandos.get(sort_attr)
    if attribute is None and fvocab is not None:
        raise ValueError(f"There is no attribute {sort_attr!r} to write to `fvocab`.")
    if attribute is not None and (attribute[1:] > attribute[:-1]).any():
        order = np.argsort(-attribute.astype(np.float64), kind="stable")
        matrix, keys, attribute = matrix[order], [keys[row] for row in order], attribute[order]
    words = [f"{prefix}{key}" for key in keys]
    precise = matrix.astype(np.result_type(matrix, np.float32), copy=False)
    data = writers.ExportData(words, precise, None, silent)
    rows = writers.binary_records(data) if binary else writers.text_rows(data)
    header = b"%d %d\n" % (len(words) if total_vec is None else total_vec, vectors.vector_size)
    _write(fname, [header] if write_header else [], rows, append=append)
    if fvocab is not None and attribute is not None:
        pairs = zip(words, attribute, strict=True)
        _write(fvocab, (f"{word} {value}\n".encode() for word, value in pairs), append=append)


def intersect_word2vec_format(
    vectors: VectorLookup,
    fname: PathOrFile,
    lockf: float = 0.0,
    binary: bool = False,
    encoding: str = "utf8",
    unicode_errors: str = "strict",
) -> None:
    """Take a file's vectors, read as by `load_word2vec_format`. `lockf` scales their training."""
    words, matrix = read_vectors(fname, binary=binary, encoding=encoding, errors=unicode_errors)
    if matrix.shape[1] != vectors.vector_size:
        raise ValueError(f"{fname} has {matrix.shape[1]} dimensions, not {vectors.vector_size}.")
    shared = [at for at, word in enumerate(words) if word in vectors.key_to_index]
    rows = [vectors.key_to_index[words[at]] for at in shared]
    vectors.vectors[rows], vectors.norms = matrix[shared], None
    vectors.vectors_lockf = lock_factors(vectors)
    vectors.vectors_lockf[rows] = lockf


def _layout(source: Source, encoding: str, *, binary: bool) -> FileLayout:
    layout = find_layout(source, encoding, has_word_list=False)
    if layout.count is None:
        raise InvalidFile(
            f"{source.name} does not start with word2vec's header. For GloVe's text give "
            "`no_header=True`; nearword.import_vectors reads other formats."
        )
    # Text has a space after each word too, so it would be read as binary without complaint.
    if layout.count and binary == (layout.format == "word2vec"):
        raise InvalidFile(f"{source.name} is a {layout.format} file. Give `binary={not binary}`.")
    return layout


def _headless_layout(source: Source) -> FileLayout:
    """GloVe's layout, without detection, which may take words such as "1,5" for a table's cells."""
    check_readable(source.name, source.head())
    with source.open() as stream:
        return FileLayout("glove", len(stream.readline().split()) - 1)


def _add_new(words: dict[str, None], word: bytes | str, encoding: str, errors: str) -> bool:
    known = len(words)
    words[word if isinstance(word, str) else word.decode(encoding, errors)] = None
    return len(words) > known


def _write(path: PathOrFile, *parts: Iterable[bytes], append: bool) -> None:
    if not isinstance(path, str | os.PathLike):
        path.writelines(chain(*parts))
        return
    path = Path(path).expanduser()
    opener: Callable[..., Any] = DECOMPRESSORS.get(path.suffix.lower(), open)
    with opener(path, "ab" if append else "wb") as file:
        file.writelines(chain(*parts))
