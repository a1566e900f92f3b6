"""A page's blocks of text, and their reading order by recursive XY-cut."""

from collections.abc import Callable
from typing import NamedTuple

# The lines of a block are at most this many ems apart. Their sizes vary, most of all after OCR.
MAX_LEADING, MAX_SIZE_RATIO = 1.55, 1.3


class TextLine(NamedTuple):
    """A line of text, with its type size and its place in points from the bottom left."""

    text: str
    size: float
    left: float
    right: float
    top: float


Block = list[TextLine]
Page = list[Block]


def find_blocks(lines: list[TextLine]) -> list[Block]:
    """Stack each line under one of its size that is just above it."""
    blocks: list[Block] = []
    near: list[Block] = []
    for line in sorted(lines, key=lambda line: -line.top):
        near = [block for block in near if block[-1].top - line.top < MAX_LEADING * block[-1].size]
        above = [x for x in near if x[-1].left < line.right and line.left < x[-1].right]
        if len(above) == 1 and 1 / MAX_SIZE_RATIO < above[0][-1].size / line.size < MAX_SIZE_RATIO:
            above[0].append(line)
        else:
            blocks.append([line])
            near.append(blocks[-1])
    return blocks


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
