"""OpenDocument and EPUB files, which are zip archives of markup."""

import io
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from urllib.parse import unquote
from zipfile import ZipFile

from nearword.files import Source
from nearword.files.archives import check_expansion
from nearword.runtime.errors import InvalidFile
from nearword_trainer.documents import markup
from nearword_trainer.documents.elements import Element, Role
from nearword_trainer.documents.hidden import hiding_styles, parse
from nearword_trainer.documents.interface import DOCUMENT_ALLOWANCE, Document, Paragraph

ODT_ROLES = markup.by_name(
    {
        Role.HIDDEN: "annotation tracked-changes note-citation ruby-text title desc binary-data",
        Role.BLOCK: "p h",
        Role.WORD: "s tab",
        Role.BREAK: "line-break",
        Role.NOTE: "note frame",
    }
)


def read_odt(document: Document) -> Iterator[Paragraph]:
    with open_zip(document.source) as archive, archive.open("content.xml") as content:
        blocks = iter(partial(content.read, markup.BLOCK_CHARACTERS), b"")
        yield from markup.parse_xml(blocks, partial(_odt_role, hiding_styles(archive)))


def read_epub(document: Document) -> Iterator[Paragraph]:
    name = document.source.name
    with open_zip(document.source) as archive:
        locked = _attributes(archive, "META-INF/encryption.xml", "CipherReference")
        for path in _chapters(archive):
            if any(unquote(entry["URI"]) == path for entry in locked):
                raise InvalidFile(f"{name} is locked by DRM. Get a copy without it.")
            chapter = Source(f"{name}/{path}", partial(io.BytesIO, archive.read(path)))
            yield from markup.read_html(Document(chapter, {"encoding": "utf-8"}))


@contextmanager
def open_zip(source: Source) -> Iterator[ZipFile]:
    with source.open_stored() as stream, ZipFile(stream) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        check_expansion(source, expanded, DOCUMENT_ALLOWANCE)
        yield archive


def _odt_role(
    hiding: set[str | None], tag: str, attributes: Mapping[str, str], parent: Element
) -> Role:
    if attributes.get("text:display") == "none" or attributes.get("text:style-name") in hiding:
        return Role.HIDDEN
    return ODT_ROLES.get(tag, Role.INLINE)


def _chapters(archive: ZipFile) -> list[str]:
    """The paths of an EPUB's pages in reading order, without its table of contents."""
    package = _attributes(archive, "META-INF/container.xml", "rootfile")
    if not package:
        raise ValueError("it has no META-INF/container.xml")
    listing = package[0]["full-path"]
    pages = {
        item["id"]: posixpath.join(posixpath.dirname(listing), unquote(item["href"]))
        for item in _attributes(archive, listing, "item")
        if "html" in item["media-type"] and "nav" not in item.get("properties", "").split()
    }
    spine = dict.fromkeys(entry["idref"] for entry in _attributes(archive, listing, "itemref"))
    return [posixpath.normpath(pages[key]) for key in spine if key in pages]


def _attributes(archive: ZipFile, member: str, tag: str) -> list[dict[str, str]]:
    """The attributes of each element `tag` in an XML member, if the archive has that member."""
    if member not in archive.namelist():
        return []
    return [element.attrib for element in parse(archive.read(member)).iter(f"{{*}}{tag}")]
