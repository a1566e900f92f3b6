"""The one way in which commands take lists of words: typed out, or from a file."""

import os
import re
from typing import Annotated, Any

from typer import Argument, Option

from nearword import InvalidRequest
from nearword.files.wordlists import read_pairs, read_words

FILE_NAME = re.compile(
    r"-|(~|\.\.?)/[^,]+|/[^,]+/[^,]+|\w+://.+|.*\.(txt|csv|tsv|jsonl?|xls[xm]?)(\.\w+)?(#.*)?",
    re.IGNORECASE,
)

Words = Annotated[list[str] | None, Argument(metavar="[WORD]...", show_default=False)]
WordsFile = Annotated[
    str | None,
    Option(
        "--words",
        "--words-file",
        metavar="FILE",
        help="A file of words: one a line, CSV or JSON. FILE#NAME picks a column or list.",
    ),
]


def list_option(help: str, *names: str) -> Any:
    """An option for `word_list`."""
    return Option(*names, metavar="LIST", help=f"{help} A file, or words parted by commas.")


def pairs_option(help: str, *names: str) -> Any:
    """An option for `pair_list`."""
    return Option(*names, metavar="PAIRS", help=f"{help} A file, or pairs as she:he,her:his.")


def given_words(words: list[str] | None, file: str | None, encoding: str = "utf-8") -> list[str]:
    """The words of a `Words` argument, then those of a `WordsFile` option."""
    if not words and file is None:
        raise InvalidRequest("Give some words, or a file of them with --words.", "words")
    return [*(words or []), *([] if file is None else word_list(file, encoding))]


def word_list(value: str, encoding: str = "utf-8") -> list[str]:
    if _is_file(value):
        return read_words(value, encoding=encoding)
    if not (words := [word.strip() for word in value.split(",") if word.strip()]):
        raise InvalidRequest(f"{value!r} holds no words. Give a file, or words parted by commas.")
    return words


def optional_list(value: str | None, encoding: str = "utf-8") -> list[str] | None:
    return None if value is None else word_list(value, encoding)


def pair_list(value: str, encoding: str = "utf-8") -> list[tuple[str, str]]:
    if _is_file(value):
        return read_pairs(value, encoding=encoding)
    pairs = [[word.strip() for word in re.split("[:/]", pair)] for pair in word_list(value)]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InvalidRequest(f"{value!r} is neither a file nor pairs written as she:he,her:his.")
    return [(first, second) for first, second in pairs]


def _is_file(value: str) -> bool:
    """By its name too, so that a mistyped path is reported and not looked up as a word."""
    return bool(FILE_NAME.fullmatch(value)) or os.path.isfile(value.partition("#")[0])  # noqa: PTH113
