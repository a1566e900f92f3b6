"""RTF, through striprtf."""

import re
from collections.abc import Iterator

import regex
from striprtf.striprtf import rtf_to_text

from nearword_trainer.documents.interface import Document, Paragraph

# striprtf ends a line and a paragraph alike, puts `|` after a cell, and prints a link's address.
REWRITES = {r"\line": r"\tab", r"\cell": r"\par", r"\nestcell": r"\par", "HYPERLINK": ""}
REWRITTEN = re.compile(r'\\\\|\\(?:line|cell|nestcell)(?![a-z])|HYPERLINK(?=\s+["\\])')

# These patterns pass over an escaped character, and `(?&group)` is a group with all inside it.
SYNTAX = r"(?sx) (?(DEFINE) (?<group> \{ (?: [^\\{}]++ | \\. | (?&group) )*+ \} ))"
SYNTAX += r"\\[\\{}] (*SKIP)(*FAIL) |"
# Text that is hidden, or that a tracked change deleted, up to where that format ends.
UNSEEN = regex.compile(
    SYNTAX
    + r"""\\ (?<format> v | deleted ) 1? (?![a-z\d])
    (?: [^\\{}]++ | (?! \\ (?: (?P=format) 0 | plain ) ) \\. | (?&group) )*+"""
)
# striprtf would drop a footnote or an endnote, so it is passed as text between two noncharacters.
NOTE = regex.compile(
    SYNTAX + r"\{ \s* (?:\\\*)? \s* \\footnote (?<text> (?: [^\\{}]++ | \\. | (?&group) )*+ ) \}"
)
MARKED_NOTE = re.compile("\ufdd0([^\ufdd1]*)\ufdd1")


def read_rtf(document: Document) -> Iterator[Paragraph]:
    with document.source.open() as stream:
        content = stream.read().strip(b"\0 \t\r\n")
    if not content.startswith(b"{\\rtf") or not content.endswith(b"}"):
        raise ValueError("it does not start with {\\rtf and end with }")
    # As escapes, bytes beyond ASCII are decoded by the file's own code page.
    escaped = re.sub(rb"[\x80-\xff]", lambda byte: b"\\'%x" % byte[0][0], content).decode()
    marked = NOTE.sub("{\ufdd0{\\g<text>}\ufdd1}", UNSEEN.sub("{}", escaped))
    rewritten = REWRITTEN.sub(lambda found: REWRITES.get(found[0], found[0]), marked)
    text = rtf_to_text(rewritten, errors=document.decoding.get("errors", "strict"))
    # RTF writes a character beyond U+FFFF as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = "\n".join([MARKED_NOTE.sub("", text), *MARKED_NOTE.findall(text)]).split("\n")
    return (Paragraph(" ".join(line.split())) for line in lines)
