"""Reading fastText's `.bin`: settings, a dictionary, then a row for each word and n-gram bucket.

A word's vector is the mean of its own row and its n-grams'. The output matrix is never read.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearword.files import Source
from nearword.formats.binary import MAX_WORD_LENGTH
from nearword.formats.collecting import BATCH_BYTES, VectorBatch, VectorCollector
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content
from nearword.text.ngrams import MAX_NGRAM_LENGTH, NgramScheme
from nearword.vectors.subwords import subword_files

MAGIC = struct.pack("<i", 793712314)
NEWEST_VERSION = 12
SUPERVISED = 3
END_OF_LINE = b"</s>"
# dim, window, epochs, min count, negatives, word n-grams, loss, model, buckets, shortest and
# longest n-gram, update rate, subsample; then entries, words, labels and tokens.
HEADER = struct.Struct("<12id3iq")


class _FastTextHeader(NamedTuple):
    """The settings and dictionary sizes that an import needs from a model's header."""

    dim: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int
    entries: int
    words: int
    labels: int

    @classmethod
    def parse(cls, data: bytes) -> "_FastTextHeader":
        values = HEADER.unpack(data)
        return cls(values[0], *values[6:11], *values[13:16])

    @property
    def is_plausible(self) -> bool:
        kinds = 1 <= self.loss <= 4 and 1 <= self.model <= SUPERVISED
        sizes = 0 < self.dim < 1 << 16 and min(self.buckets, self.labels, self.words - 1) >= 0
        return kinds and sizes and self.entries == self.words + self.labels


@dataclass(frozen=True)
class ImportedVectors:
    """The contents of a vector file. `subwords` are the files of that part, if it has n-grams."""

    words: list[str]
    vectors: Floats
    counts: Ints | None = None
    subwords: dict[str, Content] | None = None


def is_fasttext(head: bytes) -> bool:
    """Whether these first bytes are a fastText model's. Those before 2017 have no magic number."""
    old = len(head) >= HEADER.size and _FastTextHeader.parse(head[: HEADER.size]).is_plausible
    return old or head.startswith(MAGIC)


def read_fasttext(
    source: Source, limit: int | None, encoding: str, scratch: Path, progress: Progress
) -> ImportedVectors:
    """Read a fastText model, and compose the vectors of its first `limit` words.

    The buckets go to a file in `scratch` as they come, since they can take gigabytes.
    """
    with source.open() as stream:
        reader = _FastTextReader(stream, source.name)
        header, entries = reader.read_dictionary()
        entries, scheme = entries[:limit], _scheme(source.name, header, encoding)
        size = 4 * header.dim
        word_rows = bytearray()
        for chunk in reader.chunks(len(entries) * size):
            word_rows += chunk
        buckets = None
        if scheme:
            for _ in reader.chunks((header.words - len(entries)) * size):
                pass
            buckets = reader.save_buckets(header, scratch / "buckets.npy", progress)
    spellings = [spelling for spelling, _ in entries]
    rows = np.frombuffer(word_rows, "<f4").reshape(-1, header.dim)
    collector, step = VectorCollector(source.name, "word", encoding), BATCH_BYTES // size
    for start in range(0, len(rows), step):
        batch, vectors = spellings[start : start + step], rows[start : start + step]
        if scheme and buckets:
            vectors = _with_ngrams(batch, vectors, scheme, np.load(buckets, "r"))
        collector.add(VectorBatch(batch, vectors, range(start + 1, start + len(batch) + 1)))
        progress(Step("Composing", start + len(batch), len(rows)))
    words, vectors = collector.finish()
    count_of = {word.decode(encoding, "backslashreplace"): n for word, n in reversed(entries)}
    counts = np.array([count_of[word] for word in words], np.int64)
    # A dictionary that took in pretrained words may have lost its order, and its counts' meaning.
    descending = (np.diff(counts) <= 0).all() and counts[-1] >= 0
    files = subword_files(scheme, buckets) if scheme and buckets else None
    return ImportedVectors(words, vectors, counts if descending else None, files)


