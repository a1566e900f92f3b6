"""The text that Word and OpenDocument files hide, by its own format or by a style."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

OFF = ("0", "false", "off")


class Style(NamedTuple):
    """A style, which `hides` its text, shows it, or leaves that to its `parent`."""

    parent: str | None
    hides: bool | None


def hidden_runs(parts: Collection[Any]) -> list[Any]:
    """The runs that the XML parts of a Word file hide."""
    if all(part.find(".//{*}vanish") is None for part in parts):
        return []
    styles = {
        _attribute(style, "styleId"): Style(value(style, "{*}basedOn"), _vanishes(style))
        for part in parts
        for style in part.iterfind("{*}style")
    }
    return [run for part in parts for run in part.iter("{*}r") if _is_hidden(run, styles)]


def hiding_styles(archive: ZipFile) -> set[str | None]:
    """The names of an OpenDocument file's styles that hide their text."""
    parts = [archive.read(n) for n in ("styles.xml", "content.xml") if n in archive.namelist()]
    if not any(b'display="none"' in content for content in parts):
        return set()
    styles = {}
    for style in (style for content in parts for style in parse(content).iter("{*}style")):
        display = value(style, "{*}text-properties", "display")
        hides = None if display is None else display == "none"
        styles[_attribute(style, "name")] = Style(_attribute(style, "parent-style-name"), hides)
    return {name for name in styles if _hides(name, styles)}


def _is_hidden(run: Any, styles: Mapping[str | None, Style]) -> bool:
    """A run's own format decides, then its style, then its paragraph's."""
    paragraph = next(run.iterancestors("{*}p"), run)
    names = value(run, "{*}rPr/{*}rStyle"), value(paragraph, "{*}pPr/{*}pStyle")
    said = [_vanishes(run), *(_hides(name, styles) for name in names)]
    return next((hides for hides in said if hides is not None), False)


def _vanishes(element: Any) -> bool | None:
    mark = element.find("{*}rPr/{*}vanish")
    return None if mark is None else _attribute(mark, "val") not in OFF


def _hides(name: str | None, styles: Mapping[str | None, Style]) -> bool | None:
    for _ in styles:  # No longer, since parents may run in a circle.
        if name is None or name not in styles:
            break
        name, hides = styles[name]
        if hides is not None:
            return hides
    return None


def parse(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))


def value(element: Any, path: str, name: str = "val") -> str | None:
    found = element.find(path)
    return None if found is None else _attribute(found, name)


def _attribute(element: Any, name: str) -> str | None:
    """An attribute's value, whatever its namespace."""
    return next((text for key, text in element.items() if key.endswith(f"}}{name}")), None)
