"""Fill-mask: the words that a masked language model predicts for each `[MASK]` in a text."""

import re
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, MinLen

from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.runtime.errors import InvalidRequest, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Text, Words
from nearword.runtime.tabular import Tabular
from nearword.text.spans import check_unicode

# BERT's spelling and RoBERTa's. Either works with any model.
MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)
MAX_MASKS = 16
DEFAULT_CANDIDATES, MAX_SERVED_CANDIDATES = 5, 1_000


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
    text: Annotated[Text, f"A text with [MASK] in place of each of up to {MAX_MASKS} words."],
    *,
    k: Annotated[
        int | None,
        f"How many words to list for each mask. Default: {DEFAULT_CANDIDATES}, or every target.",
        Ge(1),
        Served(MAX_SERVED_CANDIDATES),
    ] = None,
    targets: Annotated[
        Words | None,
        "Score only these words. Each must be a single token of the transformer.",
        MinLen(1),
        Served(MAX_SERVED_CANDIDATES),
    ] = None,
) -> FilledMasks:
    """List the words that a transformer such as BERT expects in each gap of a text.

    Each mask is filled with any others left open.
    """
    check_unicode("text", [text])
    check_unicode("targets", targets or [])
    if k is None:
        k = len(targets) if targets else DEFAULT_CANDIDATES
    around = MASK.split(text)
    if len(around) == 1:
        raise InvalidRequest("text has no [MASK]. Put one in place of the word to guess.", "text")
    check_limit("text", len(around) - 1, MAX_MASKS, "masks")
    filled, cut = transformer.remote.call("fill_mask", around, k, list(targets or []))
    masks = [Mask([Candidate(*fields) for fields in candidates]) for candidates in filled]
    return FilledMasks(transformer.name, masks, cut)
