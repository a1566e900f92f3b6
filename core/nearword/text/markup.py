"""Reading a text that holds bits of HTML as the text that it shows.

Most such texts are not HTML, and an HTML parser would take `x<y` for a tag and drop what follows.
Here only a whole tag is removed, and only an entity with its semicolon is decoded.
"""

import html
from collections.abc import Collection, Iterator
from heapq import merge
from html.entities import html5

import regex

STARTS = "<&\x1b"
NAME = r"[\w:.@-]++"
VALUE = r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+)"""
# The attributes that HTML writes without a value. Other bare words are prose: `x<y and z>2`.
SWITCH = (
    r"(?:allowfullscreen|async|autofocus|autoplay|checked|compact|controls|defer|disabled|hidden"
    r"|itemscope|loop|multiple|muted|noshade|nowrap|open|readonly|required|reversed|selected"
    r"|[a-z]++-[\w-]++)(?=[\s/>])(?!\s*+=)"
)
CODE = r"(?:[^<]++|<(?!/?(?P=element)\b))*+"
# Whatever may run past a `<` repeats a bounded number of times, which keeps the time linear.
MARKUP = regex.compile(
    rf"""
    (?P<escapes>(?-i:<U\+[0-9A-F]{{4,8}}>|<[89a-f][0-9a-f]>){{1,256}}+)
    | <(?P<element>script|style)\b[^<>]*+>{CODE}(?:<(?P=element){CODE}){{0,8}}+</(?P=element)\s*+>
    | <!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->
    | <[!?](?P<declared>[a-z]++)[^<>]*+>
    | </?(?P<tag>[a-z][\w:-]*+)(?:\s++{SWITCH})*+
        (?:\s++{NAME}{VALUE}(?:\s*+{NAME}(?:{VALUE})?+){{0,64}}+)?+\s*+/?>
    | \x1b\[[\d;]*+m
    | (?P<entity>&(?:[a-z][a-z\d]{{1,31}}|\#[0-9]{{1,7}}|\#x[0-9a-f]{{1,6}});)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# These may stand inside a word. Any other tag parts two words.
INLINE = regex.compile(
    r"(?i)a|abbr|acronym|b|bd[io]|big|cite|code|data|del|dfn|em|font|hi|i|ins|kbd|mark|nobr|s|samp"
    r"|small|span|strike|strong|su[bp]|time|tt|u|var|wbr"
)
CLOSING_TAG = regex.compile(r"</([A-Za-z][\w:-]*+)\s*+>")
# Tags that HTML need not close. After a letter, <P> is likelier to be a type's parameter.
UNCLOSED = regex.compile(r"<(?:(?i:br|hr|li|wbr)|p|(?<!\w<)P)\s*>")
ESCAPE = regex.compile(r"<(U\+)?(\w+)>")
BESIDE_LETTER = regex.compile(r"(?<=\p{L})|<..>\p{L}")


def find_markup(text: str) -> Iterator["regex.Match[str]"]:
    """Each piece of markup. Plain text is passed over far faster than a pattern would search it."""
    end = 0
    for start in merge(*(_places(mark, text) for mark in STARTS if mark in text)):
        if start >= end and (markup := MARKUP.match(text, start)):
            end = markup.end()
            yield markup


def strip_markup(text: str, closed: Collection[str] | None = None) -> str:
    """The text without its tags, comments, scripts and colour codes, and with entities decoded.

    Given the names of the elements that are `closed` in or near it, a bare tag of another name is
    kept, since it may be source code or a placeholder: `List<String>`, `<unk>`.
    """
    parts: list[str] = []
    end = 0
    for markup in find_markup(text):
        parts += text[end : markup.start()], _shown(closed, markup)
        end = markup.end()
    return "".join([*parts, text[end:]])


def strip_certain_markup(text: str) -> str:
    """`strip_markup` for a text that is not known to be HTML."""
    return (
        strip_markup(text, closed_elements(text)) if any(map(text.__contains__, STARTS)) else text
    )


def closed_elements(text: str) -> set[str]:
    return set(map(str.lower, CLOSING_TAG.findall(text))) if "<" in text else set()


def _places(mark: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(mark, at + 1)) >= 0:
        yield at


def _shown(closed: Collection[str] | None, markup: "regex.Match[str]") -> str:
    whole = markup[0]
    if markup["escapes"]:
        return _unescaped(markup, closed)
    if markup["entity"]:
        # `unescape` would also decode the start of a longer name, as in C's `&param;`.
        decoded = html.unescape(whole) if whole[1] == "#" or whole[1:] in html5 else whole
        return " " if decoded.isspace() else decoded
    if closed is not None and _may_be_text(markup, closed):
        return whole
    return " " if markup["tag"] and not INLINE.fullmatch(markup["tag"]) else ""


def _may_be_text(markup: "regex.Match[str]", closed: Collection[str]) -> bool:
    if markup["declared"]:
        return markup["declared"].lower() not in ("doctype", "xml")
    if not markup["tag"] or "=" in markup[0] or "/" in markup[0]:
        return False
    return markup["tag"].lower() not in closed and not UNCLOSED.match(markup.string, markup.start())


def _unescaped(markup: "regex.Match[str]", closed: Collection[str] | None) -> str:
    """The characters that R wrote as `<U+00E9>`, or as their bytes: `<c3><a9>`."""
    escapes = ESCAPE.findall(markup[0])
    text = "".join(chr(min(int(digits, 16), 0x10FFFF)) for _, digits in escapes)
    if len(escapes) == 1 and escapes[0][1].isalpha() and not escapes[0][0]:  # A tag, such as <dd>.
        return " " if closed is None or escapes[0][1] in closed else markup[0]
    if not all(is_character for is_character, _ in escapes):
        if len(escapes) == 1 and not BESIDE_LETTER.match(markup.string, markup.start()):
            return markup[0]
        text = regex.sub(r"[\x80-\xff]+", lambda run: _decoded(run[0].encode("latin-1")), text)
    # An emoji may be written as the two halves that UTF-16 has for it.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return regex.sub(r"\p{Cc}", " ", text)


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")
