"""Checks too slow for every load. A server makes them before it answers from a model.

Checksums find accidents. These find a model whose files are as their author wrote them and yet
make no sense, which would otherwise surface as a failure at some later query.
"""

import numpy as np

from nearword.arrays import Array
from nearword.classifiers.choosing import open_classifier
from nearword.classifiers.classifier import classifiers_in
from nearword.evidence.stored import StoredText
from nearword.language.stored import StoredModel, language_models_in
from nearword.model import Model
from nearword.queries.parts import check_optional_parts
from nearword.replicates import replicates_of
from nearword.space import Space
from nearword.store.snapshot import Snapshot


def checked(snapshot: Snapshot, name: str | None = None) -> Model:
    snapshot.check_checksums()
    model = Model(snapshot, name)
    check_contents(model)
    check_index(model)
    return model


def check_contents(model: Model) -> None:
    """Everything but the index."""
    snapshot = model.snapshot
    offsets, order = snapshot.array("vectors", "offsets"), snapshot.array("vectors", "order")
    rising = offsets.dtype.kind == "i" and offsets[0] == 0 and (np.diff(offsets) > 0).all()
    if not (rising and _are_rows(order, len(model))):
        raise snapshot.damaged("its vocabulary files do not agree")
    if not all(map(_is_finite, [model.space, *replicates_of(model)])):
        raise snapshot.damaged("its vectors are not all finite")
    if snapshot.has("text"):
        StoredText(model)
    for name in classifiers_in(snapshot.manifest):
        open_classifier(model, name)
    for name in language_models_in(snapshot.manifest):
        StoredModel.open(snapshot, name)
    check_optional_parts(model)


def check_index(model: Model) -> None:
    snapshot = model.snapshot
    meta = snapshot.meta("index") if snapshot.has("index") else {}
    if not (isinstance(meta.get("kind"), str) and isinstance(meta.get("recall"), int | float)):
        raise snapshot.damaged("its index is not described")
    if snapshot.has("index", "rows"):
        rows, scores = snapshot.array("index", "rows"), snapshot.array("index", "scores")
        if rows.ndim != 2 or rows.shape != scores.shape or not _are_rows(rows, len(model)):
            raise snapshot.damaged("its index does not match its vectors")
    if model.index.faiss_index is not None:
        try:
            model.index.search(model.space.unit([0]), 1)
        except (RuntimeError, TypeError, OverflowError) as error:
            raise snapshot.damaged("its index cannot be searched") from error


def _are_rows(array: Array, words: int) -> bool:
    return array.dtype.kind == "i" and 0 <= array.min(initial=0) <= array.max(initial=0) < words


def _is_finite(space: Space) -> bool:
    # Any NaN or infinity shows in the extremes, which are found without a copy.
    extremes = [end(initial=0) for a in (space.vectors, space.norms) for end in (a.min, a.max)]
    return bool(np.isfinite(extremes).all())
