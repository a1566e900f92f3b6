"""Word files, through mammoth, after rewriting what it would drop or misread."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any
from zipfile import ZipFile

import mammoth
from lxml import etree

from nearword.runtime.errors import abridged
from nearword_trainer.documents import markup
from nearword_trainer.documents.elements import Element, Role
from nearword_trainer.documents.hidden import hidden_runs, parse, value
from nearword_trainer.documents.interface import Document, Paragraph
from nearword_trainer.documents.office import open_zip

TEXT_PART = re.compile(r"word/(document\d*|footnotes|endnotes|styles)\.xml")
IGNORED = re.compile(r"element was ignored: \S*?(\w+)$", re.MULTILINE)
WRAPPERS = ("{*}ruby", "{*}rubyBase", "{*}fldSimple", "{*}dir", "{*}bdo")


def read_docx(document: Document) -> Iterator[Paragraph]:
    copy = io.BytesIO()
    with open_zip(document.source) as archive, ZipFile(copy, "w") as written:
        names = archive.namelist()
        parts = {name: parse(archive.read(name)) for name in filter(TEXT_PART.fullmatch, names)}
        for run in hidden_runs(parts.values()):
            # mammoth pairs the marks of a field, of which only some may be hidden.
            run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")
        for name in names:
            content = _simplified(parts[name]) if name in parts else archive.read(name)
            written.writestr(name, content)
    converted = mammoth.convert_to_html(
        copy, convert_image=lambda _: [], include_embedded_style_map=False
    )
    ignored = IGNORED.findall("\n".join(warning.message for warning in converted.messages))
    elements = (x for part in parts.values() for tag in ignored for x in part.iter("{*}" + tag))
    # The rest of what it ignores is formatting.
    if lost := {x for x in elements if x.find(".//{*}t") is not None or "altChunk" in x.tag}:
        kinds = abridged(sorted({etree.QName(element).localname for element in lost}))
        message = f"has formulas or embedded parts ({kinds}). To read them, save it as PDF."
        document.omit("parts of Word files", len(lost), message)
    return markup.parse_html([converted.value], _role)


def _simplified(part: Any) -> Any:
    """A part's XML without ruby's readings, with plain breaks, and with drop caps rejoined."""
    etree.strip_elements(part, "{*}rt", "{*}rubyPr")
    etree.strip_tags(part, *WRAPPERS)
    for mark in part.iter("{*}br", "{*}cr", "{*}ptab"):
        mark.tag = etree.QName(etree.QName(mark).namespace, "br")
        mark.attrib.clear()
    for paragraph in part.findall(".//{*}framePr/../.."):
        following = next(paragraph.itersiblings("{*}p"), None)
        kind = value(paragraph, "{*}pPr/{*}framePr", "dropCap")
        if kind in ("drop", "margin") and following is not None:
            following[:0] = paragraph.findall(".//{*}r")
    return etree.tostring(part)


def _role(tag: str, attributes: Mapping[str, str], parent: Element) -> Role:
    """As in HTML, without the links that mammoth writes to a note and back."""
    if attributes.get("href", "").startswith(("#footnote-", "#endnote-")):
        return Role.HIDDEN
    return markup.html_role(tag, attributes, parent)
