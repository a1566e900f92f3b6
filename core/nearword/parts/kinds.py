"""Every kind of part that a model can hold, each declared once in `KINDS`.

`verify` and the server check a model by these declarations, and `publishing` follows them when
a model's vectors are replaced. To add a kind, write its opener and add a row to `KINDS`.

Checksums find accidents. The checks here find files that are as their author wrote them and yet
make no sense, which would otherwise fail at some later query. They are too slow for every load.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from nearword.parts.classifiers import open_classifier, retraining_remedy
from nearword.parts.collocates import PART as COLLOCATES
from nearword.parts.collocates import open_collocates
from nearword.parts.contexts import CONTEXT_VECTORS, DIMENSIONS, context_vectors, named_dimensions
from nearword.parts.gensim_state import PART as GENSIM
from nearword.parts.gensim_state import gensim_state
from nearword.parts.kept_text import PART as TEXT
from nearword.parts.kept_text import StoredText
from nearword.parts.loaded import LoadedModel
from nearword.parts.replicates import PART as REPLICATES
from nearword.parts.replicates import replicates_of
from nearword.parts.span_finders import READER, TAGGER, open_reader, open_tagger
from nearword.parts.updates import PART as UPDATES
from nearword.parts.updates import updates_of
from nearword.runtime.arrays import Array
from nearword.text_models.classifiers.classifier import PREFIX as CLASSIFIER_PREFIX
from nearword.text_models.language.stored import PREFIX as LANGUAGE_MODEL_PREFIX
from nearword.text_models.language.stored import StoredLanguageModel
from nearword.vectors.index.search import Index
from nearword.vectors.phrases import PART as PHRASES
from nearword.vectors.pieces import PART as PIECES
from nearword.vectors.space import Space
from nearword.vectors.subwords import PART as SUBWORDS
from nearword.vectors.subwords import Subwords

# The key in a part's `meta` that marks it as not using the vectors. It overrides the kind's
# policy, so a transformer classifier is carried over, and so is a later release's new kind.
STANDALONE = "standalone"


class Policy(Enum):
    """What becomes of a part when the model's vectors are replaced."""

    # It describes the vectors, so whatever makes the new ones writes its own, or has none.
    REPLACED = auto()
    # It is a cache, computed again from the new vectors. `verify --repair` can do so too.
    REBUILT = auto()
    # It does not use the vectors, and is kept as it is.
    CARRIED_OVER = auto()
    # It is trained again from its recorded data if the writer can train, and else dropped.
    RETRAINED = auto()
    # It is lost, with a warning, unless the writer was asked for a new one.
    DROPPED = auto()


@dataclass(frozen=True)
class PartKind:
    """How one kind of part is named, opened, checked and treated when the vectors are replaced.

    A `name` that ends in a dot is a prefix: a model may hold several such parts, and `open` takes
    the rest of the name after the model. `check` is given what `open` returns; both raise
    `DamagedModel`. A warning that the part was lost calls it `title`, and ends with `remedy`:
    a sentence, or a function of the directory, the rest of the name and the part's `meta`.
    """

    name: str
    open: Callable[..., Any]
    policy: Policy
    check: Callable[[LoadedModel, Any], None] | None = None
    required: bool = False
    title: str = "the part {part!r}"
    remedy: str | Callable[[Path, str, dict[str, Any]], str] = "Add that part again."

    @property
    def is_prefix(self) -> bool:
        return self.name.endswith(".")

    def matches(self, part: str) -> bool:
        return part.startswith(self.name) if self.is_prefix else part == self.name

    def verify(self, model: LoadedModel) -> None:
        """Open and check each of the model's parts of this kind."""
        stored = filter(self.matches, model.snapshot.manifest.parts)
        for part in [self.name] if self.required else stored:
            arguments = [part.removeprefix(self.name)] if self.is_prefix else []
            opened = self.open(model, *arguments)
            if self.check:
                self.check(model, opened)

    def loss_warning(self, directory: Path, part: str, meta: dict[str, Any], cause: str) -> str:
        """Say that the new model in `directory` lacks `part`, why, and how to get it back."""
        name = part.removeprefix(self.name)
        title = self.title.format(part=part, name=name)
        remedy = self.remedy(directory, name, meta) if callable(self.remedy) else self.remedy
        return f"The new model lacks {title}: {cause.rstrip('.')}. {remedy}"


def open_language_model(model: LoadedModel, name: str) -> StoredLanguageModel:
    return StoredLanguageModel.open(model.snapshot, name)


def _never_opened(model: LoadedModel) -> None:
    """The opener of a part that is only stored, so that its checksums are all its checks."""


