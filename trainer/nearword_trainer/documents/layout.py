"""The reading order of a page's blocks of text, by recursive XY-cut.

pdfminer's own order, which clusters blocks by distance, often puts a right column before a left.
"""

from collections.abc import Callable
from typing import NamedTuple


class TextLine(NamedTuple):
    """A line of text, with its type size and its place in points from the bottom left."""

    text: str
    size: float
    left: float
    right: float
    top: float


Block = list[TextLine]
Page = list[Block]


def in_reading_order(blocks: list[Block]) -> list[Block]:
    """Columns from left to right, each from the top, between whatever spans them."""
    parts = _columns(blocks)
    if len(parts) < 2:
        parts = _sections(blocks)
    if len(parts) < 2:
        return sorted(blocks, key=_vertical_span)
    return [block for part in parts for block in in_reading_order(part)]


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return _cut(blocks, lambda block: (min(x.left for x in block), max(x.right for x in block)))


def _sections(blocks: list[Block]) -> list[list[Block]]:
    """Bands from the top. A gap that happens to cross every column does not end them."""
    sections: list[list[Block]] = []
    for band in _cut(blocks, _vertical_span):
        if sections and len(_columns(sections[-1])) > 1 and len(_columns(sections[-1] + band)) > 1:
            sections[-1] += band
        else:
            sections.append(band)
    return sections


def _vertical_span(block: Block) -> tuple[float, float]:
    return -block[0].top, block[-1].size - block[-1].top


def _cut(blocks: list[Block], span: Callable[[Block], tuple[float, float]]) -> list[list[Block]]:
    """Divide blocks at every gap between their spans."""
    parts: list[list[Block]] = []
    reached = float("-inf")
    for block in sorted(blocks, key=span):
        start, end = span(block)
        if start >= reached:
            parts.append([])
        parts[-1].append(block)
        reached = max(reached, end)
    return parts
