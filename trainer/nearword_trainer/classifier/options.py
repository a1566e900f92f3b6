"""The checks of options that every job which adds a named part shares."""

import re
from typing import Any

from nearword.runtime.errors import InvalidRequest, WriteRefused
from nearword.store.draft import Draft

NAME = re.compile(r"\w[\w-]{0,63}")
MAX_SEED = 2**63 - 1


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InvalidRequest(f"--name is {name!r}; use up to 64 letters, digits, _ and -.", "name")


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InvalidRequest(f"--seed is {seed}; give one from 0 to {MAX_SEED:,}.", "seed")


def check_vacant(draft: Draft, kind: str, name: str, overwrite: bool) -> None:
    if f"{kind}.{name}" in draft.parts and not overwrite:
        raise WriteRefused(
            f"{draft.directory} already has a {kind} called {name!r}. "
            "Add --overwrite to replace it, or choose another --name.",
            "name",
        )


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def refuse(options: dict[str, Any], why: str) -> None:
    """Raise for the first of `options`, if there are any."""
    for name in options:
        raise InvalidRequest(f"--{name.replace('_', '-')} {why}.", name)
