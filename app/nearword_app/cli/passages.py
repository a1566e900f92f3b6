"""Passages of a corpus as lines of text."""

from nearword.queries.passages import Passage


def cited(passage: Passage) -> str:
    source = [f"{name}: {value}" for name, value in passage.metadata.items() if value]
    return f"  {marked(passage)}  ({'; '.join([f'document {passage.document}', *source])})"


def marked(passage: Passage) -> str:
    text = passage.text
    for match in reversed(passage.matches):
        text = f"{text[: match.start]}[{text[match.start : match.end]}]{text[match.end :]}"
    return text
