"""Saving a `KeyedVectors` as a model directory, and filling one from any model."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nearword.compat.arguments import Unsupported, find_file
from nearword.compat.lookup import KEY_TYPES, VectorLookup, reorder
from nearword.files.finding import StrPath
from nearword.formats.gensim import corpus_counts, fill_keyed_vectors, set_keys
from nearword.formats.layout import check_readable
from nearword.lifecycle.from_memory import put_arrays
from nearword.model import Model, load
from nearword.parts.collocates import PART as COLLOCATES
from nearword.parts.gensim_state import PART, GensimState, gensim_state
from nearword.parts.kinds import Policy, policy_of
from nearword.parts.publishing import Publication, publishing
from nearword.parts.replicates import PART as REPLICATES
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import (
    InvalidFile,
    InvalidRequest,
    WriteRefused,
    abridged,
    check_choice,
)
from nearword.store.manifest import Manifest, Origin
from nearword.store.writer import current_manifest
from nearword.vectors.subwords import PART as SUBWORDS
from nearword.vectors.subwords import subword_files

# In the `meta` of gensim's part, if `save` only added it to a model that it did not write.
ADDED = "added"
SURVIVING = (Policy.CARRIED_OVER, Policy.REBUILT)


def save_model(
    vectors: VectorLookup,
    path: StrPath,
    origin: Origin,
    outputs: Floats | None = None,
    word2vec: dict[str, Any] | None = None,
) -> None:
    """Write a model at `path`. As with gensim, it replaces a model or a file of that name.

    It never destroys the parts of a model that it did not write: if the vectors are the same they
    stay, and otherwise it refuses.
    """
    keys = vectors.index_to_key
    for key in keys:
        if not isinstance(key, KEY_TYPES):
            raise InvalidRequest(f"The key {key!r:.80} is neither a string nor an integer.")
    vectors.allocate_vecattrs()
    # These classes search exactly, so they would not use an index that takes minutes to build.
    with (
        _replacing_file(_folder(path)) as directory,
        publishing(directory, "save", overwrite=True, index="exact") as new,
    ):
        old = current_manifest(directory)
        order = put_arrays(new.draft, origin, keys, vectors.vectors, corpus_counts(vectors))
        GensimState(
            rows=np.argsort(order),
            integers=np.array([not isinstance(key, str) for key in keys]),
            locks=np.asarray(vectors.vectors_lockf, np.float32),
            attributes=vectors.expandos,
            dtype=vectors.vectors.dtype.name,
            outputs=outputs,
            word2vec=word2vec,
        ).put(new.draft)
        if ngrams := vectors.subwords:
            new.draft.put(SUBWORDS, subword_files(ngrams.scheme, ngrams.values, ngrams.keys))
        if old:
            _preserve(new, old, is_word2vec=word2vec is not None)


def _preserve(new: Publication, old: Manifest, *, is_word2vec: bool) -> None:
    """Keep all that the replaced model holds beyond what is being saved, or refuse."""
    draft, state, old_state = new.draft, new.draft.parts[PART], old.parts.get(PART)
    is_own = _was_saved(old)
    if draft.parts["vectors"].files.items() <= old.parts["vectors"].files.items():
        if old_state and not is_word2vec and old_state.files["rows"] == state.files["rows"]:
            outputs = {role: file for role, file in old_state.files.items() if role == "outputs"}
            settings = {"word2vec": old_state.meta.get("word2vec")}
            state = replace(state, files=state.files | outputs, meta=state.meta | settings)
        draft.parts = old.parts | {PART: replace(state, meta=state.meta | {ADDED: not is_own})}
        draft.origin = draft.origin if is_own and is_word2vec else old.origin
        draft.previous, new.completed = old.previous, True
        return
    # Training adds these unasked, so they must not stand in the way.
    unasked = (
        {COLLOCATES, REPLICATES} if old.origin.settings.get("replicates") == 1 else {COLLOCATES}
    )
    lost = [
        name
        for name, part in old.parts.items()
        if name not in {*draft.parts, *unasked} and policy_of(name, part.meta) not in SURVIVING
    ]
    if lost:
        raise WriteRefused(
            f"The model in {draft.directory} has parts that belong to its own vectors, and saving "
            f"others over it would destroy them: {abridged(lost)}. Save to another folder."
        )
    if draft.origin and not is_word2vec:  # Bare vectors say nothing of how to read a text.
        draft.origin = replace(draft.origin, tokenizer=old.origin.tokenizer)
    # However often it is saved, a rollback returns to the model that `save` did not write.
    if is_own and old.previous and not _was_saved(old.previous):
        draft.previous = old.previous


def _was_saved(manifest: Manifest) -> bool:
    return PART in manifest.parts and not manifest.parts[PART].meta.get(ADDED)


def open_model(path: StrPath) -> Model:
    """Open the model at `path`, and say what to do with a file, such as gensim's pickle."""
    directory = _folder(path)
    if directory.is_dir():
        return load(directory)
    source = find_file(path)
    check_readable(source.name, source.head())
    raise InvalidFile(f"{path} is a file, and a model is a folder. Try load_word2vec_format.")


def fill(vectors: VectorLookup, model: Model, mmap: str | None) -> GensimState | None:
    """Give an empty `KeyedVectors` a model's data, and return gensim's state if that was saved."""
    if mmap is not None:
        check_choice("mmap", mmap, ["r"])
    fill_keyed_vectors(vectors, model)
    # Only if `save` wrote them, so that `in` still tells which words any other model has.
    vectors.subwords = model.space.subwords if _was_saved(model.snapshot.manifest) else None
    state = gensim_state(model) if model.snapshot.has(PART) else None
    if state:
        if (np.diff(state.rows) < 0).any():
            reorder(vectors, state.rows)
        if state.integers.any():
            keys = zip(vectors.index_to_key, state.integers.tolist(), strict=True)
            set_keys(vectors, [int(key) if integer else key for key, integer in keys])
        vectors.vectors = vectors.vectors.astype(state.dtype, copy=False)
        vectors.vectors_lockf = state.locks.copy()
        vectors.expandos = {name: values.copy() for name, values in state.attributes.items()}
    if mmap is None and not vectors.vectors.flags.writeable:
        vectors.vectors = vectors.vectors.copy()
    return state


def _folder(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise Unsupported(
            f"A model is a folder, so a {type(path).__name__} is not supported. Give a path, or "
            "use save_word2vec_format and load_word2vec_format, which take open files."
        )
    return Path(path).expanduser()


@contextmanager
def _replacing_file(target: Path) -> Iterator[Path]:
    """Where to write the folder `target`. A file of that name goes once the folder is whole."""
    if not target.is_file():
        yield target
        return
    with tempfile.TemporaryDirectory(prefix=".save-", dir=target.parent) as stage:
        yield Path(stage, "model")
        target.unlink()
        Path(stage, "model").rename(target)
