"""PDF, through PDFium."""

import base64
import re
import zlib
from contextlib import closing, suppress
from typing import Any

import pypdfium2

from nearword.files import Source
from nearword.files.archives import BLOCK, check_expansion
from nearword.runtime.errors import InvalidFile, abridged
from nearword_trainer.documents.formats import OCR
from nearword_trainer.documents.glyphs import read_lines
from nearword_trainer.documents.interface import DOCUMENT_ALLOWANCE, LOST, Document, Paragraph
from nearword_trainer.documents.layout import Page, find_blocks, in_reading_order
from nearword_trainer.documents.pages import join_pages

# A scanner or a library may stamp a line or two on a page that is otherwise a picture.
STAMP_LINES, SCAN_SHARE = 2, 0.5
STREAM = re.compile(rb">>\s*stream\r?\n")
A85 = re.compile(rb"[!-uz\s]+~>")
MAX_DEFLATE_RATIO = 1032


def read_pdf(document: Document) -> list[Paragraph]:
    name = document.source.name
    pages: list[Page] = []
    scans: list[str] = []
    with closing(_open(document.source)) as pdf:
        for page in pdf:
            with closing(page):
                blocks = map(find_blocks, read_lines(page.get_textpage()))
                pages.append([block for part in blocks for block in in_reading_order(part)])
                if _is_scan(page, pages[-1]):
                    scans.append(str(len(pages)))
    text = "".join(line.text for page in pages for block in page for line in block).replace(" ", "")
    if not text:
        raise InvalidFile(f"{name} has no text: it may be a scan. {OCR}")
    if (share := text.count(LOST) / len(text)) > SCAN_SHARE:
        raise InvalidFile(
            f"{name} is no better than a scan: its fonts do not say which letters {share:.0%} of "
            f"its characters are. {OCR}"
        )
    if scans:
        where = f"page{'s' * (len(scans) > 1)} {abridged(scans)}"
        message = f"has a picture in place of text on {where}. Is it a scan? {OCR}"
        document.omit("PDF pages that are pictures", len(scans), message)
    return join_pages(pages)


def _open(source: Source) -> Any:
    with source.open() as stream:
        content = stream.read()
    _check_streams(source, content)
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise
        raise InvalidFile(
            f"{source.name} is locked with a password. Save a copy without it, for example with "
            "`qpdf --decrypt --password=PASSWORD`."
        ) from error


def _check_streams(source: Source, content: bytes) -> None:
    """Refuse a stream that expands past the limit, since PDFium's own limit is a gigabyte."""
    for start in STREAM.finditer(content):
        header = content[content.rfind(b"obj", 0, start.end()) : start.end()]
        rest = content[start.end() : content.find(b"endstream", start.end())].rstrip()
        if len(rest) * MAX_DEFLATE_RATIO < DOCUMENT_ALLOWANCE or re.search(rb"/Image\b", header):
            continue
        with suppress(zlib.error):  # It is stored in another way, or locked.
            rest = base64.a85decode(rest, adobe=True) if A85.fullmatch(rest) else rest
            inflater, size = zlib.decompressobj(), 0
            while rest and not inflater.eof:
                size += len(inflater.decompress(rest, BLOCK))
                check_expansion(source, size, DOCUMENT_ALLOWANCE)
                rest = inflater.unconsumed_tail


def _is_scan(page: Any, blocks: Page) -> bool:
    """Whether a page has pictures and no text, or is mostly a picture with a stamp on it."""
    if sum(map(len, blocks)) > STAMP_LINES:
        return False
    pictures = (x.get_bounds() for x in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
    return bool(area > (SCAN_SHARE * page.get_width() * page.get_height() if blocks else 0))