def _check_vectors(model: LoadedModel, space: Space) -> None:
    snapshot = model.snapshot
    offsets, order = snapshot.array("vectors", "offsets"), snapshot.array("vectors", "order")
    rising = offsets.dtype.kind == "i" and offsets[0] == 0 and (np.diff(offsets) > 0).all()
    if not (rising and _are_rows(order, len(model))):
        raise snapshot.damaged("its vocabulary files do not agree")
    _check_finite(model, "vectors", space.vectors, space.norms)


def _check_replicates(model: LoadedModel, replicates: list[Space]) -> None:
    for replicate in replicates:
        _check_finite(model, "vectors", replicate.vectors, replicate.norms)


def _check_subwords(model: LoadedModel, subwords: Subwords) -> None:
    _check_finite(model, "n-grams' vectors", subwords.values)


def _check_context_vectors(model: LoadedModel, vectors: Array) -> None:
    _check_finite(model, "contexts' vectors", vectors)


def _check_index(model: LoadedModel, index: Index) -> None:
    snapshot = model.snapshot
    meta = snapshot.meta("index") if snapshot.has("index") else {}
    if not (isinstance(meta.get("kind"), str) and isinstance(meta.get("recall"), int | float)):
        raise snapshot.damaged("its index is not described")
    if snapshot.has("index", "rows"):
        rows, scores = snapshot.array("index", "rows"), snapshot.array("index", "scores")
        if rows.ndim != 2 or rows.shape != scores.shape or not _are_rows(rows, len(model)):
            raise snapshot.damaged("its index does not match its vectors")
    if index.faiss_index is not None:
        index.search(model.space.unit([0]), 1)


def _check_finite(model: LoadedModel, what: str, *arrays: Array) -> None:
    # Any NaN or infinity shows in the extremes, which are found without a copy.
    if not np.isfinite([(array.min(initial=0), array.max(initial=0)) for array in arrays]).all():
        raise model.snapshot.damaged(f"its {what} are not all finite")


def _are_rows(array: Array, words: int) -> bool:
    return array.dtype.kind == "i" and 0 <= array.min(initial=0) <= array.max(initial=0) < words


# In the order of checking: every other kind relies on the vectors.
KINDS = (
    PartKind("vectors", attrgetter("space"), Policy.REPLACED, _check_vectors, required=True),
    PartKind(PHRASES, attrgetter("space.phrases"), Policy.REPLACED),
    PartKind(SUBWORDS, attrgetter("space.subwords"), Policy.REPLACED, _check_subwords),
    PartKind(PIECES, attrgetter("space.pieces"), Policy.REPLACED),
    PartKind(COLLOCATES, open_collocates, Policy.REPLACED),
    PartKind(CONTEXT_VECTORS, context_vectors, Policy.REPLACED, _check_context_vectors),
    PartKind(GENSIM, gensim_state, Policy.REPLACED),
    PartKind(UPDATES, updates_of, Policy.REPLACED),
    PartKind(DIMENSIONS, named_dimensions, Policy.REPLACED),
    PartKind(
        TEXT,
        StoredText,
        Policy.DROPPED,
        title="the old one's kept text",
        remedy="To keep the corpus, train with `keep_text=True`.",
    ),
    PartKind(
        REPLICATES,
        replicates_of,
        Policy.DROPPED,
        _check_replicates,
        title="the old one's replicates",
        remedy="For error bars, train on the whole corpus with `replicates=1`.",
    ),
    # Only older models have placebos, and nothing reads them.
    PartKind(
        "placebos",
        _never_opened,
        Policy.DROPPED,
        title="the old one's placebos",
        remedy="Nothing needs them: `nearword differences` tests how groups use words.",
    ),
    PartKind(
        CLASSIFIER_PREFIX,
        open_classifier,
        Policy.RETRAINED,
        title="the classifier {name!r}",
        remedy=retraining_remedy,
    ),
    PartKind(
        LANGUAGE_MODEL_PREFIX,
        open_language_model,
        Policy.CARRIED_OVER,
        remedy="Train it again with `nearword train-lm`.",
    ),
    PartKind(f"{TAGGER}.", open_tagger, Policy.CARRIED_OVER),
    PartKind(f"{READER}.", open_reader, Policy.CARRIED_OVER),
    PartKind("index", attrgetter("index"), Policy.REBUILT, _check_index, required=True),
)


def kind_of(part: str) -> PartKind:
    """The declaration of the part called `part`. One from a later release is never opened."""
    unknown = PartKind(part, _never_opened, Policy.DROPPED)
    return next((kind for kind in KINDS if kind.matches(part)), unknown)


def policy_of(part: str, meta: dict[str, Any]) -> Policy:
    """What becomes of this stored part when the vectors are replaced."""
    return Policy.CARRIED_OVER if meta.get(STANDALONE) else kind_of(part).policy
