"""Finding collocations in the token stream, and making each one word.

Two words, adjacent or around a connector such as "of", are a phrase if their normalised pointwise
mutual information (Bouma 2009) is high. That runs from 0 for words that meet by chance to 1 for
words never seen apart, whatever the size of the corpus. Grammar, such as "it is", is left out.

Here a phrase is three rows: its first word's, its connector's or else ADJACENT, and its last's.
"""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nearword.runtime.arrays import Ints, Mask
from nearword.runtime.errors import abridged
from nearword.runtime.progress import Progress, Step
from nearword.vectors.phrases import JOINER, MAX_LENGTH, Phrases, phrases_to_join
from nearword_trainer.cooccurrence import UNIT, Band, Window, count_cooccurrences
from nearword_trainer.cooccurrence.function_words import function_words
from nearword_trainer.corpus.encode import IngestedCorpus
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.subsets import drop_rare
from nearword_trainer.corpus.vocabulary import rank_words
from nearword_trainer.runtime.run import Run

MIN_SCORE = 0.5
MIN_COUNT = 5
# A word is bound to a phrase that holds this share of its uses, as "york" is to "new york".
MIN_BOUND_SHARE = 0.6
# It makes a name with a function word of up to this share of the tokens: "new", but not "to".
MAX_SHARE_IN_NAME = 0.003
COUNTING_MEMORY = 1 << 29
BLOCK = 1 << 21
# The entries on each side of a block that decide what is joined inside it.
MARGIN = 2 * (MAX_LENGTH - 1)
ADJACENT = -1
RARE = "tokens of rare words"

log = logging.getLogger("nearword")


def with_phrases(
    whole: IngestedCorpus, reading: CorpusOptions, progress: Progress, known: Phrases | None = None
) -> IngestedCorpus:
    """Join the corpus's collocations, or else the `known` phrases, if `reading` asks for it.

    `whole` was read by `reading.before_phrases()`. Its token file is replaced.
    """
    if not reading.phrases:
        return whole
    words, path = whole.corpus.words, whole.corpus.path
    with TemporaryDirectory(dir=path.parent) as folder:
        if (phrases := known) is None:
            found = _find(whole.corpus, reading.min_count, Run(Path(folder), progress=progress))
            phrases = Phrases([tuple(words[row] for row in rows if row >= 0) for rows in found])
        spellings = list(map(JOINER.join, phrases.pairs))
        joined = _join(whole.corpus, phrases, Path(folder, "joined.bin"), progress)
        counts = np.zeros_like(joined.counts)
        kept = rank_words(joined.words, joined.counts, reading.min_count)[: reading.max_vocab]
        counts[kept] = joined.counts[kept]
        corpus = drop_rare(replace(joined, counts=counts), reading.min_count, path)
    if spellings:
        log.info(f"Joined {len(spellings):,} phrases: {abridged(spellings)}.")
    else:
        log.warning("No two words meet often enough to be a phrase. Give more text.")
    rare = {RARE: joined.tokens - corpus.tokens} if joined.tokens > corpus.tokens else {}
    identity = "\n".join([whole.summary.fingerprint, *spellings, "", *corpus.words])
    summary = replace(
        whole.summary,
        tokens_kept=corpus.tokens,
        words=len(corpus.words),
        fingerprint=hashlib.sha256(identity.encode()).hexdigest(),
        skipped=rare | whole.summary.skipped,
    )
    return replace(whole, corpus=corpus, summary=summary, phrases=phrases)


def _find(corpus: EncodedCorpus, min_count: int, run: Run) -> Ints:
    """The corpus's phrases, the commonest first."""
    least = max(MIN_COUNT, min_count)
    functional, connectors = function_words(corpus)
    pairs, counts = _collocations(corpus, Window([1]), least, run)
    ends = pairs[:, ::2]
    bound = counts[:, None] >= MIN_BOUND_SHARE * corpus.counts[ends]
    uncommon = corpus.counts[ends] < MAX_SHARE_IN_NAME * corpus.tokens
    named = (bound & ~functional[ends]).any(axis=1) & uncommon.all(axis=1)
    kept = ~functional[ends].any(axis=1) | bound.all(axis=1) | named
    triples, triple_counts = _connected(corpus, functional, connectors, least, run)
    phrases = np.concatenate([pairs[kept], triples])
    phrases = phrases[np.lexsort([*phrases.T[::-1], -np.append(counts[kept], triple_counts)])]
    # One that mostly loses a word to a commoner one would take its words out of the vocabulary.
    return phrases[_wins(corpus, phrases, run.progress) >= least]


def _collocations(corpus: EncodedCorpus, window: Window, least: int, run: Run) -> tuple[Ints, Ints]:
    """The pairs that score high by their counts in the window, as phrases, and those counts."""

    def scored(band: Band) -> Ints:
        cells = np.flatnonzero(band.sums >= least * UNIT)
        lasts = band.words[band.starts.searchsorted(cells, side="right") - 1]
        pairs = np.column_stack([band.columns[cells], np.full(len(cells), ADJACENT), lasts])
        counts = band.sums[cells] // UNIT
        return np.column_stack([pairs, counts])[_scores_high(corpus, pairs, counts)]

    bands = count_cooccurrences(corpus, window, scored, run, memory=COUNTING_MEMORY)
    found = np.concatenate(list(bands))
    return found[:, :-1], found[:, -1]


