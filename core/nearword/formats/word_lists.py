"""The file that names the rows of a bare matrix: a `.npy`'s words, or the Projector's metadata."""

import codecs
import json
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from nearword.files import Source, find_source, find_sources
from nearword.files.finding import StrPath
from nearword.files.header import WORD_HEADING, is_heading
from nearword.runtime.errors import InvalidFile

WORDS_SUFFIX = ".words.txt"
COUNTED = re.compile(rb"(.*\S)[ \t](\d{1,18})")
# As nearword, TensorFlow's tutorials, TensorBoard and gensim name the Projector's vectors.
PROJECTOR_VECTORS = re.compile(r"(?:vectors?|vecs|tensors?|embeddings?)(\.tsv(\.\w+)?)$", re.I)


def words_name(name: str) -> str:
    """The name of a matrix's word list: `vectors.words.txt` for `vectors.npy` or `.npy.gz`."""
    return re.sub(r"\.npy(\.gz|\.bz2|\.xz)?$", "", name, flags=re.IGNORECASE) + WORDS_SUFFIX


def find_vectors(file: StrPath, member: str | None) -> Source:
    """The vector file at a path. In a folder or zip of the Projector's files, it is the matrix."""
    if member is None and (Path(file).is_dir() or Path(file).suffix.lower() == ".zip"):
        sources = {source.name: source for source in find_sources([file])}
        paired = [name for name in sources if sources.keys() & _metadata_names(name)]
        if len(paired) == 1:
            return sources[paired[0]]
    return find_source(file, member=member)


def find_words(file: StrPath, matrix: Source, words: StrPath | None) -> Source | None:
    """A matrix's word list: the one given, perhaps in its archive, or one named after it."""
    name = PurePosixPath(matrix.name).name
    usual = [words_name(name), *_metadata_names(name)]
    if matrix.listed and not (words and Path(words).exists()):
        for member in [str(words)] if words else usual:
            with suppress(InvalidFile):
                return find_source(file, member=member)
    if words is not None:
        return find_source(words)
    beside = (Path(file).parent / name for name in usual)
    return next((find_source(path) for path in beside if path.is_file()), None)


def without_words(matrix: Source) -> InvalidFile:
    """The error for a matrix whose rows nothing names."""
    name = PurePosixPath(matrix.name).name
    usual = [*_metadata_names(name), words_name(name)][0]
    return InvalidFile(
        f"{matrix.name} holds numbers but no words, and there is no {usual} beside it. "
        "Give a file with one word for each row: `words`.",
        "words",
    )


def check_one_word_a_row(matrix: str, rows: int, word_list: Source, words: int) -> None:
    if words != rows:
        raise InvalidFile(
            f"{matrix} has {rows:,} rows and {word_list.name} has {words:,} words. "
            "Give one word for each row, with a header only above several columns.",
            "words",
        )


def read_words(source: Source) -> list[bytes]:
    """Read a word list. Each line stands for a row, so no comment or empty line is skipped."""
    with source.open() as stream:
        data = stream.read().removeprefix(codecs.BOM_UTF8)
    if source.suffix == ".json":
        return [word.encode(errors="surrogatepass") for word in _json_words(data, source.name)]
    if b"\0" in data and not source.name.endswith(WORDS_SUFFIX):
        raise InvalidFile(f"{source.name} is not text. Save the words as UTF-8, one on each line.")
    lines = data.rstrip(b"\r\n").splitlines()
    if source.name.endswith(WORDS_SUFFIX) or (source.suffix == ".tsv" and b"\t" not in data):
        return lines
    # word2vec and GloVe write a count after each word.
    counted = [match[1] for line in lines if (match := COUNTED.fullmatch(line.strip()))]
    if len(counted) == len(lines):
        return counted
    if b"\t" in lines[0].strip():
        return _metadata_words(lines)
    return [line.strip() for line in lines]


def _metadata_names(vectors: str) -> list[str]:
    """The usual names of the Projector's metadata, if `vectors` is a usual name of its vectors."""
    if not PROJECTOR_VECTORS.search(vectors):
        return []
    return [PROJECTOR_VECTORS.sub(rf"{stem}\1", vectors) for stem in ("metadata", "meta")]


def _metadata_words(lines: list[bytes]) -> list[bytes]:
    """The words in the Projector's metadata of several columns: a header, and no quotes."""
    header = lines[0].decode(errors="replace").split("\t")
    headed = [at for at, name in enumerate(header) if is_heading(name, WORD_HEADING)]
    place = next(iter(headed), int(header[0].lower() in ("", "index")))
    return [b"".join(line.split(b"\t")[place : place + 1]) for line in lines[1:]]


def _json_words(data: bytes, name: str) -> list[str]:
    with suppress(ValueError, TypeError, RecursionError):
        words = json.loads(data)
        if isinstance(words, dict) and sorted(words.values()) == list(range(len(words))):
            words = sorted(words, key=words.__getitem__)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return words
    raise InvalidFile(f"{name} should be a JSON list of words, or map each to its row from 0.")
