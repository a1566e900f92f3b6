"""The shape of a tree reduction."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")

FAN_IN = 8


def families(level: Sequence[Item]) -> list[Sequence[Item]]:
    """The children of each node on the next level. They keep their order."""
    return [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
