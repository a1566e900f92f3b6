"""HTML through lxml, and XML and TEI through expat. Both are streamed, and fetch nothing."""

import html.entities
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from xml.parsers import expat

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, read_bom

from nearword.runtime.errors import abridged
from nearword_trainer.documents.elements import Element, ParagraphBuilder, Role, Roles
from nearword_trainer.documents.interface import Document, Omission, Paragraph

BLOCK_CHARACTERS = 1 << 16


def by_name(names: Mapping[Role, str]) -> dict[str, Role]:
    """Each element's role, from each role's element names."""
    return {name: role for role, listed in names.items() for name in listed.split()}


HTML_ROLES = by_name(
    {
        Role.HIDDEN: "script style title template noscript iframe svg datalist rt rp annotation "
        "audio canvas noembed noframes video",
        Role.BLOCK: "address article aside blockquote body caption center dd details dialog div "
        "dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main "
        "menu nav ol option p section summary table td th tr ul",
        Role.PREFORMATTED: "pre textarea",
        Role.WORD: "button label select",
        Role.BREAK: "br",
    }
)
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)

# TEI's names, with the few that JATS and DocBook have for the same things.
XML_PARAGRAPHS = frozenset(
    {"p", "para", "ab", "head", "item", "cell", "u", "speaker", "opener", "closer", "salute"}
    | {"signed", "dateline", "byline", "trailer", "td", "th", "li"}
)
XML_DIVISIONS = ("text", "front", "body", "back", "div", *(f"div{n}" for n in range(8)))
XML_ROLES = by_name(
    {
        Role.HIDDEN: "teiHeader facsimile standOff binaryObject fw del gap figDesc",
        Role.BLOCK: " ".join([*XML_PARAGRAPHS, *XML_DIVISIONS, "lg sp list table row"]),
        Role.INLINE: "hi emph c pc g seg add supplied unclear ex am damage subst corr reg expan "
        "sic orig abbr lem rdg b i em strong span sub sup italic bold sc emphasis",
        Role.WORD: "w s xref space forename surname roleName addrLine label stage",
        Role.LINE: "l lb pb cb br",
        Role.NOTE: "note footnote fn figure index indexterm",
        Role.CHOICE: "choice app",
    }
)
UNEDITED = ("sic", "orig", "abbr")


def read_html(document: Document) -> Iterator[Paragraph]:
    return parse_html(text_blocks(document), html_role)


def read_xml(document: Document) -> Iterator[Paragraph]:
    unknown: Counter[str] = Counter()
    yield from parse_xml(text_blocks(document), _xml_role, unknown)
    if unknown:
        message = (
            f"{document.source.name} uses {abridged(list(unknown))} from a DTD, which is never "
            "read. Expand them first, for example with `xmllint --loaddtd --noent`."
        )
        document.omissions.append(Omission("undefined XML entities", unknown.total(), message))


def text_blocks(document: Document) -> Iterator[str]:
    """A file's text, in the encoding that it declares or else in the corpus's."""
    head, decoding = document.source.head(), document.decoding.copy()
    if declared := read_bom(head)[0] or html_body_declared_encoding(head):
        decoding["encoding"] = declared
    with document.source.open_text(**decoding) as text:
        yield text.read(BLOCK_CHARACTERS).lstrip("\ufeff \t\n")
        yield from iter(lambda: text.read(BLOCK_CHARACTERS), "")


def parse_html(blocks: Iterable[str], roles: Roles) -> Iterator[Paragraph]:
    builder = ParagraphBuilder(roles)
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    parser.feed(b"<!doctype html>")  # Without it, an empty page would be an error.
    for block in blocks:
        parser.feed(block.encode(errors="replace"))
        yield from builder.take()
    parser.close()
    yield from builder.take()


def parse_xml(
    blocks: Iterable[str] | Iterable[bytes], roles: Roles, unknown: Counter[str] | None = None
) -> Iterator[Paragraph]:
    """The paragraphs of an XML text. Entities that are left out are counted in `unknown`."""

    def undefined_entity(name: str, _: bool) -> None:
        if text := html.entities.html5.get(f"{name};"):
            builder.data(text)
        elif unknown is not None and builder.is_reading:
            unknown[f"&{name};"] += 1

    builder, parser = ParagraphBuilder(roles), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    # Older TEI takes &eacute; and the like from a DTD. That is never read, but HTML has the names.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = undefined_entity
    for block in blocks:
        parser.Parse(block)
        yield from builder.take()
    parser.Parse(b"", True)
    builder.close()
    yield from builder.take()


def html_role(tag: str, attributes: Mapping[str, str], parent: Element) -> Role:
    if "hidden" in attributes or HIDING_STYLE.search(attributes.get("style", "")):
        return Role.HIDDEN
    # A note's number would become part of the word before it.
    if attributes.get("epub:type") == "noteref" or attributes.get("role") == "doc-noteref":
        return Role.HIDDEN
    if {tag, parent.tag} == {"a", "sup"}:
        return Role.WORD
    return HTML_ROLES.get(tag, Role.INLINE)


def _xml_role(tag: str, attributes: Mapping[str, str], parent: Element) -> Role:
    if attributes.get("break") == "no" or (tag == "lb" and attributes.get("type") == "inWord"):
        return Role.JOIN
    if (parent.tag == "choice" and tag in UNEDITED) or attributes.get("type") == "noteAnchor":
        return Role.HIDDEN
    known = XML_ROLES.get(tag)
    if parent.has_text or known not in (None, Role.INLINE):
        return known or Role.INLINE
    # With no text around it, an element may be a field of a record.
    if parent.last_child is Role.FIELD:
        return Role.FIELD
    if parent.tag in XML_PARAGRAPHS or parent.role not in (Role.BLOCK, Role.FIELD):
        return known or (Role.WORD if parent.last_child else Role.INLINE)
    return known or Role.FIELD
