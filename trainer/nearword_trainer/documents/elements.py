"""Gathering a markup parser's events into paragraphs, by the role that each element plays."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from nearword_trainer.documents.interface import LOST, Paragraph

# A break that the markup asks for, as opposed to a line's end in the file. Two end a paragraph.
BREAK = "\u2028"
EMPTY_LINE = re.compile(rf"{BREAK}[^\S{BREAK}]*{BREAK}")
HYPHENS = "-\xad\u2010\xac\u2e17"


class Role(Enum):
    """What an element does to the text around it."""

    INLINE = auto()  # Nothing, so a word may run through it
    WORD = auto()  # Stands between spaces
    LINE = auto()  # Starts a new line
    BREAK = auto()  # Starts a new line, and twice in a row a new paragraph
    JOIN = auto()  # Falls inside a word, whose halves are joined
    BLOCK = auto()  # Is a paragraph, or holds paragraphs
    FIELD = auto()  # Starts a paragraph, which goes on if text follows it
    PREFORMATTED = auto()  # A block whose blank lines end paragraphs
    NOTE = auto()  # Is read after the paragraph that it interrupts
    CHOICE = auto()  # Holds alternatives, of which the first that is not hidden is read
    TIGHT = auto()  # Holds parts of a word, so the white space between them means nothing
    HIDDEN = auto()
    ASIDE = auto()  # Is hidden, and stands between spaces
    GAP = auto()  # Is hidden, and stands for letters that cannot be read


@dataclass
class Element:
    """An open element. `has_text` counts only the text that is directly inside it."""

    tag: str
    role: Role
    has_text: bool = False
    last_child: Role | None = None


# From an element's name without its prefix, its attributes and its parent, to its role.
Roles = Callable[[str, Mapping[str, str], Element], Role]


class ParagraphBuilder:
    """A parser's target: it takes `start`, `data` and `end`, and `take` gives the paragraphs."""

    def __init__(self, roles: Roles) -> None:
        self._roles = roles
        self._open = [Element("", Role.BLOCK)]
        self._texts: list[list[str]] = [[]]  # The paragraph, and any note within it
        self._notes: list[str] = []
        self._finished: list[str] = []
        self._joining = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag, parent = tag.rpartition(":")[2], self._open[-1]
        hidden = parent.role is Role.HIDDEN or (parent.role is Role.CHOICE and parent.last_child)
        role = Role.HIDDEN if hidden else self._roles(tag, attributes, parent)
        if role in (Role.ASIDE, Role.GAP):
            self._texts[-1].append(LOST if role is Role.GAP else " ")
            role = Role.HIDDEN
        if role is not Role.HIDDEN:
            parent.last_child = role
        self._open.append(Element(tag, role))
        match role:
            case Role.BLOCK | Role.FIELD | Role.PREFORMATTED:
                self._end_paragraph()
            case Role.NOTE:
                self._texts.append([])
            case Role.JOIN:
                self._join()
            case Role.WORD | Role.LINE | Role.BREAK if not self._joining:
                self._texts[-1].append({Role.WORD: " ", Role.LINE: "\n"}.get(role, BREAK))

    def data(self, text: str) -> None:
        element = self._open[-1]
        if element.role in (Role.HIDDEN, Role.CHOICE) or (
            element.role is Role.TIGHT and text.isspace()
        ):
            return
        if self._joining:
            text = text.lstrip()
            self._joining = not text
        element.has_text = element.has_text or bool(text.strip())
        preformatted = element.role is Role.PREFORMATTED
        self._texts[-1].append(text.replace("\n", BREAK) if preformatted else text)

    def end(self, tag: str) -> None:
        role = self._open.pop().role
        if role in (Role.BLOCK, Role.PREFORMATTED, Role.NOTE):
            self._end_paragraph()
        if role is Role.NOTE:
            self._texts.pop()
        elif role is Role.WORD:
            self._texts[-1].append(" ")

    def close(self) -> None:
        self._end_paragraph()

    def take(self) -> Iterator[Paragraph]:
        """The paragraphs that have ended since the last call."""
        finished, self._finished = self._finished, []
        for text in finished:
            lines = (" ".join(line.split()) for line in text.splitlines())
            yield Paragraph("\n".join(filter(None, lines)))

    def _join(self) -> None:
        parts = self._texts[-1]
        while parts and not parts[-1].strip():
            parts.pop()
        if parts:
            parts[-1] = parts[-1].rstrip().rstrip(HYPHENS)
        self._joining = True

    def _end_paragraph(self) -> None:
        text = "".join(self._texts[-1])
        self._texts[-1].clear()
        self._joining = False
        paragraphs = EMPTY_LINE.split(text) if text.strip() else []
        if len(self._texts) > 1:
            self._notes += paragraphs
        else:
            self._finished += paragraphs + self._notes
            self._notes.clear()
