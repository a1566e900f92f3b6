"""The word embedding association test (Caliskan et al. 2017)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.bias.axis import NEGLIGIBLE
from nearword.bias.permutation import permutation_test
from nearword.errors import InvalidRequest
from nearword.replicates import Interval, interval_of, saw
from nearword.space import Known, Space

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class Weat:
    """A positive `effect_size` means that x goes with a, and y with b.

    It is null where every word of x and y leans equally. `p_value` is one-sided, over `partitions`
    splits of those words: all there are if `exact`, or else a seeded sample. `sizes` counts the
    distinct known words of each list.
    """

    effect_size: float | None
    interval: Interval | None
    p_value: float
    exact: bool
    partitions: int
    sizes: dict[str, int]
    missing: list[str]


def weat(
    model: Model, x: Sequence[str], y: Sequence[str], a: Sequence[str], b: Sequence[str]
) -> Weat:
    """Is x closer to a, against b, than y is? The lists may differ in length."""
    space = model.space
    given = {"x": x, "y": y, "a": a, "b": b}
    known = {name: space.known(words, name) for name, words in given.items()}
    _check_lists(known)
    lists = [np.unique(words.rows) for words in known.values()]
    leanings = _leanings(space, lists)
    effect_size = _effect_size(*leanings)
    test = permutation_test(*leanings)
    return Weat(
        effect_size=effect_size,
        interval=interval_of(model, effect_size, lambda other: _replicated(other, lists)),
        p_value=1.0 if effect_size is None else test.p_value,
        exact=test.exact,
        partitions=test.partitions,
        sizes={name: len(rows) for name, rows in zip(known, lists, strict=True)},
        missing=list(dict.fromkeys(word for words in known.values() for word in words.missing)),
    )


def _check_lists(known: dict[str, Known]) -> None:
    for name, words in known.items():
        if not words.rows:
            raise InvalidRequest(
                f"The model knows no word of the list {name}. Give common words from its corpus.",
                name,
                missing=words.missing,
            )
    for first, second in ("xy", "ab"):
        taken, (words, rows, _) = set(known[first].rows), known[second]
        if shared := [word for word, row in zip(words, rows, strict=True) if row in taken]:
            raise InvalidRequest(
                f"The lists {first} and {second} are contrasted, but both hold "
                f"{', '.join(map(repr, shared[:6]))}. Keep each word in one of them.",
                second,
            )


def _leanings(space: Space, lists: list[Ints]) -> tuple[Floats, Floats]:
    """For each word of x and of y: its mean cosine with a, less its mean cosine with b."""
    x, y, a, b = (space.unit(rows).astype(np.float64) for rows in lists)
    contrast = a.mean(axis=0) - b.mean(axis=0)
    return x @ contrast, y @ contrast


def _effect_size(x: Floats, y: Floats) -> float | None:
    deviation = np.concatenate([x, y]).std(ddof=1)
    return float((x.mean() - y.mean()) / deviation) if deviation > NEGLIGIBLE else None


def _replicated(replicate: Space, lists: list[Ints]) -> float | None:
    seen = [rows[saw(replicate, rows)] for rows in lists]
    return _effect_size(*_leanings(replicate, seen)) if all(map(len, seen)) else None
