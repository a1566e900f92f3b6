"""The data of one model version, which is all that a query is given."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import UnknownModel
from nearword.runtime.operation import operation
from nearword.store.manifest import Manifest, read_manifest
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import VERBATIM
from nearword.vectors.index.search import Index
from nearword.vectors.space import Space

T = TypeVar("T")


class LoadedModel:
    """A model's vectors, index and lazily opened parts. `nearword.Model` adds the queries."""

    def __init__(self, snapshot: Snapshot, name: str | None = None) -> None:
        self._directory = snapshot.directory.resolve()
        self.name = name or self._directory.name
        self.version = snapshot.manifest.version
        self.snapshot = snapshot
        self.space = Space.open(snapshot)
        self.index = Index(snapshot, self.space)
        self._opened: dict[Hashable, Any] = {}
        # For `operation`. Of a text's model, gensim's users would mean a row by `model[46]`.
        self._takes_integers = self.space.tokenizer.kind == VERBATIM

    def __len__(self) -> int:
        return len(self.space)

    @operation
    def __contains__(self, word: str) -> bool:
        return self.space.find(word) is not None

    def __iter__(self) -> Iterator[str]:
        return map(self.space.vocabulary.__getitem__, range(len(self)))

    @operation
    def __getitem__(self, words: str | Sequence[str]) -> Floats:
        """A word's raw vector, or a matrix with a row for each of several. Both are read-only."""
        if isinstance(words, str):
            found = self.space.term(words).vector
        else:
            terms = self.space.terms(words)
            if unknown := [word for word in words if word not in terms]:
                raise self.space.unknown(unknown[0], "words")
            found = np.array([terms[word].vector for word in words], np.float32)
            found = found.reshape(len(words), self.space.dim)
        found.flags.writeable = False
        return found

    @property
    def vectors(self) -> Floats:
        """Every word's raw vector, the commonest first: a read-only view of the stored matrix."""
        return self.space.vectors

    def __getstate__(self) -> tuple[str, str, str]:
        """Pickle the model as its path and version, so that processes share its files."""
        # Checked here too, since a pool whose worker cannot unpickle a task waits for ever.
        _manifest_of(self._directory, self.version)
        return str(self._directory), self.version, self.name

    def __setstate__(self, state: tuple[str, str, str]) -> None:
        path, version, name = Path(state[0]), *state[1:]
        LoadedModel.__init__(self, Snapshot(_manifest_of(path, version), [path]), name)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def opened(self, opener: Callable[..., T], *arguments: Hashable) -> T:
        """`opener(self, *arguments)`, made once and kept for as long as this model."""
        key = (opener, arguments)
        if key not in self._opened:
            self._opened[key] = opener(self, *arguments)
        return self._opened[key]


AskedModel = Annotated[LoadedModel, "A model."]


def model_labels(models: Sequence[LoadedModel]) -> list[str]:
    """The models' names, or their paths where models in different places share a name."""
    places = Counter(name for name, _ in {(m.name, m.snapshot.directory) for m in models})
    return [m.name if places[m.name] == 1 else str(m.snapshot.directory) for m in models]


def _manifest_of(directory: Path, version: str) -> Manifest:
    """The manifest of that version, be it the directory's current one or the one before."""
    current = read_manifest(directory)
    for manifest in (current, current.previous):
        if manifest and manifest.version == version:
            return manifest
    raise UnknownModel(
        f"{directory} no longer holds version {version}, and a pickle has only a model's path and "
        "version. Load the present one with nearword.load."
    )
