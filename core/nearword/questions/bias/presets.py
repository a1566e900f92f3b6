"""The built-in axes, word lists and association tests."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from nearword.runtime.operation import operation

Pair = tuple[str, str]


@dataclass(frozen=True)
class Presets:
    """The built-in English axes, word lists and tests. A pair's first word is the positive end.

    Each of `tests` holds the lists `x`, `y`, `a` and `b` of a WEAT.
    """

    axes: dict[str, list[Pair]]
    lists: dict[str, list[str]]
    tests: dict[str, dict[str, list[str]]]


@operation
def presets() -> Presets:
    """The built-in axes, word lists and association tests."""
    stored = _read_presets()
    lists = {name: text.split() for name, text in stored["lists"].items()}
    return Presets(
        {name: _parse_pairs(text) for name, text in stored["axes"].items()},
        lists,
        {
            name: {role: lists[key] for role, key in zip("xyab", keys, strict=True)}
            for name, keys in stored["tests"].items()
        },
    )


def specific_words(preset: str | None) -> list[str]:
    """The words that belong to one end of a preset's axis by their meaning, such as `aunt`."""
    return _read_presets()["specific"].get(preset, "").split()


def equalized_pairs(preset: str | None) -> list[Pair]:
    """The pairs that debiasing sets at equal distances from the neutral words, for a preset."""
    return _parse_pairs(_read_presets()["equalized"].get(preset, ""))


@cache
def _read_presets() -> dict[str, Any]:
    return tomllib.loads(
        files("nearword.questions.bias").joinpath("presets.toml").read_text("utf-8")
    )


def _parse_pairs(text: str) -> list[Pair]:
    return [(first, second) for first, second in (pair.split("/") for pair in text.split())]
