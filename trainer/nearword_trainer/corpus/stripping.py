"""Stripping the markup of a text that is read in blocks."""

from collections.abc import Iterable, Iterator

from nearword.text.markup import MARKUP, strip_markup

# Markup up to this long is removed whole wherever a block ends.
LOOKAHEAD = 1 << 18


def strip_blocks(blocks: Iterable[str]) -> Iterator[str]:
    """`strip_markup` for a text in blocks, any of which may end inside a tag."""
    held = ""
    for block in blocks:
        text = held + block
        cut = max(0, len(text) - LOOKAHEAD)
        cut = next((m.end() for m in MARKUP.finditer(text) if m.start() < cut < m.end()), cut)
        yield strip_markup(text[:cut])
        held = text[cut:]
    yield strip_markup(held)
