"""Reading a text that holds bits of HTML as the text that it shows.

Most such texts are not HTML, and an HTML parser would take `x<y` for a tag and drop what follows.
Here only a whole tag is removed, and only an entity with its semicolon is decoded.
"""

import html

import regex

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
    <(?P<element>script|style)\b[^<>]*+>{CODE}(?:<(?P=element){CODE}){{0,8}}+</(?P=element)\s*+>
    | <!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->
    | <[!?][a-z][^<>]*+>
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


def strip_markup(text: str) -> str:
    """The text without its tags, comments, scripts and colour codes, and with entities decoded."""
    return MARKUP.sub(_shown, text) if "<" in text or "&" in text or "\x1b" in text else text


def _shown(markup: "regex.Match[str]") -> str:
    if markup["entity"]:
        decoded = html.unescape(markup[0])
        return " " if decoded.isspace() else decoded
    return " " if markup["tag"] and not INLINE.fullmatch(markup["tag"]) else ""
