"""What a reader of documents takes and gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from nearword.files import Source
from nearword.files.source import Decoding

# Up to this size, a document may expand by any factor. Some readers hold it all in memory.
DOCUMENT_ALLOWANCE = 64_000_000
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
    A reader adds to `omissions` what it had to leave out.
    """

    source: Source
    decoding: Decoding
    lemmas: bool = False
    omissions: list[Omission] = field(default_factory=list)


Reader = Callable[[Document], Iterable[Paragraph]]


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text.rstrip()[-10:]))
