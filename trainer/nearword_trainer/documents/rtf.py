"""RTF. striprtf's parser misreads pictures, fonts and hidden text, so only its tables are used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from striprtf.striprtf import charset_map, destinations, specialchars

from nearword_trainer.documents.interface import Document, Paragraph

TOKEN = re.compile(
    rb"(\\\*\s*)?\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL
)
CHARACTERS = specialchars | dict.fromkeys(["cell", "nestcell", "\r"], "\n")
CHARACTERS |= {"line": " ", "column": " ", "_": "-", "zwnj": "\u200c", "zwj": "\u200d"}
NOTES = {"footnote", "shptxt", "dptxbxtext"}
# The groups that hold text, or may hold a text box.
READ = NOTES | {"shp", "shpgrp", "shpinst", "do", "upr", "ud"}
CODE_PAGES = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}


@dataclass
class _Group:
    """The state within a pair of braces. `pieces` takes its text, as codecs and bytes."""

    pieces: list[tuple[str, bytes]]
    font: int | None = None
    fallback_length: int = 1
    hidden_by: frozenset[str] = frozenset()

    def add(self, codec: str, text: bytes) -> None:
        if not self.hidden_by:
            self.pieces.append((codec, text))


def read_rtf(document: Document) -> Iterator[Paragraph]:
    with document.source.open() as stream:
        content = stream.read().strip(b"\0 \t\r\n")
    if not content.startswith(b"{\\rtf") or not content.endswith(b"}"):
        raise ValueError("it does not start with {\\rtf and end with }")
    errors = document.decoding.get("errors", "strict")
    for pieces in _parse(content):
        runs = groupby(pieces, itemgetter(0))
        text = "".join(b"".join(x for _, x in run).decode(codec, errors) for codec, run in runs)
        yield from (Paragraph(" ".join(line.split())) for line in text.split("\n"))


def _parse(content: bytes) -> list[list[tuple[str, bytes]]]:
    """The pieces of the body, and then those of each note and text box."""
    groups, codecs = [_Group([])], dict[int | None, str]()
    texts, code_page, default_font, at, to_skip = [groups[0].pieces], "cp1252", 0, 0, 0
    while token := TOKEN.search(content, at):
        starred, name, digits, hexadecimal, symbol, brace, text = token.groups()
        word, number = (name or symbol or b"").decode("latin-1"), int(digits or 1)
        group, at = groups[-1], token.end()
        if text := bytes.fromhex(hexadecimal.decode()) if hexadecimal else text:
            font = default_font if group.font is None else group.font
            group.add(codecs.get(font, code_page), text[to_skip:])
        to_skip = max(0, to_skip - len(text)) if text else 0
        if brace == b"{":
            groups.append(replace(group))
        elif brace and len(groups) > 1:
            groups.pop()
        elif word == "bin":
            at += max(0, number)
        elif word == "u":  # What follows it is for programs that know no Unicode.
            group.add("utf-16-le", (number % 0x10000).to_bytes(2, "little"))
            to_skip = group.fallback_length
        elif word in CHARACTERS:
            group.add("utf-16-le", CHARACTERS[word].encode("utf-16-le"))
        elif word in NOTES:
            texts.append([])
            group.pieces = texts[-1]
        elif word in ("v", "deleted", "upr", "ud"):  # \upr is a fallback, up to its \ud.
            hides, cause = number and word != "ud", {word.replace("ud", "upr")}
            group.hidden_by = group.hidden_by | cause if hides else group.hidden_by - cause
        elif word not in READ and (starred or word in destinations or word == "listtext"):
            group.hidden_by |= {"destination"}
        elif word == "plain":
            group.font, group.hidden_by = None, group.hidden_by - {"v", "deleted"}
        elif word == "f":
            group.font = number
        elif word == "uc":
            group.fallback_length = number
        elif word == "deff":
            default_font = number
        elif word == "fcharset" and number in charset_map:
            codecs[group.font] = charset_map[number]
        elif word in CODE_PAGES or (word == "ansicpg" and number):
            code_page = CODE_PAGES.get(word, "mac_roman" if number == 10000 else f"cp{number}")
    return texts
