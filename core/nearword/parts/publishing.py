"""Turning words and vectors into the parts that every model has."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nearword.classifiers.classifier import classifiers_in
from nearword.runtime.arrays import Floats, Ints
from nearword.store.draft import Draft
from nearword.store.manifest import Manifest, Origin
from nearword.store.standalone import STANDALONE
from nearword.vectors.space import lengths
from nearword.vectors.vocabulary import vocabulary_files


def put_vectors(
    draft: Draft, origin: Origin, words: Sequence[str], vectors: Floats, counts: Ints | None = None
) -> None:
    """`words` are distinct and run from the commonest; `vectors` are finite."""
    vectors = vectors.astype(np.float32, copy=False)
    files = vocabulary_files(words) | {"values": vectors, "norms": lengths(vectors)}
    if counts is not None:
        files["counts"] = counts.astype(np.int64)
    draft.origin = origin
    draft.put("vectors", files, {"words": len(words), "dim": vectors.shape[1]})


# MERGED: A classifier belongs to its vectors, so replacing them loses it. Say so, and how to
# MERGED: mend it.

DATA_FLAGS = ("text_column", "label_column", "encoding")


def over_vectors(manifest: Manifest | None) -> dict[str, dict[str, Any]]:
    """The classifiers that read the vectors. A transformer does not, and is kept as it is."""
    return {n: meta for n, meta in classifiers_in(manifest).items() if not meta.get(STANDALONE)}


def report_lost(previous: Manifest | None, directory: Path | str = "DIR") -> None:
    """Warn of each classifier in `previous`, the model that `directory` held until now."""
    for name, meta in over_vectors(previous).items():
        warn_lost(directory, name, meta, "it was trained over the old vectors")


def warn_lost(directory: Path | str, name: str, meta: dict[str, Any], cause: str) -> None:
    data = meta.get("data", {})
    command = ["nearword", "train-classifier", directory, "--data", data.get("path", "PATH")]
    for field in DATA_FLAGS:
        if data.get(field):
            command += ["--" + field.replace("_", "-"), data[field]]
    logging.getLogger("nearword").warning(
        "The new model lacks the classifier %r: %s. To restore it, run:\n%s",
        name,
        cause.rstrip("."),
        shlex.join(map(str, [*command, "--name", name])),
    )
