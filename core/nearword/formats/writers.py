"""The writers of each export format, which refuse words that would not read back."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from nearword.formats.binary import MAX_WORD_LENGTH
from nearword.formats.delimited import OWN_HEADER, looks_like_formula
from nearword.formats.text import holds_values
from nearword.formats.word_lists import words_name
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.progress import Progress, Step
from nearword.vectors.phrases import Phrases

BLOCK_VALUES = 1 << 19
ROW_GROUP_VALUES = 1 << 23
SOLR_SPECIAL = re.compile(r"[\\,]|=(?=>)|^#")
# Each file's chunks of bytes. The file that the others depend on comes last.
Files = dict[Path, Iterable[bytes]]


@dataclass(frozen=True)
class ExportData:
    """The words, vectors and counts to export."""

    words: list[str]
    vectors: Floats
    counts: Ints | None
    progress: Progress

    def blocks(self, values: int | None = None) -> Iterator[tuple[list[str], Floats]]:
        """The words and their vectors in blocks of about so many values, with progress reported."""
        step = max(1, (values or BLOCK_VALUES) // self.vectors.shape[1])
        for start in range(0, len(self.words), step):
            stop = min(start + step, len(self.words))
            yield self.words[start:stop], self.vectors[start:stop]
            self.progress(Step("Writing", stop, len(self.words)))

    def refuse(self, is_unsafe: Callable[[str], object], kind: str) -> None:
        """Raise an error if the format `kind` cannot hold some of the words."""
        _check_words(self.words, is_unsafe, kind, 'Use `format="npy"`, or a lower `max_rank`.')


def word2vec(data: ExportData, out: Path) -> Files:
    """word2vec text: a header, then a word and its numbers on each line."""
    return {out: _with_header(data, text_rows(data))}


def glove(data: ExportData, out: Path) -> Files:
    """GloVe text: word2vec text without the header.

    With no header to give the dimensions, even the end of `route 66` may pass for a value.
    """
    data.refuse(lambda word: re.search(rb"\s\d+$", word.encode()), "GloVe text")
    return {out: chain(_byte_order_mark(data), text_rows(data))}


def word2vec_binary(data: ExportData, out: Path) -> Files:
    """word2vec binary: a header, then each word and its raw float32 values."""
    return {out: _with_header(data, binary_records(data))}


def text_rows(data: ExportData) -> Iterator[bytes]:
    """The lines of a text vector file. The words are checked before any is asked for."""
    _check_for_text(data)
    return (
        _encode_lines(map(" ".join, zip(words, _numbers(vectors, " "), strict=True)))
        for words, vectors in data.blocks()
    )


def binary_records(data: ExportData) -> Iterator[bytes]:
    """The records of a word2vec binary file. The words are checked before any is asked for."""
    data.refuse(
        lambda word: re.search("[ \n\r\0]", word) or len(word.encode()) > MAX_WORD_LENGTH,
        "word2vec binary",
    )
    return (
        b"".join(
            b"%b %b\n" % (word.encode(), vector.tobytes())
            for word, vector in zip(words, vectors.astype("<f4", copy=False), strict=True)
        )
        for words, vectors in data.blocks()
    )


def npy(data: ExportData, out: Path) -> Files:
    """A NumPy matrix, and a list of its words beside it."""
    _check_words(data.words, _breaks_line, "A word list", "Leave it out with `max_rank`.")
    word_list = out.with_name(words_name(out.name))
    return {word_list: [*_byte_order_mark(data), _encode_lines(data.words)], out: _matrix(data)}


def projector(data: ExportData, out: Path) -> Files:
    """The Embedding Projector's two files. The metadata has a header only with two columns."""
    data.refuse(
        lambda word: re.search("[\t\n\r]", word) or not word.replace("\ufeff", "").strip(),
        "The Embedding Projector",
    )
    labels = data.words
    if data.counts is not None:
        counted = zip(labels, data.counts.tolist(), strict=True)
        labels = ["word\tcount", *(f"{word}\t{count}" for word, count in counted)]
    rows = (_encode_lines(_numbers(vectors, "\t")) for _, vectors in data.blocks())
    return {out / "metadata.tsv": [_encode_lines(labels)], out / "vectors.tsv": rows}


