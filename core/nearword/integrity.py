"""Checking a stored model more deeply than loading does."""

from nearword.model import Model
from nearword.store.snapshot import Snapshot


def checked(snapshot: Snapshot, name: str | None = None) -> Model:
    model = Model(snapshot, name)
    model.index.faiss_index  # noqa: B018
    return model
