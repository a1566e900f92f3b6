"""CoNLL-U, through the conllu package. Each sentence is a paragraph."""

from collections.abc import Iterator

import conllu

from nearword.runtime.errors import InvalidFile
from nearword.text.tokenizer import token_line
from nearword_trainer.documents.interface import Document, Paragraph

# The later fields are not parsed, which is quicker and forgives what taggers put in them.
FIELDS = ("id", "form", "lemma")
MISSING = "_"


def read_conllu(document: Document) -> Iterator[Paragraph]:
    field, found = "lemma" if document.lemmas else "form", False
    with document.source.open_text(**document.decoding) as text:
        for sentence in conllu.parse_incr(text, fields=FIELDS):
            # A range such as 1-2 repeats the words that follow it, and 1.1 was never written.
            words = [word for word in sentence if isinstance(word["id"], int)]
            found = found or any(word[field] != MISSING for word in words)
            yield Paragraph(
                token_line([w["form" if w[field] == MISSING else field] for w in words])
            )
    if document.lemmas and not found:
        raise InvalidFile(f"{document.source.name} has no lemmas. Leave out `lemmas`.")
