"""The built-in axes, word lists and association tests."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

Pair = tuple[str, str]


@dataclass(frozen=True)
class Presets:
    """English starting points. A pair's first word is the positive end.

    Each of `tests` holds the lists `x`, `y`, `a` and `b` of a WEAT.
    """

    axes: dict[str, list[Pair]]
    lists: dict[str, list[str]]
    tests: dict[str, dict[str, list[str]]]


def presets() -> Presets:
    stored = _stored()
    lists = {name: text.split() for name, text in stored["lists"].items()}
    return Presets(
        {name: _pairs(text) for name, text in stored["axes"].items()},
        lists,
        {
            name: {role: lists[key] for role, key in zip("xyab", keys, strict=True)}
            for name, keys in stored["tests"].items()
        },
    )


def specific_words(preset: str | None) -> list[str]:
    return _stored()["specific"].get(preset, "").split()


def equalized_pairs(preset: str | None) -> list[Pair]:
    return _pairs(_stored()["equalized"].get(preset, ""))


@cache
def _stored() -> dict[str, Any]:
    return tomllib.loads(files("nearword.bias").joinpath("presets.toml").read_text("utf-8"))


def _pairs(text: str) -> list[Pair]:
    return [(first, second) for first, second in (pair.split("/") for pair in text.split())]
