"""How a parameter is declared, and the kinds of parameter that many operations share.

A declaration is an annotation, such as `Annotated[int, "How many to list.", Ge(1), Served(100)]`.
Its string is the description, and `annotated_types` gives the limits that hold on every face.
Where an alias is annotated again, the outer description and marks overrule its own.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter as Declared
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from annotated_types import Ge, Len, MinLen

T = TypeVar("T")

MAX_SERVED_WORDS = 10_000


@dataclass(frozen=True)
class Served:
    """The greatest value or length that the service accepts. Python and the command have none."""

    limit: int


@dataclass(frozen=True)
class Metavar:
    """What `--help` calls a value. A list's items also decide how the command reads that list."""

    name: str


@dataclass(frozen=True)
class Shape:
    """An annotation taken apart: the classes or `choices` that it allows, and its marks.

    `item` is the shape of a list's items, and `value` that of a dict's values.
    """

    classes: tuple[type, ...]
    choices: tuple[Any, ...]
    item: "Shape | None"
    value: "Shape | None"
    marks: tuple[Any, ...]

    @classmethod
    def of(cls, hint: Any) -> "Shape":
        marks: list[Any] = []
        choices: list[Any] = []
        classes, item, value = [], None, None
        for choice in _alternatives(hint, marks):
            kind = get_origin(choice) or choice
            if kind is Literal:
                choices += get_args(choice)
            elif is_list(choice):
                item = item or cls.of(get_args(choice)[0])
            else:
                classes.append(object if kind is Any else kind)
                value = cls.of(get_args(choice)[1]) if kind is Mapping else value
        return cls(tuple(classes), tuple(choices), item, value, tuple(marks))

    def mark(self, kind: type[T]) -> T | None:
        """The outermost mark of that class."""
        return next((mark for mark in self.marks if isinstance(mark, kind)), None)


@dataclass(frozen=True)
class Parameter:
    """One parameter of an operation, as its function declares it."""

    name: str
    hint: Any
    shape: Shape
    default: Any
    positional: bool

    @property
    def required(self) -> bool:
        return self.default is Declared.empty

    @property
    def description(self) -> str:
        return self.shape.mark(str) or ""


def is_list(hint: Any) -> bool:
    """Whether an annotation is that of a list, a sequence or another iterable of items."""
    kind = get_origin(hint)
    return isinstance(kind, type) and issubclass(kind, Iterable) and not issubclass(kind, Mapping)


def is_union(hint: Any) -> bool:
    return get_origin(hint) in (Union, UnionType)


def _alternatives(hint: Any, marks: list[Any]) -> Iterator[Any]:
    """The members of a union, whose marks are added to `marks`, the outermost first."""
    if get_origin(hint) is Annotated:
        marks += reversed(hint.__metadata__)
        yield from _alternatives(hint.__origin__, marks)
    elif is_union(hint):
        for choice in get_args(hint):
            yield from _alternatives(choice, marks)
    else:
        yield hint


Word = Annotated[str, "A word.", Metavar("WORD"), Served(1_000)]
Words = Annotated[Sequence[Word], "The words.", Served(MAX_SERVED_WORDS)]
Pair = Annotated[Sequence[Word], Metavar("PAIR"), Len(2, 2)]
Pairs = Annotated[Sequence[Pair], "Pairs of words.", Served(MAX_SERVED_WORDS)]
Text = Annotated[str, "A text.", Metavar("TEXT"), Served(100_000)]
Texts = Annotated[Sequence[Text], "The texts.", Served(2_048)]
Name = Annotated[str, Metavar("NAME"), Served(1_000)]
Column = Annotated[str, Metavar("COLUMN"), Served(1_000)]
Columns = Annotated[Sequence[Column], MinLen(1), Served(20)]
Count = Annotated[int, "How many words to list.", Ge(1), Served(100_000)]

File = Annotated[str | os.PathLike[str], Metavar("FILE")]
Directory = Annotated[str | os.PathLike[str], "A model directory.", Metavar("DIR")]
Out = Annotated[Directory, "The model directory to write."]
Overwrite = Annotated[bool, "Replace what is already at `out`."]
Encoding = Annotated[Name, "The text encoding of the input files."]
