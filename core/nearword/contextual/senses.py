"""A word's uses in a model's own corpus, grouped by what a transformer makes of them."""

from dataclasses import dataclass

import numpy as np

from nearword.contextual.encoder import RemoteEncoder
from nearword.index.scan import best
from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.queries.passages import Match, Passage, quote
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, check_at_least, check_limit
from nearword.stats.clustering import by_size, cluster
from nearword.stats.intervals import LEVEL
from nearword.vectors.space import Space, normalised

# Clustering holds every pair's distance.
MOST_USES = 5_000
TYPICAL_WORDS, REACH = 8, 8


@dataclass(frozen=True)
class ShareInterval:
    """Wilson's. It covers the chance in which uses were read, not mistakes in grouping them."""

    low: float
    high: float
    level: float


@dataclass(frozen=True)
class Sense:
    """`size` uses, `share` of those read. `words` are typical of their company.

    `examples` are the uses nearest the group's centre, from different documents where possible.
    """

    size: int
    share: float
    interval: ShareInterval
    words: list[str]
    examples: list[Passage]


@dataclass(frozen=True)
class Senses:
    """`sampled` of the word's `occurrences` were read. The commonest sense comes first.

    `separation` is the groups' silhouette, from -1 to 1; it is null when there is one group.
    """

    transformer: str
    word: str
    occurrences: int
    sampled: int
    separation: float | None
    senses: list[Sense]


def senses(
    transformer: RemoteEncoder,
    model: LoadedModel,
    word: str,
    *,
    senses: int | None = None,
    uses: int = 200,
    examples: int = 3,
) -> Senses:
    """Cluster a fixed random sample of `uses` occurrences. The model must have kept its text.

    Unless `senses` gives the number of groups, it is the one that parts them best, which may be 1.
    """
    check_at_least("uses", uses, 1)
    check_limit("uses", uses, MOST_USES, "occurrences to read")
    check_at_least("examples", examples, 0)
    if senses is not None:
        check_at_least("senses", senses, 1)
    stored, space = model.opened(StoredText), model.space
    row = space.row(word)
    word = space.vocabulary[row]
    quoted = {at: quote(stored, space, [at]) for at in stored.positions(row, uses).tolist()}
    found = {at: passage for at, passage in quoted.items() if passage}
    if len(found) < (senses or 1):
        raise InvalidRequest(
            f"Only {len(found)} uses of {word!r} were read, too few for {senses or 1} senses. "
            "Ask for fewer senses or more uses, or try a commoner word.",
            "senses",
        )
    positions, passages = np.array(list(found)), list(found.values())
    units, groups, separation = _grouped(transformer, passages, senses)
    company = stored.around(positions, REACH)
    company[company == row] = NO_WORD

    def describe(members: Ints) -> Sense:
        central = members[np.argsort(-units[members] @ units[members].mean(axis=0), kind="stable")]
        return Sense(
            size=len(members),
            share=len(members) / len(passages),
            interval=_interval(len(members), len(passages)),
            words=_typical(stored, space, company[members]),
            examples=_varied([passages[at] for at in central], examples),
        )

    described = [describe(np.flatnonzero(groups == group)) for group in range(groups.max() + 1)]
    count = int(stored.counts[row])
    return Senses(transformer.name, word, count, len(passages), separation, described)


def _grouped(
    transformer: RemoteEncoder, passages: list[Passage], count: int | None
) -> tuple[Floats, Ints, float | None]:
    """Copies of a passage are clustered as one, or boilerplate would pass for a sense."""
    distinct: dict[tuple[str, Match], int] = {}
    rows = [distinct.setdefault((p.text, p.matches[0]), len(distinct)) for p in passages]
    texts, spans = [text for text, _ in distinct], [[(m.start, m.end)] for _, m in distinct]
    units = normalised(transformer.remote.call("in_context", texts, spans, None)["vectors"])
    groups, separation = cluster(units, count)
    return units[rows], by_size(groups[rows]), separation


def _interval(size: int, total: int) -> ShareInterval:
    from scipy.stats import binomtest

    low, high = binomtest(size, total).proportion_ci(LEVEL, "wilson")
    return ShareInterval(float(low), float(high), LEVEL)


def _typical(stored: StoredText, space: Space, company: Ints) -> list[str]:
    """Words near at least two uses, by how many and by how far that is above chance."""
    once_a_use = np.concatenate([np.unique(near) for near in company])
    rows, seen = np.unique(once_a_use[once_a_use != NO_WORD], return_counts=True)
    expected = np.count_nonzero(company != NO_WORD) * (stored.counts[rows] / stored.size)
    scores = np.log(seen / expected) * np.log(seen)
    rows, scores = rows[scores > 0], scores[scores > 0]
    return [space.vocabulary[row] for row in rows[best(scores, TYPICAL_WORDS)].tolist()]


def _varied(passages: list[Passage], count: int) -> list[Passage]:
    """The first `count`, but that a repeated document or text waits until the others are used."""
    seen: set[int | str] = set()
    fresh: list[Passage] = []
    repeated: list[Passage] = []
    for passage in passages:
        marks: set[int | str] = {passage.document, passage.text}
        (repeated if marks & seen else fresh).append(passage)
        seen |= marks
    return (fresh + repeated)[:count]