def csv(data: ExportData, out: Path) -> Files:
    """A header, then a quoted word and its numbers on each line."""
    data.refuse(lambda word: re.search("[\0-\x08\n-\x1f]", word) or not word.strip(), "CSV")
    if formulas := list(filter(looks_like_formula, data.words)):
        logging.getLogger("nearword").warning(
            f"Words that a spreadsheet would run as formulas got an apostrophe before them: "
            f"{len(formulas):,}, first {formulas[0][:80]!r}. `nearword import` removes it; for "
            'other programs, `format="parquet"` keeps them as they are.'
        )
    rows = (
        _encode_lines(map(",".join, zip(map(_csv_cell, words), _numbers(block, ","), strict=True)))
        for words, block in data.blocks()
    )
    return {out: chain([_encode_lines([",".join(_headings(data))])], rows)}


def parquet(data: ExportData, out: Path) -> Files:
    """A column of words, and one of float32 for each dimension."""
    return {out: _parquet_chunks(data)}


def solr_rules(synonyms: Mapping[str, Sequence[str]], phrases: Phrases) -> bytes:
    """Synonym rules for Solr, Elasticsearch and OpenSearch.

    `a => a, b` expands a, where `a => b` would replace it.
    """
    rules = []
    for word, others in synonyms.items():
        words = [word, *others]
        _check_words(
            words, lambda w: _breaks_line(w) or not w.strip(), "A synonym file", "Add it to `deny`."
        )
        escaped = [SOLR_SPECIAL.sub(r"\\\g<0>", phrases.spaced(w)) for w in words]
        rules.append(f"{escaped[0]} => {', '.join(escaped)}")
    return _encode_lines(rules)


def _check_words(
    words: Iterable[str], is_unsafe: Callable[[str], object], kind: str, remedy: str
) -> None:
    if found := list(filter(is_unsafe, words)):
        raise InvalidRequest(
            f"{kind} cannot hold {len(found):,} of these words, such as {found[0][:80]!r}: it "
            f"would read back as something else. {remedy}",
            "format",
        )


def _headings(data: ExportData) -> list[str]:
    return [*OWN_HEADER, *(f"dim.{number}" for number in range(2, data.vectors.shape[1] + 1))]


def _csv_cell(word: str) -> str:
    text = f"'{word}" if looks_like_formula(word) else word
    return '"' + text.replace('"', '""') + '"'


def _parquet_chunks(data: ExportData) -> Iterator[bytes]:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    word, *dimensions = _headings(data)
    schema = pyarrow.schema([(word, "string"), *((name, "float32") for name in dimensions)])
    sink = io.BytesIO()
    with ParquetWriter(sink, schema, use_dictionary=False) as writer:
        for words, vectors in data.blocks(ROW_GROUP_VALUES):
            writer.write_table(
                pyarrow.table([words, *np.ascontiguousarray(vectors.T)], schema=schema)
            )
            yield sink.getvalue()
            # The writer counts its own position, so the buffer can start again.
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _breaks_line(word: str) -> bool:
    return "\n" in word or "\r" in word


def _encode_lines(texts: Iterable[str]) -> bytes:
    return "".join(text + "\n" for text in texts).encode()


def _byte_order_mark(data: ExportData) -> list[bytes]:
    """A byte-order mark, if the first word begins with one and would otherwise lose it."""
    return [codecs.BOM_UTF8] if data.words[0].startswith("\ufeff") else []


def _check_for_text(data: ExportData) -> None:
    def is_unsafe(word: str) -> bool:
        spelling = word.encode()
        return _breaks_line(word) or spelling.strip() != spelling or holds_values(spelling)

    data.refuse(is_unsafe, "A text vector file")
    if spaced := next((word for word in data.words if " " in word), None):
        logging.getLogger("nearword").warning(
            "Words such as %r have a space in them. nearword reads this file back, but gensim "
            'will not; `format="npy"` suits any tool.',
            spaced,
        )


def _with_header(data: ExportData, rows: Iterable[bytes]) -> Iterator[bytes]:
    yield b"%d %d\n" % data.vectors.shape
    yield from rows


def _matrix(data: ExportData) -> Iterator[bytes]:
    header = io.BytesIO()
    described = {"descr": "<f4", "fortran_order": False, "shape": data.vectors.shape}
    np.lib.format.write_array_header_1_0(header, described)
    yield header.getvalue()
    yield from (vectors.astype("<f4", copy=False).tobytes() for _, vectors in data.blocks())


def _numbers(vectors: Floats, separator: str) -> list[str]:
    """Each row in the fewest digits that read back as the same float32, never as a bare integer."""
    import orjson

    matrix = np.ascontiguousarray(vectors, np.float32)
    rows = orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode().split("],[")
    return [row.replace(",", separator) for row in rows]
