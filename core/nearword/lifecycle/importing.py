"""Importing another tool's vector file as a model."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Annotated

from annotated_types import Ge

from nearword.files import Source
from nearword.files.source import find_codec
from nearword.files.workbooks import as_delimited
from nearword.formats.binary import read_binary
from nearword.formats.collecting import VectorBatch, VectorCollector
from nearword.formats.fasttext import ImportedVectors, read_fasttext
from nearword.formats.layout import FileLayout, check_count, check_header, find_layout
from nearword.formats.model2vec import find_model2vec, read_model2vec
from nearword.formats.npy import read_npy
from nearword.formats.text import read_text
from nearword.formats.totals import without_totals
from nearword.formats.word_lists import (
    check_one_word_a_row,
    find_vectors,
    find_words,
    read_words,
    without_words,
)
from nearword.model import Model, load
from nearword.parts.publishing import publishing, put_vectors
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Encoding, File, Name, Out, Overwrite
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.index.build import IndexKind
from nearword.vectors.pieces import piece_names, put_pieces
from nearword.vectors.subwords import PART as SUBWORDS


@operation
def import_vectors(
    file: Annotated[
        File,
        "word2vec, GloVe, fastText, .npy, a CSV or Parquet table, or the Embedding Projector's "
        "folder; compressed or in a zip. Or a model2vec folder or hub name.",
    ],
    out: Out,
    *,
    member: Annotated[Name | None, "The file inside a zip."] = None,
    words: Annotated[File | None, "For a bare matrix: the word of each row, one per line."] = None,
    limit: Annotated[int | None, "Read only this many words from the start.", Ge(1)] = None,
    encoding: Encoding = "utf-8",
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
) -> Model:
    """Make a model from another tool's vector file, whose format is detected from its content.

    The file's order is taken for frequency.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("pets.txt").write_text("cat 0.9 0.1\\ndog 0.8 0.3\\n")
        >>> nearword.import_vectors("pets.txt", "pets").words()
        ['cat', 'dog']
    """
    find_codec(encoding)
    directory = Path(out)
    new_model = publishing(directory, "import", overwrite=overwrite, index=index, progress=progress)
    if folder := find_model2vec(file):
        for name, value in {"member": member, "words": words, "limit": limit}.items():
            if value is not None:
                raise InvalidRequest(f"A model2vec model is read whole. Leave out `{name}`.", name)
        with new_model as new:
            _put_model2vec(new.draft, folder, str(file))
        return load(directory)
    source = as_delimited(find_vectors(file, member))
    word_list = find_words(file, source, words)
    layout = find_layout(source, encoding, has_word_list=word_list is not None)
    check_header(source, layout, limit)
    if layout.has_words and words is not None:
        raise InvalidRequest(f"{source.name} has its own words. Leave out `words`.", "words")
    if not layout.has_words and word_list is None:
        raise without_words(source)
    settings = {"file": PurePosixPath(source.name).name, "format": layout.format, "limit": limit}
    origin = Origin("imported", asdict(Tokenizer()), settings)
    with new_model as new:
        draft = new.draft
        if layout.format == "fasttext":
            read = read_fasttext(source, limit, encoding, draft.scratch, progress)
        else:
            read = ImportedVectors(*_read(source, layout, word_list, limit, encoding, progress))
        put_vectors(draft, origin, read.words, read.vectors, read.counts)
        if read.subwords:
            draft.put(SUBWORDS, read.subwords)
        del read  # The index is built from the stored copy, and needs the room.
    return load(directory)


def _put_model2vec(draft: Draft, folder: Path, name: str) -> None:
    read = read_model2vec(folder, name)
    settings = {"file": Path(name).name, "format": "model2vec"}
    origin = Origin("imported", asdict(Tokenizer()), settings)
    put_vectors(draft, origin, piece_names(read.tokenizer, read.ids), read.vectors)
    put_pieces(draft, read.tokenizer, read.ids, read.limits)


def _read(
    source: Source,
    layout: FileLayout,
    word_list: Source | None,
    limit: int | None,
    encoding: str,
    progress: Progress,
) -> tuple[list[str], Floats]:
    collector = VectorCollector(source.name, layout.unit, encoding)
    total = layout.count and min(layout.count, limit or layout.count)
    batches = _batches(source, layout, word_list, encoding, limit or sys.maxsize)
    if layout.has_words and layout.count is None:
        batches = without_totals(batches, source.name)
    for batch in batches:
        collector.add(batch)
        progress(Step("Reading", min(collector.seen, total or collector.seen), total))
    if collector.seen != limit:
        check_count(source.name, layout, collector.seen, collector.last)
    return collector.finish()


def _batches(
    source: Source, layout: FileLayout, word_list: Source | None, encoding: str, most: int
) -> Iterator[VectorBatch]:
    if layout.table:
        batches = layout.table.read(source, encoding, most)
        if word_list and not layout.has_words:
            batches = _named(batches, source.name, word_list, most)
        yield from batches
        return
    with source.open() as stream:
        stream.read(layout.start)
        if word_list and layout.format == "npy":
            yield from read_npy(stream, source.name, word_list, most)
        elif layout.format == "word2vec-binary":
            yield from read_binary(stream, source.name, layout.dim, most)
        else:
            yield from read_text(stream, source.name, layout.dim, layout.line, most)


def _named(
    batches: Iterator[VectorBatch], name: str, word_list: Source, most: int
) -> Iterator[VectorBatch]:
    """The batches of a table without words, with those of a list."""
    words, rows = read_words(word_list), 0
    for batch in batches:
        start, rows = rows, rows + len(batch.vectors)
        if rows <= len(words):
            yield batch._replace(words=words[start:rows])
    if rows < most or rows > len(words):
        check_one_word_a_row(name, rows, word_list, len(words))
