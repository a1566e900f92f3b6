"""The formats of documents, by extension. A format's library is imported only when it is used."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from nearword.runtime.errors import InvalidFile, NearwordError
from nearword_trainer.documents.interface import Document, Paragraph, Reader


class Format(NamedTuple):
    """A kind of document. `reader` is `module:function` in this package, and `needs` its imports.

    `hyphenated` says that words broken at the end of a line are always mended.
    """

    name: str
    reader: str
    needs: tuple[str, ...]
    remedy: str = "Check that it is whole and is what its name says."
    hyphenated: bool = False


SAVE_AGAIN = "Save it again, without a password."
AS_TEXT = "Mend it, or name it .txt and give `strip_markup=True`."
MARKUP = ("lxml", "w3lib")
HTML = Format("HTML", "markup:read_html", MARKUP, AS_TEXT)
XML = Format("XML", "markup:read_xml", MARKUP, AS_TEXT)
CONLLU = Format("CoNLL-U", "treebanks:read_conllu", ("conllu",))
PDF = Format("PDF", "pdf:read_pdf", ("pdfminer",), hyphenated=True)
FORMATS = {
    ".pdf": PDF,
    ".docx": Format("a Word file", "office:read_docx", ("mammoth", *MARKUP), SAVE_AGAIN),
    ".odt": Format("OpenDocument", "office:read_odt", MARKUP, SAVE_AGAIN),
    ".epub": Format("EPUB", "office:read_epub", MARKUP),
    ".rtf": Format("RTF", "rtf:read_rtf", ("striprtf",)),
    ".html": HTML,
    ".htm": HTML,
    ".xhtml": HTML,
    ".xml": XML,
    ".tei": XML,
    ".conllu": CONLLU,
    ".srt": Format("subtitles", "subtitles:read_srt", ("pysubs2", "webvtt")),
    ".vtt": Format("subtitles", "subtitles:read_vtt", ("pysubs2", "webvtt")),
}


def read_document(document: Document) -> Iterator[Paragraph]:
    """A document's paragraphs, by the reader that its extension names."""
    kind = FORMATS[document.source.suffix]
    reader: Reader = resolve_name(f"{__package__}.{kind.reader}")
    try:
        yield from (paragraph for paragraph in reader(document) if paragraph.text.strip())
    except NearwordError:
        raise
    except Exception as error:  # A damaged file can make a parser raise anything.
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InvalidFile(
            f"{document.source.name} cannot be read as {kind.name} ({cause}). {kind.remedy}"
        ) from error
