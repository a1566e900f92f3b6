"""Word sense induction: clustering a word's uses in a corpus by their contextual vectors."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import AskedModel
from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.questions.passages import Match, Passage, quote
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Word
from nearword.runtime.tabular import Tabular
from nearword.stats.clustering import cluster, relabel_by_size
from nearword.stats.intervals import Interval, wilson_interval
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space, normalised

# Clustering holds every pair's distance.
MAX_USES = 5_000
TYPICAL_WORDS, CONTEXT_WINDOW = 8, 8


@dataclass(frozen=True)
class Sense:
    """One cluster of a word's uses: `size` of them, which is `share` of those read.

    `interval` is Wilson's, over the `n` uses read. It covers the chance in which were read, not
    mistakes in grouping them. `words` are typical of their contexts. `examples` are the uses
    nearest the cluster's centre, from different documents where possible.
    """

    size: int
    share: float
    interval: Interval
    words: list[str]
    examples: list[Passage]


@dataclass(frozen=True)
class Senses(Tabular):
    """A word's senses, as clusters of its uses in the corpus.

    `sampled` of the word's `occurrences` were read. The commonest sense comes first.

    `separation` is the groups' silhouette, from -1 to 1; it is null when there is one group.
    """

    transformer: str
    word: str
    occurrences: int
    sampled: int
    separation: float | None
    senses: list[Sense]


@operation
def senses(
    transformer: RemoteEncoder,
    model: Annotated[AskedModel, "A model that has kept its text."],
    word: Annotated[Word, "A word of the model's corpus."],
    *,
    senses: Annotated[
        int | None, "How many senses. Default: the number that separates best.", Ge(1), Served(20)
    ] = None,
    uses: Annotated[int, "How many occurrences to read.", Ge(1), Le(MAX_USES), Served(1_000)] = 200,
    examples: Annotated[int, "How many passages to give for each sense.", Ge(0), Served(50)] = 3,
) -> Senses:
    """Cluster a word's uses in a model's kept text, by a transformer such as BERT.

    The uses are a fixed random sample. Unless `senses` gives the number of groups, the silhouette
    chooses it, and it may be 1.
    """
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
    units, groups, separation = _cluster_passages(transformer, passages, senses)
    contexts = stored.around(positions, CONTEXT_WINDOW)
    contexts[contexts == row] = NO_WORD

    def describe(members: Ints) -> Sense:
        central = members[np.argsort(-units[members] @ units[members].mean(axis=0), kind="stable")]
        share = len(members) / len(passages)
        return Sense(
            size=len(members),
            share=share,
            interval=wilson_interval(share, len(passages), n=len(passages)),
            words=_typical_words(stored, space, contexts[members]),
            examples=_varied_examples([passages[at] for at in central], examples),
        )

    described = [describe(np.flatnonzero(groups == group)) for group in range(groups.max() + 1)]
    count = int(stored.counts[row])
    return Senses(transformer.name, word, count, len(passages), separation, described)


def _cluster_passages(
    transformer: RemoteEncoder, passages: list[Passage], count: int | None
) -> tuple[Floats, Ints, float | None]:
    """Each passage's unit vector and cluster, and the clusters' silhouette.

    Copies of a passage are clustered as one, or boilerplate would pass for a sense.
    """
    distinct: dict[tuple[str, Match], int] = {}
    rows = [distinct.setdefault((p.text, p.matches[0]), len(distinct)) for p in passages]
    texts, spans = [text for text, _ in distinct], [[(m.start, m.end)] for _, m in distinct]
    units = normalised(transformer.remote.call("in_context", texts, spans, None)["vectors"])
    groups, separation = cluster(units, count)
    return units[rows], relabel_by_size(groups[rows]), separation


def _typical_words(stored: StoredText, space: Space, contexts: Ints) -> list[str]:
    """The words near at least two uses, ranked by how many and how far that is above chance."""
    once_per_use = np.concatenate([np.unique(near) for near in contexts])
    rows, seen = np.unique(once_per_use[once_per_use != NO_WORD], return_counts=True)
    expected = np.count_nonzero(contexts != NO_WORD) * (stored.counts[rows] / stored.size)
    scores = np.log(seen / expected) * np.log(seen)
    rows, scores = rows[scores > 0], scores[scores > 0]
    return [space.vocabulary[row] for row in rows[top_k(scores, TYPICAL_WORDS)].tolist()]


def _varied_examples(passages: list[Passage], count: int) -> list[Passage]:
    """The first `count` passages, with those of a repeated document or text put last."""
    seen: set[int | str] = set()
    fresh: list[Passage] = []
    repeated: list[Passage] = []
    for passage in passages:
        keys: set[int | str] = {passage.document, passage.text}
        (repeated if keys & seen else fresh).append(passage)
        seen |= keys
    return (fresh + repeated)[:count]
