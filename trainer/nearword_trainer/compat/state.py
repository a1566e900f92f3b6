"""A `Word2Vec`'s arguments and attributes, each declared once, and their checks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import InitVar, dataclass, field, fields
from typing import Any

import numpy as np

from nearword.compat import KeyedVectors
from nearword.compat.arguments import Unsupported
from nearword.files.finding import StrPath
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword_trainer.compat.vocabulary import Sentences, TrimRule

MINIMUMS: dict[str, float] = {
    **dict.fromkeys(["vector_size", "window", "workers", "batch_words"], 1),
    **dict.fromkeys(["sample", "seed", "min_alpha", "negative"], 0),
    "alpha": 1e-9,
}


@dataclass(eq=False, repr=False)
class Word2VecState:
    """gensim's arguments, in its order, and then what counting and training record."""

    sentences: InitVar[Sentences | None] = None
    corpus_file: InitVar[StrPath | None] = None
    vector_size: int = 100
    alpha: float = 0.025
    window: int = 5
    min_count: int = 5
    max_vocab_size: int | None = None
    sample: float | None = 1e-3
    seed: Any = 1  # None draws one.
    workers: int = 3
    min_alpha: float = 0.0001
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    hashfxn: InitVar[Callable[[Any], int]] = hash
    epochs: int = 5
    null_word: int = 0
    trim_rule: InitVar[TrimRule | None] = None
    sorted_vocab: int = 1
    batch_words: int = 10_000
    compute_loss: bool = False
    callbacks: InitVar[Iterable[Any]] = ()
    comment: str | None = None
    max_final_vocab: int | None = None
    shrink_windows: bool = True

    corpus_count: int = field(default=0, init=False)
    corpus_total_words: int = field(default=0, init=False)
    effective_min_count: int = field(init=False)
    train_count: int = field(default=0, init=False)
    total_train_time: float = field(default=0.0, init=False)
    running_training_loss: float = field(default=0.0, init=False)
    min_alpha_yet_reached: float = field(init=False)
    raw_vocab: Mapping[Any, int] = field(default_factory=dict, init=False)
    wv: KeyedVectors = field(init=False)
    syn1neg: Floats = field(init=False)
    syn1: Floats = field(init=False)


# The attributes that `save` keeps as JSON.
SAVED = sorted(
    {declared.name for declared in fields(Word2VecState)}
    - {"vector_size", "raw_vocab", "wv", "syn1neg", "syn1"}
)


def check_settings(model: Word2VecState) -> None:
    if not (model.sg or model.cbow_mean):
        raise Unsupported("CBOW's sum is not supported. Give `cbow_mean=1`.", "cbow_mean")
    if model.null_word:
        raise Unsupported("null_word is not supported. Leave it out.", "null_word")
    if model.negative < 1 and not model.hs:
        raise InvalidRequest("With `negative=0` nothing is trained. Give 5, or `hs=1`.", "negative")
    for name, minimum in MINIMUMS.items():
        check_at_least(name, getattr(model, name), minimum)


def output_vectors(model: Word2VecState) -> Floats:
    """`syn1neg`, with zeros for new keys. If `wv` was cut down, no row is known to fit."""
    if (missing := len(model.wv) - len(model.syn1neg)) < 0:
        return np.zeros((len(model.wv), model.vector_size), np.float32)
    return np.pad(model.syn1neg, [(0, missing), (0, 0)]) if missing else model.syn1neg
