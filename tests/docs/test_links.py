"""Every relative link in the manual leads to a file, and every anchor to a heading."""

import re

import pytest

from support.manual import ROOT, page

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(path):
    return re.sub(r"(?ms)^```.*?^```", "", page(path))


def anchors(path):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    """The file and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(path)):
        name, _, anchor = link.partition("#")
        yield ((path.parent / name).resolve() if name else path), anchor


def broken_links(path):
    return [
        (file.name, anchor)
        for file, anchor in links(path)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_page_has_no_broken_link(path):
    assert broken_links(path) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    path = tmp_path / "a.md"
    path.write_text(
        "# It's `here`\n[1](#its-here) [2](a.md#gone) [3](b.md) [4](https://a.example)\n"
    )
    assert broken_links(path) == [("a.md", "gone"), ("b.md", "")]


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert {path.resolve() for path in ROOT.glob("docs/**/*.md")} <= linked
