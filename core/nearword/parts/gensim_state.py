"""The `gensim` part: what `nearword.compat` must remember beyond a model's words and vectors.

rows          the stored row of each key, since a model is sorted by count and the keys may not be
integers      which keys are integers
locks         `vectors_lockf`
outputs       a `Word2Vec`'s output vectors, in the keys' order, and beside them any tree nodes'
attribute.*   each of `expandos`: an array, or a JSON list

Its `meta` holds the vectors' `dtype` and, for a `Word2Vec`, its attributes under `word2vec`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Array, Floats, Ints, Mask
from nearword.store.draft import Content, Draft

PART = "gensim"
ATTRIBUTE = "attribute."
DTYPES = ("float16", "float32", "float64")


@dataclass(frozen=True)
class GensimState:
    """The contents of the part."""

    rows: Ints
    integers: Mask
    locks: Floats
    attributes: dict[str, Array]
    dtype: str
    outputs: Floats | None = None
    word2vec: dict[str, Any] | None = None

    def put(self, draft: Draft) -> None:
        files: dict[str, Content] = {"rows": self.rows, "integers": self.integers}
        files["locks"] = self.locks
        if self.outputs is not None:
            files["outputs"] = self.outputs
        for name, values in self.attributes.items():
            files[ATTRIBUTE + name] = values if values.dtype.kind in "biuf" else values.tolist()
        dtype = self.dtype if self.dtype in DTYPES else "float32"
        draft.put(PART, files, {"dtype": dtype, "word2vec": self.word2vec})


def gensim_state(model: LoadedModel) -> GensimState:
    """Open the part."""
    snapshot, meta = model.snapshot, model.snapshot.meta(PART)
    rows, integers, locks = (snapshot.array(PART, role) for role in ("rows", "integers", "locks"))
    outputs = snapshot.array(PART, "outputs") if snapshot.has(PART, "outputs") else None
    words, dim = model.space.vectors.shape
    attributes = {
        role.removeprefix(ATTRIBUTE): (
            np.fromiter(snapshot.json(PART, role), object)
            if file.name.endswith(".json")
            else snapshot.array(PART, role)
        )
        for role, file in snapshot.manifest.parts[PART].files.items()
        if role.startswith(ATTRIBUTE)
    }
    if not (
        all(array.shape == (len(model),) for array in (rows, integers, *attributes.values()))
        and rows.dtype.kind == "i"
        and np.array_equal(np.sort(rows), np.arange(len(model)))
        and (outputs is None or outputs.shape in [(words, dim), (words, 2 * dim)])
        and meta.get("dtype") in DTYPES
    ):
        raise snapshot.damaged("gensim's attributes do not match its words")
    return GensimState(
        rows, integers, locks, attributes, meta["dtype"], outputs, meta.get("word2vec")
    )
