"""What the jobs that add a named part to a model share: their parameters, checks and last word."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Le

from nearword.runtime.errors import InvalidRequest, WriteRefused
from nearword.runtime.parameters import Column, Name
from nearword.store.draft import Draft
from nearword.store.writer import amended_model

NAME = re.compile(r"\w[\w-]{0,63}")

PartName = Annotated[Name, "What to call it, since a model may hold several."]
TextColumn = Annotated[Column | None, "The table's column of texts. Default: text."]
DataEncoding = Annotated[Name | None, "The data's text encoding. Default: utf-8."]
Seed = Annotated[int, "Seeds the training.", Ge(0), Le(2**63 - 1)]
Replace = Annotated[bool, "Replace one of the same name."]


@contextmanager
def adding_part(
    directory: str | os.PathLike[str], kind: str, name: str, overwrite: bool
) -> Iterator[Draft]:
    """A draft of the model that has room for the part `kind.name`, committed after the block."""
    if not NAME.fullmatch(name):
        raise InvalidRequest(f"name is {name!r}; use up to 64 letters, digits, _ and -.", "name")
    with amended_model(Path(directory), f"train-{kind}") as draft:
        if f"{kind}.{name}" in draft.parts and not overwrite:
            title = "language model" if kind == "lm" else kind
            raise WriteRefused(
                f"{directory} already has a {title} called {name!r}. "
                "Add `overwrite=True` to replace it, or choose another `name`.",
                "name",
            )
        yield draft


def log_added(part: str, seconds: float, core_seconds: float) -> None:
    log = logging.getLogger("nearword")
    log.info(f"Added the {part} in {seconds:.1f} s ({core_seconds:.1f} core-seconds).")


def refuse(why: str, /, **arguments: Any) -> None:
    """Raise for the first of `arguments` that was given, which is to say that it is not None."""
    for name, value in arguments.items():
        if value is not None:
            raise InvalidRequest(f"`{name}` {why}.", name)
