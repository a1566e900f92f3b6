"""Joining a PDF's lines into paragraphs, across columns and pages.

A PDF records only where its letters stand. A sentence that reaches the foot of a page goes on in
the next text of its size, past any footnote, page number or running head.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from nearword_trainer.documents.interface import Paragraph, ends_sentence
from nearword_trainer.documents.layout import Block, Page, TextLine

# Type that differs by more than this factor is of another kind: a heading, or a footnote.
SAME_SIZE = 1.15
# A line was broken for lack of room if it fills this share of its block, and this many ems.
# A line that stands alone fills its block whatever its length, so it needs more.
FULL_SHARE, FULL_EMS, LONE_FULL_EMS = 0.8, 12, 20
PAGE_NUMBER = re.compile(r"\W*(page )?(\d{1,3}( ?(of|/) ?\d+)?|[ivx]+)\W*", re.IGNORECASE)
SENTENCE_MARK = regex.compile(r"\p{Sentence_Terminal}")
BROKEN_WORD = regex.compile(r"\p{L}[\-\xad\u2010]\Z")


@dataclass
class _TextRun:
    """Lines that belong together. `full` says that the last reaches the right margin."""

    lines: list[TextLine]
    full: bool
    first_page: int
    last_page: int

    def paragraph(self) -> Paragraph:
        pages = dict.fromkeys([self.first_page, self.last_page])
        return Paragraph("\n".join(line.text for line in self.lines), "-".join(map(str, pages)))


def join_pages(pages: Sequence[Page]) -> list[Paragraph]:
    """The paragraphs of pages whose blocks are in reading order. Page numbers are left out."""
    margins = [_in_margins(page) for page in pages]
    repeats = Counter(key for lines in margins for key in set(map(_running_head, lines)))
    runs: list[_TextRun] = []
    latest: list[_TextRun] = []  # The last run of each size that may go on, the largest first
    for number, (page, margin) in enumerate(zip(pages, margins, strict=True), 1):
        is_prose = any(SENTENCE_MARK.search(line.text) for block in page for line in block)
        for run in (run for block in page for run in _split(block, number)):
            first = run.lines[0]
            if first in margin and PAGE_NUMBER.fullmatch(first.text):
                continue
            if first in margin and (repeats[_running_head(first)] > 1 or _is_title(run, page)):
                runs.append(run)
                continue
            while latest and latest[-1].lines[-1].size * SAME_SIZE < first.size:
                latest.pop()
            if latest and latest[-1].lines[-1].size <= first.size * SAME_SIZE:
                before = latest.pop()
                if _goes_on(before, run, is_prose):
                    latest.append(_extend(before, run, runs))
                    continue
            runs.append(run)
            latest.append(run)
    return [run.paragraph() for run in runs]


def _in_margins(page: Page) -> list[TextLine]:
    """The lines that stand alone at the very top or bottom of a page that has other text."""
    tops = [line.top for block in page for line in block]
    edges = (min(tops), max(tops)) if len(page) > 1 else ()
    alone = (block[0] for block in page if len(block) == 1)
    return [line for line in alone if any(abs(line.top - edge) < line.size for edge in edges)]


def _is_title(run: _TextRun, page: Page) -> bool:
    """Whether a line in the margin is at the top, and reads as no part of a sentence."""
    line = run.lines[0]
    at_top = all(other.top < line.top + line.size for block in page for other in block)
    in_sentence = run.full or line.text[0].islower() or BROKEN_WORD.search(line.text)
    return run.first_page > 1 and at_top and not (in_sentence or ends_sentence(line.text))


def _running_head(line: TextLine) -> str:
    return re.sub(r"[\d\s]+", "", line.text)


def _split(block: Block, page: int) -> Iterator[_TextRun]:
    """Divide a block where a sentence ends on a short line, or before an indent."""
    left = min(line.left for line in block)
    width = max(line.right for line in block) - left
    ems = FULL_EMS if len(block) > 1 else LONE_FULL_EMS

    def is_full(line: TextLine) -> bool:
        return line.right - left >= max(FULL_SHARE * width, ems * line.size)

    lines = [block[0]]
    for line, following in pairwise(block):
        is_short = line.right - left < FULL_SHARE * width
        if ends_sentence(line.text) and (is_short or following.left > line.left + line.size / 2):
            yield _TextRun(lines, is_full(line), page, page)
            lines = []
        lines.append(following)
    yield _TextRun(lines, is_full(block[-1]), page, page)


def _goes_on(before: _TextRun, after: _TextRun, is_prose: bool) -> bool:
    """Whether `after` continues a sentence. A page without sentences continues only a word."""
    end, pages_apart = before.lines[-1].text, after.first_page - before.last_page
    if ends_sentence(end) or pages_apart > 1:
        return False
    if BROKEN_WORD.search(end):
        return True
    unfinished = before.full or end.endswith(",") or after.lines[0].text[0].islower()
    return unfinished and (is_prose or not pages_apart)


def _extend(before: _TextRun, after: _TextRun, runs: list[_TextRun]) -> _TextRun:
    """Add `after` to `before`, and return the run that it now ends.

    On its third page a paragraph stops at the first line that ends a sentence, so that its pages
    still say where to look.
    """
    ends = (at for at, line in enumerate(after.lines, 1) if ends_sentence(line.text))
    is_long = after.last_page - before.first_page > 1
    taken = next(ends, len(after.lines)) if is_long else len(after.lines)
    before.lines += after.lines[:taken]
    before.full, before.last_page = after.full, after.last_page
    after.lines = after.lines[taken:]
    if not after.lines:
        return before
    runs.append(after)
    return after
