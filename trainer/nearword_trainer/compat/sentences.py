"""Text files as corpora of token lists, which can be read any number of times, and a tokenizer."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from nearword.compat.arguments import find_file
from nearword.files.finding import StrPath
from nearword.text.tokenizer import Tokenizer

MAX_SENTENCE_LENGTH = 10_000
READ_AT_ONCE = 1 << 16
LETTERS = Tokenizer(pattern=r"[^\W\d]+")


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """A text's runs of `min_len` to `max_len` letters, in lower case. `deacc` removes accents."""
    text = doc if isinstance(doc, str) else doc.decode(errors="ignore")
    if deacc:
        parts = unicodedata.normalize("NFD", text)
        text = "".join(part for part in parts if unicodedata.category(part) != "Mn")
    return [w for w in LETTERS.tokenize(text) if min_len <= len(w) <= max_len and w[0] != "_"]


class LineSentence:
    """A UTF-8 file, or an open one, with a sentence on each line and white space between words.

    A line is cut every `max_sentence_length` words. `limit` reads only the first lines.
    """

    def __init__(
        self, source: Any, max_sentence_length: int = MAX_SENTENCE_LENGTH, limit: int | None = None
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        if hasattr(self.source, "seek"):
            self.source.seek(0)
            yield from self._sentences(self.source)
        else:
            with find_file(self.source).open() as lines:
                yield from self._sentences(lines)

    def _sentences(self, lines: Iterable[str | bytes]) -> Iterator[list[str]]:
        length = self.max_sentence_length
        for line in islice(lines, self.limit):
            words = (line if isinstance(line, str) else line.decode()).split()
            for start in range(0, len(words), length):
                yield words[start : start + length]


class Text8Corpus:
    """A file that is one stream of words, like text8, cut every `max_sentence_length` words."""

    def __init__(self, fname: StrPath, max_sentence_length: int = MAX_SENTENCE_LENGTH) -> None:
        self.fname = fname
        self.max_sentence_length = max_sentence_length

    def __iter__(self) -> Iterator[list[str]]:
        words = chain.from_iterable(self._blocks())
        while sentence := list(islice(words, self.max_sentence_length)):
            yield sentence

    def _blocks(self) -> Iterator[list[str]]:
        with find_file(self.fname).open_text() as text:
            unfinished = ""
            while block := text.read(READ_AT_ONCE):
                words = (unfinished + block).split()
                unfinished = "" if block[-1].isspace() else words.pop()
                yield words
            yield unfinished.split()


class PathLineSentences:
    """`LineSentence` over each file in the folder `source`, by name. `limit` holds for each."""

    def __init__(
        self,
        source: StrPath,
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
    ) -> None:
        path = Path(source)
        if not path.exists():
            raise ValueError(f"{source} is neither a file nor a folder. Check the path.")
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        self.input_files = sorted(map(str, path.iterdir() if path.is_dir() else [path]))

    def __iter__(self) -> Iterator[list[str]]:
        for file in self.input_files:
            yield from LineSentence(file, self.max_sentence_length, self.limit)
