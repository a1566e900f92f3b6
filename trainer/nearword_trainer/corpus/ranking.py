"""The order of a vocabulary's rows."""

from collections.abc import Sequence

import numpy as np

from nearword.arrays import Ints
from nearword.errors import InvalidRequest


def rank_words(words: Sequence[str], counts: Ints, min_count: int, advice: str = "") -> Ints:
    """The places of the words that are common enough: by falling count, then by spelling."""
    kept = np.flatnonzero(counts >= min_count).tolist()
    if not kept:
        raise InvalidRequest(
            f"No word occurs {min_count:,} times (--min-count); the commonest occurs "
            f"{counts.max(initial=0):,}. {advice or 'Lower --min-count, or give more text.'}",
            "min_count",
        )
    by_spelling = np.array(sorted(kept, key=words.__getitem__))
    return by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