def _scheme(name: str, header: _FastTextHeader, encoding: str) -> NgramScheme | None:
    shortest = max(1, header.shortest)
    if header.longest < shortest or not header.buckets:
        return None
    if header.longest > MAX_NGRAM_LENGTH:
        raise InvalidFile(
            f"{name} has n-grams of {header.longest:,} characters, and nearword reads up to "
            f"{MAX_NGRAM_LENGTH}. Import its .vec file."
        )
    return NgramScheme(shortest, header.longest, header.buckets, encoding)


def _with_ngrams(
    spellings: list[bytes], word_rows: Floats, scheme: NgramScheme, buckets: Floats
) -> Floats:
    """Each word's vector: the mean of its own row and its n-grams' rows."""
    bags = scheme.hashed(spellings)
    bags = bags.filtered(np.repeat([word != END_OF_LINE for word in spellings], bags.sizes))
    return (word_rows + bags.sums(buckets)) / (1 + bags.sizes[:, None]).astype(np.float32)


class _FastTextReader:
    """Parses a model's sections in order.

    It trusts no stated size: memory grows only with the bytes that are really there.
    """

    def __init__(self, stream: BufferedReader, name: str) -> None:
        self._stream, self._name = stream, name

    def read_dictionary(self) -> tuple[_FastTextHeader, list[tuple[bytes, int]]]:
        """Read all before the matrix: the header, and the words with their counts, not labels."""
        new = self._stream.peek(len(MAGIC)).startswith(MAGIC)
        version = self._numbers("<2i")[1] if new else 0
        if version > NEWEST_VERSION:
            raise InvalidFile(
                f"{self._name} is in fastText's format {version}, and nearword reads up to "
                f"{NEWEST_VERSION}. Import its .vec file."
            )
        header = _FastTextHeader.parse(self._bytes(HEADER.size))
        if not header.is_plausible:
            raise self._damaged("its settings make no sense")
        if header.model == SUPERVISED and version < NEWEST_VERSION:
            header = header._replace(longest=0)  # Older classifiers ignored the setting.
        pruned = self._numbers("<q")[0] if new else -1
        entries = [(self._word(), self._numbers("<qb")[0]) for _ in range(header.entries)]
        if pruned >= 0 or (new and self._numbers("<?")[0]):
            raise InvalidFile(
                f"{self._name} is a quantized fastText model. Import the .bin or .vec that it "
                "was made from."
            )
        if self._numbers("<2q") != (header.words + header.buckets, header.dim):
            raise self._damaged("its matrix does not match its dictionary")
        return header, entries[: header.words]

    def save_buckets(self, header: _FastTextHeader, path: Path, progress: Progress) -> Path:
        shape, size, done = (header.buckets, header.dim), 4 * header.dim, 0
        with path.open("wb") as file:
            description = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, description)
            for chunk in self.chunks(header.buckets * size):
                if not np.isfinite(np.frombuffer(chunk, "<f4")).all():
                    raise self._damaged("an n-gram's vector holds a NaN or an infinity")
                done += file.write(chunk)
                progress(Step("Reading", done // size, header.buckets, "n-grams"))
        return path

    def chunks(self, size: int) -> Iterator[bytes]:
        for start in range(0, size, BATCH_BYTES):
            yield self._bytes(min(BATCH_BYTES, size - start))

    def _word(self) -> bytes:
        word = bytearray()
        while (byte := self._bytes(1)) != b"\0":
            word += byte
            if len(word) > MAX_WORD_LENGTH:
                raise self._damaged(f"a word is longer than {MAX_WORD_LENGTH:,} bytes")
        return bytes(word)

    def _numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._bytes(struct.calcsize(layout)))

    def _bytes(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise InvalidFile(f"{self._name} is truncated. Copy or download it again.")
        return data

    def _damaged(self, cause: str) -> InvalidFile:
        return InvalidFile(
            f"{self._name} is a damaged fastText model: {cause}. Copy or download it again."
        )
