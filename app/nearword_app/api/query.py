"""Reading a URL's query, and refusing a parameter that is misspelt, misplaced or repeated.

To ignore it, or keep its last value, would answer another question. A name that resembles none of
ours, such as a cache buster, is ignored.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA
from starlette.datastructures import QueryParams

from nearword import InvalidRequest
from nearword.runtime.parameters import Parameter
from nearword_app.api.bodies import refuse_repeats
from nearword_app.api.errors import MAX_PARAM_LENGTH

# Comparing every name that a URL has room for would hold up the event loop.
MAX_NAMES_COMPARED = 100
# One letter away from a short name is too often just another word, such as test for text.
MIN_TYPO_LENGTH, MIN_TYPO_ELSEWHERE_LENGTH, MIN_DOUBLE_TYPO_LENGTH = 3, 5, 8
# What other tools call `k`, as `_folded` spells it.
NAMES_FOR_K = frozenset({"limit", "topn", "topk", "top", "maxresults"})


class QueryReader:
    """Reads the queries of one route, whose `parameters` are there or else `in_body`."""

    def __init__(self, parameters: Sequence[Parameter], in_body: bool) -> None:
        # Clients that serve several models send `model` with every request.
        self.names = {parameter.name for parameter in parameters} | {"model"}
        self.in_query = {"model"} if in_body else self.names
        self._lists = {p.name for p in parameters if p.shape.item} & self.in_query
        self._own = _by_folded_name(self.names)

    def read(self, query: QueryParams, elsewhere: Mapping[str, str]) -> dict[str, Any]:
        """The values by name. `elsewhere` is the `names_of_all` routes."""
        pairs = query.multi_items()
        values: dict[str, Any] = dict(pairs)
        if len(values) < len(pairs):
            single = self.in_query - self._lists
            refuse_repeats(pair for pair in pairs if pair[0] in single)
        if unknown := [name for name in values if name not in self.in_query]:
            for name in unknown[:MAX_NAMES_COMPARED]:
                meant = self.other_name_for(name) or _resembled(name, self._own, MIN_TYPO_LENGTH)
                if meant := meant or _resembled(name, elsewhere, MIN_TYPO_ELSEWHERE_LENGTH):
                    raise self._not_taken(name[:MAX_PARAM_LENGTH], meant)
            values = {name: values[name] for name in self.in_query & values.keys()}
        for name in self._lists & values.keys():
            values[name] = query.getlist(name)
        return values

    def other_name_for(self, name: str) -> str | None:
        """The route's own name for what other tools call `name`, if it has one."""
        is_k = "k" in self.names and name not in self.names and _folded(name) in NAMES_FOR_K
        return "k" if is_k else None

    def _not_taken(self, name: str, meant: str) -> InvalidRequest:
        if meant in self.in_query:
            advice = f"There is no such parameter. Did you mean {meant}?"
        elif meant in self.names:
            advice = f"This route takes {meant} in its JSON body, not in the URL."
        else:
            advice = f"This route does not take it. It takes {', '.join(sorted(self.names))}."
        return InvalidRequest(f"{name}: {advice}", name)


def names_of_all(readers: Iterable[QueryReader]) -> dict[str, str]:
    """The names that any route takes, less a body's x and y, which are also cache busters."""
    return _by_folded_name(n for r in readers for n in r.names if len(n) > 1 or n in r.in_query)


def _by_folded_name(names: Iterable[str]) -> dict[str, str]:
    return {_folded(name): name for name in sorted(names)}


def _resembled(name: str, known: Mapping[str, str], shortest: int) -> str | None:
    """The known name that differs from `name` only in its style, or by a slip of the finger."""
    folded = _folded(name)
    if folded in known or len(folded) < shortest:
        return known.get(folded)
    slips = 2 if len(folded) >= MIN_DOUBLE_TYPO_LENGTH else 1
    long_enough = [other for other in known if len(other) > MIN_TYPO_LENGTH]
    found = process.extractOne(folded, long_enough, scorer=OSA.distance, score_cutoff=slips)
    return known[found[0]] if found else None


def _folded(name: str) -> str:
    """One spelling for max_rank, maxRank and max-rank, and for among, among[] and among[0]."""
    return re.sub(r"\[\d*\]$|^amp;|(?<=.)[-_. ]", "", name.strip().lower())
