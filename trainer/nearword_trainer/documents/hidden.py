"""The text that Word and OpenDocument files hide, by its own format or by a style."""

import io
from collections.abc import Mapping
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

OFF = ("0", "false", "off")


class Style(NamedTuple):
    """A style, which `hides` its text, shows it, or leaves that to its `parent`."""

    parent: str | None
    hides: bool | None


def without_hidden_runs(archive: ZipFile) -> IO[bytes] | None:
    """A copy of a Word file without its hidden runs, or None if it hides nothing."""
    parts = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    if not any(b"vanish" in content for content in parts.values()):
        return None
    trees = {name: _parse(content) for name, content in parts.items() if name.startswith("word/")}
    styles = {
        _attribute(style, "styleId"): Style(_value(style, "{*}basedOn"), _vanishes(style))
        for tree in trees.values()
        for style in tree.iterfind("{*}style")
    }
    copy = io.BytesIO()
    with ZipFile(copy, "w") as written:
        for name in archive.namelist():
            if name not in trees:
                written.writestr(name, archive.read(name))
                continue
            for run in list(trees[name].iter("{*}r")):
                if _is_hidden(run, styles):
                    # mammoth pairs the marks of a field, of which only some may be hidden.
                    run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")
            written.writestr(name, etree.tostring(trees[name]))
    return copy


def hiding_styles(archive: ZipFile) -> set[str | None]:
    """The names of an OpenDocument file's styles that hide their text."""
    parts = [archive.read(n) for n in ("styles.xml", "content.xml") if n in archive.namelist()]
    if not any(b'display="none"' in content for content in parts):
        return set()
    styles = {}
    for style in (style for content in parts for style in _parse(content).iter("{*}style")):
        display = _value(style, "{*}text-properties", "display")
        hides = None if display is None else display == "none"
        styles[_attribute(style, "name")] = Style(_attribute(style, "parent-style-name"), hides)
    return {name for name in styles if _hides(name, styles)}


def _is_hidden(run: Any, styles: Mapping[str | None, Style]) -> bool:
    """A run's own format decides, then its style, then its paragraph's."""
    paragraph = next(run.iterancestors("{*}p"), run)
    names = _value(run, "{*}rPr/{*}rStyle"), _value(paragraph, "{*}pPr/{*}pStyle")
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


def _parse(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))


def _value(element: Any, path: str, name: str = "val") -> str | None:
    found = element.find(path)
    return None if found is None else _attribute(found, name)


def _attribute(element: Any, name: str) -> str | None:
    """An attribute's value, whatever its namespace."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), None)
