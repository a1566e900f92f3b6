"""Removing tags and decoding entities in scraped text, for --strip-markup.

Such text is not HTML but holds bits of it, and an HTML parser would take `a<b` for a tag and drop
what follows. Here only a whole tag is removed, and only an entity with its semicolon is decoded.
"""

import html
from collections.abc import Iterable, Iterator

import regex

MARKUP = regex.compile(
    r"""
    <(?P<code>script|style)\b[^<>]*+>(?:[^<]++|<(?!/?(?P=code)\b))*+</(?P=code)\s*>
    | <!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->
    | <[!?][a-z][^<>]*+>
    | </?(?P<tag>[a-z][\w:-]*+)
        (?:\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?)*+\s*+/?>
    | (?P<colour>\x1b\[[\d;]*+m)
    | (?P<entity>&(?:[a-z][a-z\d]{1,31}|\#\d{1,7}|\#x[\da-f]{1,6});)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# These may stand inside a word. Any other tag is a space.
INLINE = regex.compile(r"(?i)a|abbr|b|big|code|em|font|hi|i|mark|s|small|span|strong|su[bp]|u|wbr")
# Markup up to this long is removed whole wherever a block ends.
LOOKAHEAD = 1 << 18


def strip_markup(text: str) -> str:
    return MARKUP.sub(_replacement, text) if "<" in text or "&" in text or "\x1b" in text else text


def strip_blocks(blocks: Iterable[str]) -> Iterator[str]:
    """`strip_markup` for a text in blocks, any of which may end inside a tag."""
    held = ""
    for block in blocks:
        text = held + block
        cut = max(0, len(text) - LOOKAHEAD)
        cut = next((m.end() for m in MARKUP.finditer(text) if m.start() < cut < m.end()), cut)
        yield strip_markup(text[:cut])
        held = text[cut:]
    yield strip_markup(held)


def _replacement(found: "regex.Match[str]") -> str:
    if found["entity"]:
        decoded = html.unescape(found[0])
        return " " if decoded.isspace() else decoded
    return "" if found["colour"] or INLINE.fullmatch(found["tag"] or "") else " "
