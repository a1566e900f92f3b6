"""The flags that define an axis or an association test."""

from typing import Annotated

from typer import Option

from nearword import InvalidRequest
from nearword.bias.presets import Pair
from nearword.files.columns import column_key, list_columns
from nearword.files.wordlists import read_named_lists
from nearword_app.cli.word_arguments import pair_list, pairs_option, word_list

AxisPairs = Annotated[
    str | None, pairs_option("The pairs that define the axis, the positive end first.", "--pairs")
]
Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="A built-in axis; see `nearword presets`. Default: gender."),
]
Lists = Annotated[
    str | None,
    Option(metavar="FILE", help="Named word lists, in JSON or as columns, to refer to by name."),
]


def axis_pairs(value: str | None, encoding: str) -> list[Pair] | None:
    return None if value is None else pair_list(value, encoding)


def weat_lists(four: list[str], file: str | None, encoding: str) -> dict[str, list[str]]:
    """x, y, a and b: each a list of `file` by name, a file of its own, or typed words."""
    named = {} if file is None else read_named_lists(file, encoding=encoding)
    by_key = {column_key(name): words for name, words in named.items()}
    lists = {}
    for role, value in zip("xyab", four, strict=True):
        words = named.get(value) or by_key.get(column_key(value)) or word_list(value, encoding)
        # With a file of lists, a lone word is a mistyped name far more often than a list.
        if named and words == [value]:
            remedy = " Say which four to use, as --help shows." if value == role else ""
            raise InvalidRequest(
                f"{file} has no list called {value!r}.{remedy} It has {list_columns(list(named))}.",
                role,
            )
        lists[role] = words
    return lists
