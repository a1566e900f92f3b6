"""Telling English from other languages."""

import re
from collections.abc import Callable
from statistics import fmean

# How much likelier another language must be, as a natural logarithm, if none of the words are
# common in English and if all are. A few English words often lean a little to some other language.
MIN_LOG_ODDS, MIN_LOG_ODDS_OF_COMMON_WORDS = 6, 14
MAX_SAMPLE_CHARACTERS = 2_000
# Addresses and handles are in no language, and neither are digits, emoji or most marks.
NOT_LANGUAGE = re.compile(r"https?://\S+|www\.\S+|[@#]\w+|[\d_\u2190-\u2bff\U0001f000-\U0001faff]+")
LETTERS = re.compile(r"[^\W\d_]+")


def is_foreign(text: str, is_common: Callable[[str], bool]) -> bool:
    """Whether a text is clearly in a language other than English."""
    import py3langid

    sample = NOT_LANGUAGE.sub(" ", text[:MAX_SAMPLE_CHARACTERS]).lower()
    if not (words := LETTERS.findall(sample)):
        return False
    scores, common = dict(py3langid.rank(sample)), fmean(map(is_common, words))
    needed = MIN_LOG_ODDS * (1 - common) + MIN_LOG_ODDS_OF_COMMON_WORDS * common
    return bool(max(scores.values()) - scores["en"] > needed)
