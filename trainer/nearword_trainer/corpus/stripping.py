"""Stripping the markup of a text that is read in blocks."""

from collections.abc import Callable, Iterable, Iterator

from nearword.text.markup import closed_elements, find_markup, strip_markup

# Markup up to this long is removed whole wherever a block ends.
LOOKAHEAD = 1 << 18


def strip_blocks(
    blocks: Iterable[str], *, certain: bool = False, on_change: Callable[[], None] = lambda: None
) -> Iterator[str]:
    """`strip_markup` for a text in blocks, any of which may end inside a tag.

    With `certain`, what may be source code is kept. `on_change` is called if markup is found.
    """

    def stripped(text: str, end: int) -> str:
        shown = strip_markup(part := text[:end], closed_elements(text) if certain else None)
        if shown != part:
            on_change()
        return shown

    held = ""
    for block in blocks:
        text = held + block
        cut = max(0, len(text) - LOOKAHEAD)
        cut = next((m.end() for m in find_markup(text) if m.start() < cut < m.end()), cut)
        yield stripped(text, cut)
        held = text[cut:]
    yield stripped(held, len(held))
