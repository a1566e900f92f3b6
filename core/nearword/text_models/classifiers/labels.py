"""Sentiment scales of labels, and decisions from a classifier's log-probabilities."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints

FIVE_GRADES = ("very negative", "negative", "neutral", "positive", "very positive")
# Labels that run from negative to positive. The middle one of an odd number is neutral.
SCALES = (
    FIVE_GRADES,
    ("negative", "positive"),
    ("negative", "neutral", "positive"),
    ("neg", "pos"),
    ("neg", "neu", "pos"),
    ("0", "1"),
    ("-1", "1"),
    ("-1", "0", "1"),
    ("0", "1", "2", "3", "4"),
    ("1", "2", "3", "4", "5"),
)
READINGS = ("negative", "neutral", "positive")
# The name of a classifier that was given none, and of the one that answers `sentiment`.
SENTIMENT = "sentiment"
# Numbers may as well mean spam or priority, so only a name like these makes them sentiment.
SENTIMENT_NAME = re.compile(r"sentiment|polarity|(?<![a-z])(star|rating|review)s?(?![a-z])", re.I)
# An answer is unsure unless it is this many times as likely as the next best. A classifier may
# record other odds.
SURE_ODDS = 2


def find_scale(labels: Sequence[str]) -> Sequence[str] | None:
    """The sentiment scale that the labels form, in any order or letter case, or None."""
    folded = {label.casefold() for label in labels}
    return next((scale for scale in SCALES if folded == set(scale)), None)


def grades(labels: Sequence[str]) -> Floats:
    """Each label's place on the scale that they form, from -1 to 1."""
    scale = find_scale(labels)
    assert scale is not None
    return np.array([2 * scale.index(label.casefold()) / (len(scale) - 1) - 1 for label in labels])


def polarity(labels: Sequence[str]) -> Ints | None:
    """Each label's sign (-1, 0 or 1), or None where they form none of the `SCALES`."""
    return np.sign(grades(labels)).astype(np.int64) if find_scale(labels) else None


def is_sentiment(labels: Sequence[str], name: str = SENTIMENT, column: str | None = None) -> bool:
    """Whether labels are grades of sentiment, given the names of their classifier and column.

    A classifier's default name says nothing about its labels.
    """
    scale = find_scale(labels)
    if scale is None or not scale[-1].isdigit():
        return scale is not None
    return any(map(SENTIMENT_NAME.search, ("" if name == SENTIMENT else name, column or "")))


def reads_sentiment(name: str, meta: Mapping[str, Any]) -> bool:
    """Whether a stored classifier's labels are sentiment, as recorded or else by their names."""
    column = meta.get("data", {}).get("label_column")
    return bool(meta.get("sentiment", is_sentiment(meta["labels"], name, column)))


def side_probabilities(log_probs: Floats, sides: Ints) -> Floats:
    """Each text's probability of each of `READINGS`."""
    return np.exp(log_probs) @ (sides[:, None] == np.arange(-1, 2))


def readings(log_probs: Floats, sides: Ints) -> list[str]:
    """Each text's likeliest side. Where negative and positive tie, it is neutral."""
    summed = side_probabilities(log_probs, sides)
    tied = np.isclose(summed[:, 0], summed[:, 2], rtol=1e-9, atol=0)
    return [READINGS[side] for side in np.where(tied, 1, summed.argmax(axis=1))]


def is_unsure(log_probs: Floats, sides: Ints | None, odds: float) -> Array:
    """Whether each text's likeliest side, or else label, has a close rival."""
    chances = np.exp(log_probs) if sides is None else side_probabilities(log_probs, sides)
    *_, second, best = np.sort(chances, axis=1).T
    return best < odds * second


def log_odds(log_probs: Floats, sides: Ints) -> Floats:
    """Each text's log-odds of the labels whose side is 1 against those whose side is -1."""
    positive, negative = (
        np.logaddexp.reduce(log_probs[:, sides == side], axis=1) for side in (1, -1)
    )
    return positive - negative


def predicted_labels(log_probs: Floats, coverage: Floats, default: int) -> Ints:
    """Each text's predicted label, or `default` for a text with no known word."""
    return np.where(coverage > 0, log_probs.argmax(axis=1), default)
