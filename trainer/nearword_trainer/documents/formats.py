"""The formats of documents, by extension. A format's library is imported only when it is used."""

import re
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import NamedTuple

import regex

from nearword.files import Source
from nearword.files.source import DamagedFile
from nearword.runtime.errors import InvalidFile, NearwordError
from nearword_trainer.documents.interface import LOST, Document, Paragraph


class Format(NamedTuple):
    """A kind of document. `reader` is `module:function` in this package, and `needs` its imports.

    `hyphenated` says that words broken at the end of a line are always mended.
    `if_damaged` is the remedy for words that lost letters. A format with no reader is refused.
    """

    name: str
    reader: str
    needs: tuple[str, ...]
    remedy: str = "Check that it is whole and is what its name says."
    hyphenated: bool = False
    if_damaged: str = ""


OCR = "Run OCR on it first, for example with `ocrmypdf --force-ocr`."
SAVE_AGAIN = "Save it again, without a password."
AS_TEXT = "Mend it, or name it .txt and give `strip_markup=True`."
EXPAND = "Each has a gap, or an entity of a DTD, which `xmllint --loaddtd --noent` expands."
MARKUP = ("lxml", "w3lib")
CONLLU = Format("CoNLL-U", "treebanks:read_conllu", ("conllu",))
PDF = Format("PDF", "pdf:read_pdf", ("pypdfium2",), hyphenated=True, if_damaged=OCR)
WIKI_DUMP = Format("a MediaWiki dump", "", (), "wikiextractor --json")
OFFICE = Format("an office format", "", (), "soffice --convert-to pdf")
EXTENSIONS = {
    PDF: ".pdf",
    CONLLU: ".conllu",
    Format("a Word file", "word:read_docx", ("mammoth", *MARKUP), SAVE_AGAIN): ".docx .docm",
    Format("OpenDocument", "office:read_odt", MARKUP, SAVE_AGAIN): ".odt",
    Format("EPUB", "office:read_epub", MARKUP): ".epub",
    Format("RTF", "rtf:read_rtf", ("striprtf",)): ".rtf",
    Format("HTML", "markup:read_html", MARKUP, AS_TEXT): ".html .htm .xhtml",
    Format("XML", "markup:read_xml", MARKUP, AS_TEXT, if_damaged=EXPAND): ".xml .tei .nxml",
    Format("subtitles", "subtitles:read_cues", ("pysubs2",)): ".srt .vtt",
    Format("subtitles", "subtitles:read_substation", ("pysubs2",)): ".ass .ssa",
    OFFICE: ".doc .wpd .pages .fodt .ppt .pptx .odp",
    Format("LaTeX", "", (), "pandoc --to plain"): ".tex .latex",
    Format("wiki markup", "", (), "pandoc --from mediawiki --to plain"): ".wiki .mediawiki",
    Format("an e-book format", "", (), "ebook-convert"): ".mobi .azw .azw3 .fb2 .djvu",
    Format("PostScript", "", (), "ps2pdf"): ".ps",
    Format("a MIME message", "", (), "mhonarc"): ".eml .mbox .mht .mhtml",
    Format("a subtitle format", "", (), "ffmpeg -i FILE out.srt"): ".sub .sbv .smi",
}
FORMATS = {suffix: kind for kind, suffixes in EXTENSIONS.items() for suffix in suffixes.split()}
XML_ROOTS = {b"mediawiki": WIKI_DUMP, b"w:wordDocument": OFFICE, b"pkg:package": OFFICE}
XML_ROOT = re.compile(rb"\W*?(?:<\?[^>]*>\s*)*<([\w:]+)")
# Letters of scripts without spaces are left out of it, or it would be a whole clause.
WORD_PART = rf"(?:[[\w{LOST}]--[\p{{lb=ID}}\p{{lb=CJ}}\p{{lb=SA}}]]|\b['’\xad]\b|-\n)"
DAMAGED_WORD = regex.compile(rf"(?V1)(?:{WORD_PART}(?<!{LOST}))*+(*SKIP){LOST}{WORD_PART}*")


def check_readable(source: Source) -> None:
    """Refuse a format that no library reads well, and name the tool that converts it."""
    root = XML_ROOT.match(source.head())
    kind = XML_ROOTS.get(root[1] if root else b"") or FORMATS.get(source.suffix)
    if kind and not kind.reader:
        raise DamagedFile(
            f"{source.name} is {kind.name}, which nearword does not read. Convert it first, for "
            f"example with `{kind.remedy}`."
        )


def read_document(document: Document) -> Iterator[Paragraph]:
    """A document's paragraphs, by the reader that its extension names."""
    kind = FORMATS[document.source.suffix]
    reader, damaged = resolve_name(f"{__package__}.{kind.reader}"), 0
    try:
        for text, page in reader(document):
            text, number = DAMAGED_WORD.subn(" ", text) if LOST in text else (text, 0)
            damaged += number
            if text.strip():
                yield Paragraph(text, page)
    except NearwordError:
        raise
    except Exception as error:  # A damaged file can make a parser raise anything.
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InvalidFile(
            f"{document.source.name} cannot be read as {kind.name} ({cause}). {kind.remedy}"
        ) from error
    if damaged:
        message = f"has words with letters that cannot be read ({damaged:,}). {kind.if_damaged}"
        document.omit("damaged words", damaged, message)