def _connected(
    corpus: EncodedCorpus, functional: Mask, connectors: Mask, least: int, run: Run
) -> tuple[Ints, Ints]:
    """The collocations of two content words around a connector, and their counts."""
    # Pairs are first counted around any word. Adjacent ones get the least weight that there is.
    pairs, _ = _collocations(corpus, Window([1 / UNIT, 1]), least, run)
    pairs = pairs[~functional[pairs[:, ::2]].any(axis=1)]
    triples = np.repeat(pairs, connectors.sum(), axis=0)
    triples[:, 1] = np.tile(np.flatnonzero(connectors), len(pairs))
    counts = _wins(corpus, triples, run.progress)
    triples, counts = triples[counts >= least], counts[counts >= least]
    kept = _scores_high(corpus, triples, counts)
    return triples[kept], counts[kept]


def _scores_high(corpus: EncodedCorpus, phrases: Ints, counts: Ints) -> Mask:
    by_chance = (corpus.counts[phrases[:, ::2]] / corpus.tokens).prod(axis=1)
    return np.log(by_chance) / np.log(counts / corpus.tokens) - 1 >= MIN_SCORE


def _wins(corpus: EncodedCorpus, phrases: Ints, progress: Progress) -> Ints:
    """How many times each phrase would be joined."""
    wins = np.zeros(len(phrases), np.int64)
    for _, inside, places, ranks in _matches(corpus, phrases, "Finding phrases", progress):
        own = (places >= inside.start) & (places < inside.stop)
        wins += np.bincount(ranks[own], minlength=len(wins))
    return wins


def _join(corpus: EncodedCorpus, known: Phrases, path: Path, progress: Progress) -> EncodedCorpus:
    """Write the stream with its phrases joined.

    A phrase takes its first word's place. The others' go to a filler, whose count is 0.
    """
    row_of = {word: row for row, word in enumerate(corpus.words)}
    possible = [words for words in known.pairs if all(word in row_of for word in words)]
    phrases = np.full((len(possible), MAX_LENGTH), ADJACENT)
    for phrase, (first, *between, last) in zip(phrases, possible, strict=True):
        phrase[:] = row_of[first], row_of[between[0]] if between else ADJACENT, row_of[last]
    spellings = map(JOINER.join, possible)
    rows = np.array([row_of.setdefault(phrase, len(row_of)) for phrase in spellings], np.int64)
    filler = len(row_of)
    counts = np.zeros(filler + 1, np.int64)
    with path.open("wb") as file:
        for entries, inside, at, ranks in _matches(corpus, phrases, "Joining phrases", progress):
            entries[at], entries[at + 1] = rows[ranks], filler
            entries[at[phrases[ranks, 1] != ADJACENT] + 2] = filler
            block = entries[inside]
            file.write(block.data)
            counts += np.bincount(block[block != LINE_END], minlength=len(counts))
    counts[filler] = 0
    return EncodedCorpus(path, [*row_of, ""], counts, corpus.document_starts)


def _matches(
    corpus: EncodedCorpus, phrases: Ints, stage: str, progress: Progress
) -> Iterator[tuple[Ints, slice, Ints, Ints]]:
    """Each block with its margins, where it lies in them, and its phrases' places and ranks."""
    # LINE_END finds the spare last entry of each table, so that no phrase crosses it.
    size = len(corpus.words) + 1
    opens, closes, links = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, np.int64)
    opens[phrases[:, 0]] = closes[phrases[:, 2]] = True
    connectors = np.setdiff1d(phrases[:, 1], ADJACENT)
    links[connectors] = 1 + np.arange(len(connectors))
    keys = (links[phrases[:, 1]] * size + phrases[:, 0]) * size + phrases[:, 2]
    order = np.argsort(keys)
    keys = np.append(keys[order], np.iinfo(np.int64).max)
    for start in range(0, corpus.length, BLOCK):
        before, stop = min(start, MARGIN), min(start + BLOCK, corpus.length)
        entries = corpus.read(start - before, min(stop + MARGIN, corpus.length))
        ranks = np.full((2, len(entries)), len(phrases))
        for gap in 0, 1:
            at = np.flatnonzero(opens[entries[: -1 - gap]] & closes[entries[1 + gap :]])
            link = gap * links[entries[at + 1]]
            asked = (link * size + entries[at]) * size + entries[at + 1 + gap]
            slots = keys.searchsorted(asked)
            found = (keys[slots] == asked) & (link >= gap)
            ranks[gap, at[found]] = order[slots[found]]
        places, _ = phrases_to_join(ranks, len(phrases))
        yield entries, slice(before, before + stop - start), places, ranks[:, places].min(axis=0)
        progress(Step(stage, stop, corpus.length))
