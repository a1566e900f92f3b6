"""Publishing new vectors: the one way in which train, import, debias and distil write a model."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nearword.parts.kinds import Policy, kind_of, policy_of
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import NearwordError
from nearword.runtime.progress import Progress, silent
from nearword.store.draft import Draft
from nearword.store.manifest import Manifest, Origin, Part
from nearword.store.privacy import located_meta
from nearword.store.snapshot import file_fault
from nearword.store.writer import current_manifest, new_model
from nearword.vectors.index.build import build_index
from nearword.vectors.space import lengths
from nearword.vectors.vocabulary import vocabulary_files

# Trains a part again into a draft, given the rest of its name after the prefix and its old `meta`.
Retrainer = Callable[[Draft, str, dict[str, Any], Progress], None]
OLD_VECTORS = "it belongs to the old vectors"

log = logging.getLogger("nearword")


@dataclass
class Publication:
    """A model that is being written. The writer puts its vectors and its own parts in `draft`.

    `lost` holds a warning for each part that the new model will lack.
    """

    draft: Draft
    index: str
    progress: Progress
    lost: dict[str, str] = field(default_factory=dict)
    completed: bool = False

    def complete(self, retrainers: Mapping[str, Retrainer] | None = None) -> None:
        """Build the index, and apply each kind's policy to the parts of the model being replaced.

        `publishing` calls this unless the writer has, as one does that can train: `retrainers`
        are by the name of their kind.
        """
        build_index(self.draft, self.index, self.progress)
        replaced = current_manifest(self.draft.directory)
        for name, part in (replaced.parts if replaced else {}).items():
            policy = policy_of(name, part.meta)
            if name in self.draft.parts or policy is Policy.REPLACED:
                continue
            if policy is Policy.CARRIED_OVER:
                self._carry_over(name, part)
            elif policy is Policy.RETRAINED and retrainers and kind_of(name).name in retrainers:
                self._retrain(name, part, retrainers[kind_of(name).name])
            else:
                self._lose(name, part, OLD_VECTORS)
        self.completed = True

    def derive_from(self, source: Manifest) -> None:
        """Also warn of the parts that were trained over `source`, from which these vectors come."""
        for name, part in source.parts.items():
            if policy_of(name, part.meta) is Policy.RETRAINED:
                self._lose(name, part, OLD_VECTORS)

    def _carry_over(self, name: str, part: Part) -> None:
        faults = (file_fault(self.draft.directory, file) for file in part.files.values())
        if fault := next(filter(None, faults), None):
            self._lose(name, part, fault)
        else:
            vectors = self.draft.parts["vectors"].belongs_to
            self.draft.parts[name] = replace(part, belongs_to=vectors)
            log.info(f"Kept the part {name!r} as it was: it does not use the vectors to answer.")

    def _retrain(self, name: str, part: Part, retrain: Retrainer) -> None:
        try:
            retrain(
                self.draft, name.removeprefix(kind_of(name).name), located_meta(part), self.progress
            )
        except NearwordError as error:
            self._lose(name, part, error.message)

    def _lose(self, name: str, part: Part, cause: str) -> None:
        self.lost[name] = kind_of(name).loss_warning(
            self.draft.directory, name, located_meta(part), cause
        )


@contextmanager
def publishing(
    directory: Path,
    purpose: str,
    *,
    overwrite: bool,
    index: str = "auto",
    progress: Progress = silent,
) -> Iterator[Publication]:
    """Write a model with new vectors, which is completed and committed if the block ends well.

    `purpose` is the command that a second writer is told of. Lost parts are reported after the
    commit, since nothing is lost before it.
    """
    with new_model(directory, purpose, overwrite=overwrite) as draft:
        publication = Publication(draft, index, progress)
        yield publication
        if not publication.completed:
            publication.complete()
    for name, warning in publication.lost.items():
        if name not in draft.parts:
            log.warning(warning)


def put_vectors(
    draft: Draft, origin: Origin, words: Sequence[str], vectors: Floats, counts: Ints | None = None
) -> None:
    """Stage the `vectors` part, which comes before any other.

    `words` must be distinct and run from the commonest, and `vectors` must be finite.
    """
    vectors = vectors.astype(np.float32, copy=False)
    files = vocabulary_files(words) | {"values": vectors, "norms": lengths(vectors)}
    if counts is not None:
        files["counts"] = counts.astype(np.int64)
    draft.origin = origin
    draft.put("vectors", files, {"words": len(words), "dim": vectors.shape[1]})
