"""The filters that choose which words may answer a query: by rank, by count or from a list."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidRequest, MissingPart
from nearword.runtime.parameters import Metavar, Served, Words
from nearword.vectors.space import Space

Exact = Annotated[bool, "Compare with every word, instead of asking the index."]
MaxRank = Annotated[int | None, "Use only this many of the commonest words.", Ge(1), Served(10**12)]
MinCount = Annotated[
    float | None, "Use only words seen at least this often.", Ge(0), Metavar("N"), Served(10**12)
]
Among = Annotated[Words | None, "List only these words."]


def rank_limit(space: Space, max_rank: int | None, min_count: float | None) -> int:
    """How many of the leading rows pass both frequency filters."""
    limit = len(space)
    if max_rank is not None:
        limit = min(limit, max_rank)
    if min_count is not None:
        if space.counts is None:
            raise MissingPart(
                "min_count needs word counts, which an imported model lacks. "
                "Use `max_rank` instead, or make the model with `nearword train`.",
                "min_count",
            )
        limit = min(limit, int(np.count_nonzero(space.counts >= min_count)))
    return limit


def candidate_rows(
    space: Space, max_rank: int | None, min_count: float | None, among: Sequence[str] | None
) -> tuple[slice | Ints, list[str]]:
    """The rows that pass every filter, in order, and the unknown words of `among`."""
    limit = rank_limit(space, max_rank, min_count)
    if among is None:
        return slice(limit), []
    known = space.known(among, "among")
    if not known.rows and any("," in word for word in known.missing):
        raise InvalidRequest(
            "among matches no word, as commas do not separate its words. In a URL, repeat it: "
            "among=a&among=b. In JSON or Python, give a list with one word in each item.",
            "among",
        )
    rows = np.unique(np.array(known.rows, np.int64))
    return rows[rows < limit], known.missing
