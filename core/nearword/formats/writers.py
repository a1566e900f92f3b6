"""Each export format: its files as chunks of bytes, and the words that it cannot hold."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from nearword.formats.binary import LONGEST_WORD
from nearword.formats.npy import words_name
from nearword.formats.text import holds_values
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.progress import Progress, Step

VALUES_AT_ONCE = 1 << 19
# The file that the others depend on comes last.
Files = dict[Path, Iterable[bytes]]


@dataclass(frozen=True)
class Content:
    words: list[str]
    vectors: Floats
    counts: Ints | None
    progress: Progress

    def blocks(self) -> Iterator[tuple[list[str], Floats]]:
        step = max(1, VALUES_AT_ONCE // self.vectors.shape[1])
        for start in range(0, len(self.words), step):
            stop = min(start + step, len(self.words))
            yield self.words[start:stop], self.vectors[start:stop].astype("<f4", copy=False)
            self.progress(Step("Writing", stop, len(self.words)))

    def refuse(self, unfit: Callable[[str], object], kind: str) -> None:
        check_words(self.words, unfit, kind, "Use --format npy, or a lower --max-rank.")


def check_words(
    words: Iterable[str], unfit: Callable[[str], object], kind: str, remedy: str
) -> None:
    if found := list(filter(unfit, words)):
        raise InvalidRequest(
            f"{kind} cannot hold {len(found):,} of these words, such as {found[0][:80]!r}: it "
            f"would read back as something else. {remedy}",
            "format",
        )


def word2vec(content: Content, out: Path) -> Files:
    _check_for_text(content)
    return {out: _headed(content, _text_rows(content))}


def glove(content: Content, out: Path) -> Files:
    """With no header to give the dimensions, even the end of `route 66` may pass for a value."""
    content.refuse(lambda word: re.search(rb"\s\d+$", word.encode()), "GloVe text")
    _check_for_text(content)
    return {out: chain(_mark(content), _text_rows(content))}


def word2vec_binary(content: Content, out: Path) -> Files:
    content.refuse(
        lambda word: re.search("[ \n\r\0]", word) or len(word.encode()) > LONGEST_WORD,
        "word2vec binary",
    )
    records = (
        b"".join(b"%b %b\n" % (w.encode(), v.tobytes()) for w, v in zip(*block, strict=True))
        for block in content.blocks()
    )
    return {out: _headed(content, records)}


def npy(content: Content, out: Path) -> Files:
    check_words(content.words, breaks_line, "A word list", "Leave it out with --max-rank.")
    listed = out.with_name(words_name(out.name))
    return {listed: [*_mark(content), lines(content.words)], out: _matrix(content)}


def projector(content: Content, out: Path) -> Files:
    """The metadata has a header exactly when it has several columns."""
    content.refuse(
        lambda word: re.search("[\t\n\r]", word) or not word.replace("\ufeff", "").strip(),
        "The Embedding Projector",
    )
    labels = content.words
    if content.counts is not None:
        counted = zip(labels, content.counts.tolist(), strict=True)
        labels = ["word\tcount", *(f"{word}\t{count}" for word, count in counted)]
    rows = (lines(_numbers(vectors, "\t")) for _, vectors in content.blocks())
    return {out / "metadata.tsv": [lines(labels)], out / "vectors.tsv": rows}


def breaks_line(word: str) -> bool:
    return "\n" in word or "\r" in word


def lines(texts: Iterable[str]) -> bytes:
    return "".join(text + "\n" for text in texts).encode()


def _mark(content: Content) -> list[bytes]:
    """A first word that begins with a byte-order mark would lose it, but for another before it."""
    return [codecs.BOM_UTF8] if content.words[0].startswith("\ufeff") else []


def _check_for_text(content: Content) -> None:
    def unfit(word: str) -> bool:
        spelling = word.encode()
        return breaks_line(word) or spelling.strip() != spelling or holds_values(spelling)

    content.refuse(unfit, "A text vector file")
    if spaced := next((word for word in content.words if " " in word), None):
        logging.getLogger("nearword").warning(
            "Words such as %r have a space in them. nearword reads this file back, but gensim "
            "will not; --format npy suits any tool.",
            spaced,
        )


def _headed(content: Content, rows: Iterable[bytes]) -> Iterator[bytes]:
    yield b"%d %d\n" % content.vectors.shape
    yield from rows


def _text_rows(content: Content) -> Iterator[bytes]:
    for words, vectors in content.blocks():
        yield lines(map(" ".join, zip(words, _numbers(vectors, " "), strict=True)))


def _matrix(content: Content) -> Iterator[bytes]:
    header = io.BytesIO()
    described = {"descr": "<f4", "fortran_order": False, "shape": content.vectors.shape}
    np.lib.format.write_array_header_1_0(header, described)
    yield header.getvalue()
    yield from (vectors.tobytes() for _, vectors in content.blocks())


def _numbers(vectors: Floats, separator: str) -> list[str]:
    """Each row in the fewest digits that read back as the same float32, never as a bare integer."""
    import pyarrow
    from pyarrow import compute

    texts = pyarrow.array(vectors.ravel()).cast(pyarrow.string())
    if (vectors == np.trunc(vectors)).any():
        texts = compute.replace_substring_regex(texts, r"^(-?\d+)$", r"\1.0")
    starts = np.arange(0, vectors.size + 1, vectors.shape[1], dtype=np.int32)
    return compute.binary_join(pyarrow.ListArray.from_arrays(starts, texts), separator).to_pylist()
