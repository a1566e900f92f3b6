"""Reading pasted HTML as the text that it shows."""

import html
import re

# Stricter than a browser, since most texts are not HTML: `x<y and z>2` and `<3` are left alone.
TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(script|style)\b[^<>]*+>.*?(?:</\1\s*>|\Z)
    | <[!?][a-z][^<>]*+>
    | </?(?P<name>[a-z][a-z\d:-]*+)(?:\s*+/?|\s[^<>=]*+=[^<>]*+)>""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
ENTITY = re.compile(r"&(?:\w{1,32}|#\d{1,7}|#x[\da-f]{1,6});", re.IGNORECASE | re.ASCII)
# These may stand inside a word. Any other tag parts two words.
INLINE = frozenset("a b em font i mark s small span strong sub sup u wbr".split())  # noqa: SIM905


def shown_text(text: str) -> str:
    """The text without its tags, comments and scripts, and with its entities decoded."""
    untagged = TAG.sub(lambda tag: "" if (tag["name"] or "").lower() in INLINE else " ", text)
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), untagged)
