"""RTF, through striprtf."""

import re
from collections.abc import Iterator

import regex
from striprtf.striprtf import rtf_to_text

from nearword_trainer.documents.interface import Document, Paragraph

# striprtf ends a line and a paragraph alike, puts `|` after a cell, and prints a link's address.
REWRITES = {r"\line": r"\tab", r"\cell": r"\par", r"\nestcell": r"\par", "HYPERLINK": ""}
REWRITTEN = re.compile(r'\\\\|\\(?:line|cell|nestcell)(?![a-z])|HYPERLINK(?=\s+["\\])')

# A group of text that a tracked change deleted. Marked `\*`, it is passed over.
DELETED = regex.compile(r"\\deleted(?![a-z\d])(?<=(?<!\\)\{(?:\s*\\[a-z]+-?\d*)+)")


def read_rtf(document: Document) -> Iterator[Paragraph]:
    with document.source.open() as stream:
        content = stream.read().strip(b"\0 \t\r\n")
    if not content.startswith(b"{\\rtf") or not content.endswith(b"}"):
        raise ValueError("it does not start with {\\rtf and end with }")
    # As escapes, bytes beyond ASCII are decoded by the file's own code page.
    escaped = re.sub(rb"[\x80-\xff]", lambda byte: b"\\'%x" % byte[0][0], content).decode()
    rewritten = REWRITTEN.sub(
        lambda found: REWRITES.get(found[0], found[0]), DELETED.sub(r"\\*", escaped)
    )
    text = rtf_to_text(rewritten, errors=document.decoding.get("errors", "strict"))
    # RTF writes a character beyond U+FFFF as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return (Paragraph(" ".join(line.split())) for line in text.split("\n"))
