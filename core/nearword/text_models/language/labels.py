"""Labels for a language model's tokens, some of which are blank or only part of a character."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

import regex

from nearword.text_models.language.tokenizer import END, SPECIAL

END_OF_LINE, FRAGMENT = "(end of line)", "(part of a character)"
SPACE_SYMBOLS = {" ": "␣", "\t": "⇥", "\n": "↵", "\r": "↵"}
# A character can carry any number of marks.
MAX_LABEL = 100
GRAPHEME = regex.compile(r"\X")
INKLESS = regex.compile(r"[\s\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]*")
LONE_MARK = regex.compile(r"\A(?=\p{M})")


def label_of(token: str) -> str:
    """A token by itself, in a form that can be seen."""
    if token == SPECIAL[END]:
        return END_OF_LINE
    if not token or "\ufffd" in token:
        return f"{token.replace(chr(0xFFFD), '').strip()} {FRAGMENT}".lstrip()
    return _visible(token)


def labels_of(tokens: Sequence[str]) -> Iterator[str]:
    """Labels for tokens that spell a text out. Those that share a character each show all of it.

    An empty token is the beginning of the next one.
    """
    text, ends = "".join(tokens), list(accumulate(map(len, tokens)))
    edges = [0, *accumulate(map(len, GRAPHEME.findall(text)))]

    def shown(at: int) -> tuple[int, int]:
        start = ends[at] - len(tokens[at])
        end = ends[min(bisect_right(ends, start), len(ends) - 1)]
        return edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)]

    for (start, end), sharing in groupby(range(len(tokens)), shown):
        whole, count = text[start:end], len(list(sharing))
        label = label_of(whole) if whole in ("", SPECIAL[END]) else _visible(whole[:MAX_LABEL])
        yield from [f"{label} ({n}/{count})" for n in range(1, count + 1)] if count > 1 else [label]


def _visible(text: str) -> str:
    if INKLESS.fullmatch(text):
        return "".join(SPACE_SYMBOLS.get(c, f"U+{ord(c):04X}") for c in text)
    return LONE_MARK.sub("◌", text.strip())
