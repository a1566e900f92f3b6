"""PDF, through pdfminer.six, which finds each page's blocks of text."""

import re
import zlib
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any
from unittest.mock import patch

from pdfminer.high_level import extract_pages
from pdfminer.layout import LAParams, LTChar, LTFigure, LTImage, LTTextBox
from pdfminer.pdfdocument import PDFEncryptionError

from nearword.files import Source
from nearword.files.archives import BLOCK, check_expansion
from nearword.runtime.errors import InvalidFile, abridged
from nearword_trainer.documents.interface import DOCUMENT_ALLOWANCE, Document, Omission, Paragraph
from nearword_trainer.documents.layout import Page, TextLine, in_reading_order
from nearword_trainer.documents.pages import join_pages

# What pdfminer prints for a glyph whose font does not say which letter it is.
UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")
# With the default margin of 2, the wide spaces of a justified column cut its lines in pieces.
LAYOUT = LAParams(all_texts=True, char_margin=6, boxes_flow=None)
# A scanner or a library may stamp a line or two on a page that is otherwise a picture.
STAMP_LINES, SCAN_SHARE = 2, 0.5
OCR = "Run OCR on it first, for example with `ocrmypdf --force-ocr`."


def read_pdf(document: Document) -> list[Paragraph]:
    source = document.source
    pages: list[Page] = []
    scans: list[str] = []
    try:
        # pdfminer has no limit of its own on what a stream expands to.
        with source.open_stored() as stream, patch("pdfminer.pdftypes.zlib", _LimitedZlib(source)):
            for page in extract_pages(stream, laparams=LAYOUT):  # type: ignore[arg-type]
                pages.append(list(_boxes(page)))
                if _is_scan(page, pages[-1]):
                    scans.append(str(len(pages)))
    except PDFEncryptionError as error:
        raise InvalidFile(
            f"{source.name} is locked with a password. Save a copy without it, for example with "
            "`qpdf --decrypt --password=PASSWORD`."
        ) from error
    if not pages:
        raise ValueError("it has no pages")
    if not any(pages):
        raise InvalidFile(f"{source.name} has no text: it may be a scan. {OCR}")
    if scans:
        where = f"page{'s' * (len(scans) > 1)} {abridged(scans)}"
        message = f"{source.name} has a picture in place of text on {where}. Is it a scan? {OCR}"
        document.omissions.append(Omission("PDF pages that are pictures", len(scans), message))
    return join_pages(list(map(in_reading_order, pages)))


def _is_scan(page: Any, blocks: Page) -> bool:
    """Whether a page has pictures and no text, or is mostly a picture with a stamp on it."""
    least = SCAN_SHARE * page.width * page.height if blocks else 0
    return sum(map(len, blocks)) <= STAMP_LINES and _picture_area(page) > least


def _picture_area(items: Iterable[Any]) -> float:
    return sum(
        item.width * item.height if isinstance(item, LTImage) else _picture_area(item)
        for item in items
        if isinstance(item, LTImage | LTFigure)
    )


def _boxes(items: Iterable[Any]) -> Iterator[list[TextLine]]:
    for item in items:
        if isinstance(item, LTFigure):
            yield from _boxes(item)
        elif isinstance(item, LTTextBox) and (lines := list(_lines(item))):
            yield lines


def _lines(box: LTTextBox) -> Iterator[TextLine]:
    for line in box:
        if text := " ".join(UNKNOWN_GLYPH.sub("", line.get_text()).split()):
            size = median(glyph.size for glyph in line if isinstance(glyph, LTChar))
            yield TextLine(text, size, line.x0, line.x1, line.y1)


class _LimitedZlib:
    """Stands in for the zlib module, and refuses a stream that expands past the limit."""

    error, decompressobj = zlib.error, zlib.decompressobj

    def __init__(self, source: Source) -> None:
        self._source = source

    def decompress(self, data: bytes) -> bytes:
        inflater, size, rest = zlib.decompressobj(), 0, data
        while rest and not inflater.eof:
            size += len(inflater.decompress(rest, BLOCK))
            check_expansion(self._source, size, DOCUMENT_ALLOWANCE)
            rest = inflater.unconsumed_tail
        return zlib.decompress(data)
