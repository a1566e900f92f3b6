"""HTML through lxml, and XML and TEI through expat. Both are streamed, and fetch nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html.entities import html5
from xml.parsers import expat

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, read_bom

from nearword_trainer.documents.elements import Element, ParagraphBuilder, Role, Roles
from nearword_trainer.documents.interface import LOST, Document, Paragraph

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
# A page's or a note's number would become part of the word beside it.
NUMBER_KINDS = {"pagebreak", "pagenum", "pageno", "x-ebookmaker-pageno", "noteref", "backlink"}

# TEI's names, with the few that JATS and DocBook have for the same things.
XML_PARAGRAPHS = frozenset(
    {"p", "para", "ab", "head", "item", "cell", "u", "speaker", "opener", "closer", "salute"}
    | {"signed", "dateline", "byline", "trailer", "td", "th", "li"}
)
XML_DIVISIONS = ("text", "front", "body", "back", "div", *(f"div{n}" for n in range(8)))
XML_ROLES = by_name(
    {
        Role.HIDDEN: "teiHeader facsimile standOff binaryObject fw del surplus metamark figDesc rt",
        Role.BLOCK: " ".join([*XML_PARAGRAPHS, *XML_DIVISIONS, "lg sp list table row"]),
        Role.INLINE: "hi emph c pc g seg add supplied unclear ex am damage corr reg expan "
        "sic orig abbr lem rdg b i em strong span sub sup italic bold sc emphasis",
        Role.WORD: "w s xref space forename surname roleName addrLine label",
        Role.LINE: "l lb pb cb br",
        Role.NOTE: "note footnote fn figure index indexterm",
        Role.CHOICE: "choice app",
        Role.TIGHT: "subst mod ruby",
    }
)
STAGE_DIRECTIONS = ("stage", "kinesic", "vocal", "incident", "pause")
UNEDITED = ("sic", "orig", "abbr")
WHOLE_WORDS = re.compile("word|line|para|page|editorial|sampling|foreign")


def read_html(document: Document) -> Iterator[Paragraph]:
    return parse_html(text_blocks(document), html_role)


def read_xml(document: Document) -> Iterator[Paragraph]:
    return parse_xml(text_blocks(document), _xml_role)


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


def parse_xml(blocks: Iterable[str] | Iterable[bytes], roles: Roles) -> Iterator[Paragraph]:
    builder, parser = ParagraphBuilder(roles), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    # Older TEI takes &eacute; and the like from a DTD. That is never read, but HTML has the names.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = lambda name, _: builder.data(html5.get(f"{name};", LOST))
    for block in blocks:
        parser.Parse(block)
        yield from builder.take()
    parser.Parse(b"", True)
    builder.close()
    yield from builder.take()


def html_role(tag: str, attributes: Mapping[str, str], parent: Element) -> Role:
    if "hidden" in attributes or HIDING_STYLE.search(attributes.get("style", "")):
        return Role.HIDDEN
    kinds = " ".join(attributes.get(name, "") for name in ("epub:type", "role", "class"))
    if tag in ("a", "span", "sup", "div") and NUMBER_KINDS & {*kinds.replace("doc-", "").split()}:
        return Role.HIDDEN
    if {tag, parent.tag} == {"a", "sup"}:
        return Role.WORD
    return HTML_ROLES.get(tag, Role.INLINE)


def _xml_role(tag: str, attributes: Mapping[str, str], parent: Element) -> Role:
    if attributes.get("break") == "no" or (tag == "lb" and attributes.get("type") == "inWord"):
        return Role.JOIN
    if (parent.tag == "choice" and tag in UNEDITED) or attributes.get("type") == "noteAnchor":
        return Role.HIDDEN
    if tag == "gap":
        return Role.ASIDE if WHOLE_WORDS.search(" ".join(attributes.values())) else Role.GAP
    if tag in STAGE_DIRECTIONS and parent.tag in XML_ROLES:  # Elsewhere it may be a record.
        return Role.ASIDE
    if (parent.tag, tag) == ("u", "seg") and not parent.has_text:
        return Role.BLOCK
    known = XML_ROLES.get(tag)
    if parent.has_text or known not in (None, Role.INLINE):
        return known or Role.INLINE
    # With no text around it, an element may be a field of a record.
    if parent.last_child is Role.FIELD:
        return Role.FIELD
    if parent.tag in XML_PARAGRAPHS or parent.role not in (Role.BLOCK, Role.FIELD):
        return known or (Role.WORD if parent.last_child else Role.INLINE)
    return known or Role.FIELD
