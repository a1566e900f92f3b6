"""Lists that were written into a cell as text, as pandas does when it saves a column of tokens."""

import ast
import json
import re
import warnings
from collections.abc import Sequence

from nearword.files.columns import ListCell
from nearword.runtime.errors import InvalidFile

STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
ITEM = re.compile(rf"({STRING})|(-?\d[\d.]*+)|(\.\.\.)")
# Python puts commas between items and numpy does not. A list of sentences has inner brackets.
LIST = re.compile(
    rf"\[[\s\[\],]*+(?:(?:u?(?:{STRING})|np\.str_\((?:{STRING})\)|-?\d[\d.]*+|\.\.\.|nan|None)"
    r"[\s\[\],]++)*+(?<=\])"
)
MAX_WORDS_IN_A_TOKEN = 6


def are_tokens(items: Sequence[str]) -> bool:
    """Whether a list's items are short enough to be tokens, rather than sentences."""
    return all(len(item.split()) <= MAX_WORDS_IN_A_TOKEN for item in items)


def saved_list(cell: str, file: str) -> ListCell | None:
    """The list in a cell such as `['a', 'b']` or numpy's `['a' 'b']`, or None if it is not one."""
    if not LIST.fullmatch(cell):
        return None
    items = ITEM.findall(cell)
    if len(items) == 1 and not items[0][0]:  # [1] and [...] are found in prose.
        return None
    if any(ellipsis for _, _, ellipsis in items):
        raise InvalidFile(
            f"{file} holds an array that numpy cut short with `...` when it was saved. Save the "
            "table as Parquet, or turn each array into a list first."
        )
    try:
        return ListCell([number or _unquoted(string) for string, number, _ in items])
    except (SyntaxError, ValueError):
        return None


def _unquoted(string: str) -> str:
    if "\\" not in string:
        return string[1:-1]
    try:
        return json.loads(string)  # Which, unlike Python, writes an emoji as two escapes.
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(string)
