"""How long jobs report where they are. Notes and warnings go to the `nearword` logger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Step:
    """A progress report: `done` of a stage's `total` units. `total` is None while unknown."""

    stage: str
    done: int = 0
    total: int | None = None
    unit: str = "words"
    loss: float | None = None


Progress = Annotated[Callable[[Step], None], "Is called with each `Step` of the work."]


def silent(step: Step) -> None:
    """The default progress callback, which reports nothing."""
