"""Adding a tagger or a reader to a model."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nearword.files.hub import public_name
from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Progress, Step
from nearword.runtime.tabular import Columns, Tabular
from nearword.text_models.classifiers.tags import SAME_WORD
from nearword_trainer.fine_tuning.process import call_in_child, stored_files
from nearword_trainer.fine_tuning.settings import FineTuning
from nearword_trainer.named_parts import adding_part, log_added
from nearword_trainer.runtime.run import Stopwatch

ATTACH = "fine_tuning.loop:attach"
DEV_SHARE, MAX_DEV_SIZE = 0.1, 500

T = TypeVar("T")


@dataclass(frozen=True)
class TrainedTransformer(Tabular):
    """The report of `train_tagger` or `train_reader`.

    `scores` are on the `held_out` examples. An attached model has none, and a reader no `labels`.
    """

    name: str
    trained_on: str
    labels: list[str]
    examples: int
    held_out: int
    scores: dict[str, float]
    seconds: float
    core_seconds: float

    def _columns(self) -> Columns:
        sizes = {"examples": self.examples, "held_out": self.held_out} if self.examples else {}
        return {name: [cell] for name, cell in {"name": self.name, **sizes, **self.scores}.items()}


class Tuned(NamedTuple):
    """A transformer that has been saved, and its scores on the `held_out` examples."""

    meta: dict[str, Any]
    trained_on: str
    examples: int = 0
    held_out: int = 0
    scores: Mapping[str, float] = {}


def add_transformer(
    directory: str | os.PathLike[str],
    kind: str,
    name: str,
    tuning: FineTuning,
    fine_tune: Callable[[Path], Tuned] | None,
    overwrite: bool,
    progress: Progress,
) -> TrainedTransformer:
    """Commit the part `kind.name`: what `fine_tune` saves in a folder, or the encoder as it is."""
    for module in ("torch", "transformers"):
        require(module, f"A {kind}")
    stopwatch = Stopwatch()
    with adding_part(directory, kind, name, overwrite) as draft:
        folder = draft.scratch.absolute() / "transformer"
        if fine_tune:
            progress(Step("Reading the data"))
            tuned = fine_tune(folder)
        else:
            saved = call_in_child(ATTACH, tuning.encoder, kind, folder, progress=progress)
            tuned = Tuned(saved, f"the data of {public_name(tuning.encoder)}")
        meta, trained_on, examples, held_out, scores = tuned
        labels = [label for label in meta.get("labels", []) if label != SAME_WORD]
        trained = TrainedTransformer(
            name, trained_on, labels, examples, held_out, dict(scores), **stopwatch.read()
        )
        meta = asdict(trained) | tuning.meta(tuned=fine_tune is not None) | meta
        draft.put(f"{kind}.{name}", stored_files(folder), meta)
    log_added(f"{kind} {name!r}", trained.seconds, trained.core_seconds)
    return trained


def hold_out(
    examples: Sequence[T], group_of: Callable[[T], Hashable], groups: str
) -> tuple[list[T], list[T]]:
    """Split examples into train and dev, with each group on one side."""
    distinct = list(dict.fromkeys(map(group_of, examples)))
    if len(distinct) < 2:
        raise InvalidFile(
            f"The data has too few different {groups} to keep any back for scoring. Give more.",
            "data",
        )
    count = max(1, round(len(distinct) * min(DEV_SHARE, MAX_DEV_SIZE / len(examples))))
    held = {distinct[at] for at in np.random.default_rng(0).permutation(len(distinct))[:count]}
    return (
        [example for example in examples if group_of(example) not in held],
        [example for example in examples if group_of(example) in held],
    )
