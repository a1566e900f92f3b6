"""The manual's text, for the tests that run or check it."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def page(path):
    return (ROOT / path).read_text(encoding="utf-8")


def how_to(heading):
    """The one section of the how-to whose heading starts with these words."""
    sections = page("docs/how-to/tasks.md").split("\n## ")
    (section,) = (text for text in sections if text.startswith(heading))
    return section
