"""From another tool's vector file to a published model."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from nearword.files import Source, find_source
from nearword.files.finding import StrPath
from nearword.files.source import find_codec
from nearword.formats.binary import read_binary
from nearword.formats.collecting import Batch, Collector
from nearword.formats.fasttext import Imported, read_fasttext
from nearword.formats.layout import Layout, check_count, check_header, find_layout
from nearword.formats.npy import find_words, read_npy
from nearword.formats.text import read_text
from nearword.index.build import INDEX_KINDS, build_index
from nearword.model import Model, load
from nearword.parts.publishing import put_vectors, report_lost
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, check_at_least, check_choice
from nearword.runtime.progress import Progress, Step, silent
from nearword.store.manifest import Origin
from nearword.store.writer import current_manifest, new_model
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.subwords import PART as SUBWORDS


def import_vectors(
    file: StrPath,
    out: StrPath,
    *,
    member: str | None = None,
    words: StrPath | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    index: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Model:
    """The format is told from the content, and the file's order is taken for frequency.

    `member` names the file inside a zip, `words` is the word list of a `.npy` matrix, and `limit`
    reads only the first rows.
    """
    check_choice("index", index, INDEX_KINDS)
    if limit is not None:
        check_at_least("limit", limit, 1)
    find_codec(encoding)
    source = find_source(file, member=member)
    layout = find_layout(source)
    check_header(source, layout, limit)
    if words is not None and layout.format != "npy":
        raise InvalidRequest(f"{source.name} has its own words; --words is for .npy.", "words")
    listed = find_words(file, source, words) if layout.format == "npy" else None
    settings = {"file": PurePosixPath(source.name).name, "format": layout.format, "limit": limit}
    origin = Origin("imported", asdict(Tokenizer()), settings)
    directory = Path(out)
    with new_model(directory, "import", overwrite=overwrite) as draft:
        previous = current_manifest(directory)
        if layout.format == "fasttext":
            read = read_fasttext(source, limit, encoding, draft.scratch, progress)
        else:
            read = Imported(*_read(source, layout, listed, limit, encoding, progress))
        put_vectors(draft, origin, read.words, read.vectors, read.counts)
        if read.subwords:
            draft.put(SUBWORDS, read.subwords)
        del read  # The index is built from the stored copy, and needs the room.
        build_index(draft, index, progress)
    report_lost(previous, directory)
    return load(directory)


def _read(
    source: Source,
    layout: Layout,
    listed: Source | None,
    limit: int | None,
    encoding: str,
    progress: Progress,
) -> tuple[list[str], Floats]:
    collector = Collector(source.name, layout.unit, encoding)
    total = layout.count and min(layout.count, limit or layout.count)
    for batch in _batches(source, layout, listed, limit or sys.maxsize):
        collector.add(batch)
        progress(Step("Reading", min(collector.seen, total or collector.seen), total))
    if collector.seen != limit:
        check_count(source.name, layout, collector.seen, collector.last)
    return collector.finish()


def _batches(source: Source, layout: Layout, listed: Source | None, most: int) -> Iterator[Batch]:
    with source.open() as stream:
        stream.read(layout.start)
        if listed is not None:
            yield from read_npy(stream, source.name, listed, most)
        elif layout.format == "word2vec-binary":
            yield from read_binary(stream, source.name, layout.dim, most)
        else:
            yield from read_text(stream, source.name, layout.dim, layout.line, most)
