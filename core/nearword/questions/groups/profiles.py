"""How each group uses a word: its nearest words, those that set it apart, and typical passages."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from nearword.questions.groups.covariates import Covariate
from nearword.questions.groups.design import Design, Regressor
from nearword.questions.groups.embedding import UseEmbedder, Uses
from nearword.questions.passages import Passage
from nearword.questions.scored_word import ScoredWord
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.stats.regression import Fit, Sample
from nearword.vectors.index.search import top_k
from nearword.vectors.space import normalised

# Rarer words have noisy vectors, and would crowd the lists.
CANDIDATE_WORDS = 10_000
# A word that sets a group apart must be among this many of its nearest.
NEAR_ENOUGH = 200


@dataclass(frozen=True)
class GroupProfile:
    """One group's use of the word, with the other covariates held at their means.

    `group` is a category or a period. For a number it is a range: the uses on either side
    of its median. `nearest` are the closest words by cosine, and `distinctive` the close words
    whose cosine most exceeds the other groups'. `passages` are the most typical uses, each from
    another cluster. These describe the sample: like groups get different lists too.
    """

    covariate: str
    group: str
    uses: int
    clusters: int
    nearest: list[ScoredWord]
    distinctive: list[ScoredWord]
    passages: list[Passage]


class Profiler:
    """Describes the groups of one regression."""

    def __init__(self, embedder: UseEmbedder, uses: Uses, design: Design, forms: list[str]) -> None:
        self._embedder, self._uses, self._design = embedder, uses, design
        self._clusters = design.clusters(uses.documents, uses.places)
        own = embedder.space.known(
            [*forms, *(t for item in uses.target.items for t in item.tokens)]
        ).rows
        self._rows = np.setdiff1d(embedder.corpus_rows(), own)[:CANDIDATE_WORDS]
        self._units = normalised(uses.vectors)

    def profiles(self, k: int, quotes: int) -> Iterator[GroupProfile]:
        """The groups of every covariate but the interactions."""
        design, uses = self._design, self._uses
        terms = design.terms(uses.documents)
        sample = design.sample(terms, uses.documents, uses.places, uses.vectors)
        fit = Fit(sample)
        for covariate in design.covariates:
            if not covariate.parts:
                yield from self._profiles(covariate, terms, sample, fit, k, quotes)

    def _profiles(
        self,
        covariate: Covariate,
        terms: list[Regressor],
        sample: Sample,
        fit: Fit,
        k: int,
        quotes: int,
    ) -> Iterator[GroupProfile]:
        groups = list(self._groups(covariate))
        mean_row = np.average(sample.design, axis=0, weights=sample.weights[:, 0])
        rows = np.tile(mean_row, (len(groups), 1))
        for column, term in enumerate(terms, 1):
            if any(covariate is own for own in (term.covariate, *term.covariate.parts)):
                rows[:, column] = [term.values(self._uses.documents[m]).mean() for _, m in groups]
        centres = normalised((rows @ fit.coefficients).astype(np.float32))
        cosines = self._embedder.space.cosines(centres, self._rows)
        for at, (name, members) in enumerate(groups):
            near = top_k(cosines[at], max(k, NEAR_ENOUGH))
            lead = cosines[at, near] - np.delete(cosines[:, near], at, axis=0).mean(axis=0)
            apart = [place for place in top_k(lead, k) if lead[place] > 0]
            yield GroupProfile(
                covariate.name,
                name,
                uses=int(members.sum()),
                clusters=len(np.unique(self._clusters[members])),
                nearest=self._words(near[:k], cosines[at, near[:k]]),
                distinctive=self._words(near[apart], lead[apart]),
                passages=list(islice(self._typical(members, centres[at]), quotes)),
            )

    def _groups(self, covariate: Covariate) -> Iterator[tuple[str, Mask]]:
        codes = covariate.codes[self._uses.documents]
        present = np.unique(codes)
        if covariate.numbers is None or len(present) == 2:
            yield from ((covariate.levels[level], codes == level) for level in present)
        else:
            low = codes <= min(np.median(codes), present[-2])
            for members in (low, ~low):
                ends = sorted({codes[members].min(), codes[members].max()})
                yield " to ".join(covariate.levels[end] for end in ends), members

    def _words(self, places: Ints, scores: Floats) -> list[ScoredWord]:
        words = map(self._embedder.space.vocabulary.__getitem__, self._rows[places])
        return list(map(ScoredWord, words, scores.tolist()))

    def _typical(self, members: Mask, centre: Floats) -> Iterator[Passage]:
        """The passage nearest to a group's centre in each of its clusters, the nearest first."""
        ranked = np.flatnonzero(members)[
            np.argsort(-(self._units[members] @ centre), kind="stable")
        ]
        _, firsts = np.unique(self._clusters[ranked], return_index=True)
        for use in ranked[np.sort(firsts)]:
            span = int(self._uses.places[use]), int(self._uses.lengths[use])
            if passage := self._embedder.text.quote(span):
                yield passage
