"""Locating a pretrained transformer: a folder, or a name on the Hugging Face hub."""

import os
import re
from pathlib import Path

from nearword.runtime.errors import UnknownModel

DEFAULT_TRANSFORMER = "google-bert/bert-base-uncased"
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def locate(name: str | os.PathLike[str]) -> str:
    """Check a model's name, and return its folder's absolute path or its hub name.

    Nothing is loaded or downloaded.
    """
    given = os.fspath(name)
    folder = os.path.expanduser(given)  # noqa: PTH111 (pathlib raises on an unknown ~user)
    if given and os.path.isdir(folder):  # noqa: PTH112 (and on a name that is too long)
        if not Path(folder, "config.json").is_file():
            raise UnknownModel(
                f"The folder {given} has no config.json, so it is not a transformer. "
                "Give a folder written by transformers' save_pretrained, or a hub name."
            )
        return os.path.abspath(folder)  # noqa: PTH100 (a link keeps its name)
    if isinstance(name, str) and HUB_NAME.fullmatch(name) and not os.path.isfile(name):  # noqa: PTH113
        return name
    raise UnknownModel(
        f"{given!r} is neither a folder nor a hub name such as google-bert/bert-base-uncased."
    )


def public_name(source: str) -> str:
    """A model's name for answers and manifests, which never show a path on the server."""
    return Path(source).name if Path(source).is_absolute() else source
