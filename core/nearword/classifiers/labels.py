"""Sentiment scales of labels, and decisions from a classifier's log-probabilities."""

from collections.abc import Sequence

import numpy as np

from nearword.runtime.arrays import Floats, Ints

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


def find_scale(labels: Sequence[str]) -> Sequence[str] | None:
    """The sentiment scale that the labels form, in any order or letter case, or None."""
    folded = {label.casefold() for label in labels}
    return next((scale for scale in SCALES if folded == set(scale)), None)


def polarity(labels: Sequence[str]) -> Ints | None:
    """Each label's sign (-1, 0 or 1), or None where they are not grades of sentiment."""
    scale = find_scale(labels)
    if scale is None:
        return None
    return np.sign([2 * scale.index(label.casefold()) + 1 - len(scale) for label in labels])


def log_odds(log_probs: Floats, sides: Ints) -> Floats:
    """Each text's log-odds of the labels whose side is 1 against those whose side is -1."""
    positive, negative = (
        np.logaddexp.reduce(log_probs[:, sides == side], axis=1) for side in (1, -1)
    )
    return positive - negative


def predicted_labels(log_probs: Floats, coverage: Floats, default: int) -> Ints:
    """Each text's predicted label, or `default` for a text with no known word."""
    return np.where(coverage > 0, log_probs.argmax(axis=1), default)
