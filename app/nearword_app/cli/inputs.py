"""Turning arguments into the library's inputs: words, pairs and texts, typed or from a file."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Option

from nearword import InvalidRequest
from nearword.files.columns import column_key, list_columns
from nearword.files.tables import read_texts
from nearword.files.wordlists import read_named_lists, read_pairs, read_words

FILE_NAME = re.compile(
    r"-|(~|\.\.?)/[^,]+|/[^,]+/[^,]+|\w+://.+|.*\.(txt|csv|tsv|jsonl?|xls[xm]?)(\.\w+)?(#.*)?",
    re.IGNORECASE,
)

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The input files' text encoding. Default: utf-8.")
]
Lists = Annotated[
    str | None,
    Option(metavar="FILE", help="A JSON file or a table of word lists, to refer to by name."),
]


def word_list(value: str, encoding: str = "utf-8") -> list[str]:
    """The words of a file, or of a value such as `nurse,pilot`."""
    if _is_file(value):
        return read_words(value, encoding=encoding)
    if not (words := [word.strip() for word in value.split(",") if word.strip()]):
        raise InvalidRequest(
            f"{value!r} holds no words. Give a file, or words separated by commas."
        )
    return words


def pair_list(value: str, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The pairs of a file, or of a value such as `she:he,her:his`."""
    if _is_file(value):
        return read_pairs(value, encoding=encoding)
    pairs = [[word.strip() for word in re.split("[:/]", pair)] for pair in word_list(value)]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InvalidRequest(f"{value!r} is neither a file nor pairs written as she:he,her:his.")
    return [(first, second) for first, second in pairs]


def weat_lists(values: list[str], file: str | None, encoding: str) -> dict[str, list[str]]:
    """The lists x, y, a and b of an association test.

    Each value is the name of a list in `file`, a file of its own, or typed words.
    """
    named = {} if file is None else read_named_lists(file, encoding=encoding)
    by_key = {column_key(name): words for name, words in named.items()}
    lists = {}
    for role, value in zip("xyab", values, strict=True):
        words = named.get(value) or by_key.get(column_key(value)) or word_list(value, encoding)
        # With a file of lists, a lone word is a mistyped name far more often than a list.
        if named and words == [value]:
            remedy = " Say which values to use, as --help shows." if value == role else ""
            raise InvalidRequest(
                f"{file} has no list called {value!r}.{remedy} It has {list_columns(list(named))}.",
                role,
            )
        lists[role] = words
    return lists


def gather_texts(
    typed: list[str] | None, file: str | None, column: str | None, encoding: str
) -> list[str]:
    """The texts of a `Texts` argument, then those of a `TextsFile` option."""
    if not typed and file is None:
        raise InvalidRequest("Give some texts in quotes, or a file with --texts.", "texts")
    for text in typed or []:
        if Path(text).suffix.lower() in (".txt", ".csv", ".tsv", ".jsonl") and " " not in text:
            raise InvalidRequest(f"{text} looks like a file. Give it as --texts {text}.")
    read = [] if file is None else read_texts(file, column=column, encoding=encoding)
    return [*(typed or []), *read]


def column_names(values: list[str] | None) -> list[str]:
    """The names in a flag that may be repeated, or hold several separated by commas."""
    return [name.strip() for value in values or [] for name in value.split(",") if name.strip()]


def _is_file(value: str) -> bool:
    """Whether a value names a file, or looks as if it should.

    So a mistyped path is reported, and not looked up as a word.
    """
    return bool(FILE_NAME.fullmatch(value)) or os.path.isfile(value.partition("#")[0])  # noqa: PTH113
