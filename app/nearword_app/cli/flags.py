"""An operation's parameter as a flag or an argument: how it is offered, read and spelt."""

import inspect
import os
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

import nearword
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import as_flag
from nearword.runtime.parameters import Metavar, Parameter, Shape
from nearword_app.cli.inputs import column_names, pair_list, word_list

# For a list of each kind of item: what --help calls it, and how it may be typed.
LISTS = {
    "WORD": ("LIST", "A file, or words separated by commas."),
    "PAIR": ("PAIRS", "A file, or pairs as she:he,her:his."),
    "COLUMN": ("COLUMNS", "Separate several by commas."),
}


@dataclass(frozen=True)
class Flag:
    """A parameter on the command line: an `option` such as --max-rank, or else positional."""

    parameter: Parameter
    option: str | None
    optional: bool = False
    panel: str | None = None

    @property
    def items(self) -> str | None:
        """The kind of a list's items, such as WORD, or None if this is no list."""
        item = self.parameter.shape.item
        return None if item is None else _metavar(item)

    @property
    def metavar(self) -> str:
        shape, name = self.parameter.shape, self.parameter.name
        if self.option is not None:
            return LISTS[self.items][0] if self.items in LISTS else self.items or _metavar(shape)
        return self.items or ("DIR" if name in ("model", "directory") else name.upper())

    @property
    def required(self) -> bool:
        """Words and texts may all come from a file instead."""
        return self.parameter.required and not (self.optional or self.has_file)

    @property
    def has_file(self) -> bool:
        """Whether this is a positional list to which a flag, such as --words, adds a file's."""
        return self.option is None and self.items in ("WORD", "TEXT")

    def spelled(self, value: str | None) -> str:
        """The parameter, with any value, as a message names it."""
        if self.option is None:
            return self.metavar
        return as_flag(self.parameter.name, value, self.option)

    def offered(self, description: str) -> inspect.Parameter:
        """The parameter as typer takes it."""
        shape, default = self.parameter.shape, self.parameter.default
        kind: Any = _typed_as(shape.item or shape)
        if (
            choices := ", ".join(map(str, (shape.item or shape).choices))
        ) and str not in shape.classes:
            description += f" One of {choices}."
        kind = list[kind] if self.items else kind
        default = None if self.items or self.parameter.required else default
        if self.option is None:
            info = Argument(metavar=self.metavar, help=description, show_default=not self.items)
        elif kind is bool:
            both = "" if default is False else f"/--no-{self.option.lstrip('-')}"
            info = Option(self.option + both, help=description)
        else:
            how = LISTS[self.items][1] if self.items in LISTS else "Repeatable." * bool(self.items)
            info = Option(self.option, metavar=self.metavar, help=f"{description} {how}".strip())
        info.rich_help_panel = self.panel
        default = inspect.Parameter.empty if self.required else default
        return keyword(self.parameter.name, Annotated[kind | None, info], default)

    def read(self, typed: Any, encoding: str) -> Any:
        """The library's argument for what was typed."""
        shape = self.parameter.shape
        if _takes_model(shape.item or shape):
            return list(map(nearword.load, typed)) if self.items else nearword.load(typed)
        if self.items == "COLUMN":
            return column_names(typed)
        if self.items == "PAIR":
            return [pair for value in typed for pair in pair_list(value, encoding)]
        if self.items == "WORD" and self.option:
            return [word for value in typed for word in word_list(value, encoding)]
        return typed


def keyword(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _takes_model(shape: Shape) -> bool:
    return any(issubclass(kind, LoadedModel) for kind in shape.classes)


def _typed_as(shape: Shape) -> type:
    """The type that typer parses. Anything but a plain number or switch is typed as text."""
    if str in shape.classes or shape.choices:
        return str
    return next((kind for kind in (bool, float, int) if kind in shape.classes), str)


def _metavar(shape: Shape) -> str:
    if named := shape.mark(Metavar):
        return named.name
    if _takes_model(shape):
        return "DIR"
    if os.PathLike in shape.classes:
        return "PATH"
    return {int: "N", float: "X"}.get(_typed_as(shape), "NAME")
