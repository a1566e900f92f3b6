"""What a reader of documents takes and gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from nearword.files import Source
from nearword.files.source import Decoding

# Up to this size, a document may expand by any factor. Some readers hold it all in memory.
DOCUMENT_ALLOWANCE = 64_000_000
# A reader writes this noncharacter for a letter that it cannot recover. Its word is left out.
LOST = "\ufdd0"
SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"']*\s*\Z")


class Paragraph(NamedTuple):
    """A paragraph, whose line breaks end nothing. A PDF's has its `page`, such as `3` or `3-4`."""

    text: str
    page: str = ""


class Omission(NamedTuple):
    """Parts of a file that could not be read. `message` names the file and the remedy."""

    reason: str
    number: int
    message: str


@dataclass(frozen=True)
class Document:
    """A file to extract, with the options that readers need.

    `decoding` applies to the formats that are text and do not declare their own encoding.
    """

    source: Source
    decoding: Decoding
    lemmas: bool = False
    omissions: list[Omission] = field(default_factory=list)

    def omit(self, reason: str, number: int, message: str) -> None:
        """Record what had to be left out. `message` follows the file's name."""
        self.omissions.append(Omission(reason, number, f"{self.source.name} {message}"))


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text.rstrip()[-10:]))
