"""Fill-mask: the words that a masked language model predicts for each `[MASK]` in a text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.runtime.errors import InvalidRequest, check_at_least, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.tabular import Tabular
from nearword.text.spans import check_unicode

# BERT's spelling and RoBERTa's. Either works with any model.
MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)
MAX_MASKS = 16
DEFAULT_CANDIDATES = 5


@dataclass(frozen=True)
class Candidate:
    """A word that could fill a mask.

    `score` is a probability over the model's whole vocabulary, in which `token` is the id.

    `sequence` is what the model read, in its own spelling, with this mask filled.
    """

    word: str
    score: float
    token: int
    sequence: str


@dataclass(frozen=True)
class Mask:
    """The candidates for one mask, the likeliest first."""

    candidates: list[Candidate]


@dataclass(frozen=True)
class FilledMasks(Tabular, by="mask"):
    """The predictions for each mask of a text.

    With `cut`, the text is longer than the model reads, and it saw the part around each mask.
    """

    transformer: str
    masks: list[Mask]
    cut: bool


@operation
def fill_mask(
    transformer: RemoteEncoder,
    text: str,
    *,
    k: int | None = None,
    targets: Sequence[str] | None = None,
) -> FilledMasks:
    """The `k` likeliest words for each `[MASK]` in `text`, with any other masks left open.

    `targets` are the only words to score. `k` defaults to all of those, or else to 5.
    """
    if targets is not None and not targets:
        raise InvalidRequest("targets must be a list of one or more words.", "targets")
    check_unicode("text", [text])
    check_unicode("targets", targets or [])
    if k is None:
        k = len(targets) if targets else DEFAULT_CANDIDATES
    check_at_least("k", k, 1)
    around = MASK.split(text)
    if len(around) == 1:
        raise InvalidRequest("text has no [MASK]. Put one in place of the word to guess.", "text")
    check_limit("text", len(around) - 1, MAX_MASKS, "masks")
    filled, cut = transformer.remote.call("fill_mask", around, k, list(targets or []))
    masks = [Mask([Candidate(*fields) for fields in candidates]) for candidates in filled]
    return FilledMasks(transformer.name, masks, cut)
