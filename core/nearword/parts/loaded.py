"""The data of one model version, which is all that a query is given."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from nearword.index.search import Index
from nearword.store.snapshot import Snapshot
from nearword.vectors.space import Space

T = TypeVar("T")


class LoadedModel:
    """A model's vectors, index and lazily opened parts. `nearword.Model` adds the queries."""

    def __init__(self, snapshot: Snapshot, name: str | None = None) -> None:
        self.name = name or snapshot.directory.resolve().name
        self.version = snapshot.manifest.version
        self.snapshot = snapshot
        self.space = Space.open(snapshot)
        self.index = Index(snapshot, self.space)
        self._opened: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.space)

    def __contains__(self, word: str) -> bool:
        return self.space.find(word) is not None

    def opened(self, opener: Callable[..., T], *arguments: Hashable) -> T:
        """`opener(self, *arguments)`, made once and kept for as long as this model."""
        key = (opener, arguments)
        if key not in self._opened:
            self._opened[key] = opener(self, *arguments)
        return self._opened[key]
