"""Finding collocations in the token stream, and making each one word.

A pair of adjacent words is a phrase if its normalised pointwise mutual information (Bouma 2009) is
high. That runs from 0 for words that meet by chance to 1 for words never seen apart, whatever the
size of the corpus.
"""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import abridged
from nearword.runtime.progress import Progress, Step
from nearword.vectors.phrases import JOINER, Phrases, pairs_to_join
from nearword_trainer.cooccurrence import UNIT, Band, Window, count_cooccurrences
from nearword_trainer.corpus.encode import IngestedCorpus
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.subsets import drop_rare
from nearword_trainer.corpus.vocabulary import rank_words
from nearword_trainer.runtime.run import Run

MIN_SCORE = 0.5
MIN_COUNT = 5
COUNTING_MEMORY = 1 << 29
BLOCK = 1 << 21
# The entries on each side of a block that decide what is joined inside it.
MARGIN = 2
RARE = "tokens of rare words"

log = logging.getLogger("nearword")


def with_phrases(
    whole: IngestedCorpus, reading: CorpusOptions, progress: Progress
) -> IngestedCorpus:
    """Join the corpus's collocations into single words, if `reading` asks for it.

    `whole` was read by `reading.before_phrases()`. Its token file is replaced.
    """
    if not reading.phrases:
        return whole
    words, path = whole.corpus.words, whole.corpus.path
    with TemporaryDirectory(dir=path.parent) as folder:
        pairs = _find(whole.corpus, reading.min_count, Run(Path(folder), progress=progress))
        phrases = Phrases([(words[first], words[second]) for first, second in pairs.tolist()])
        spellings = list(map(JOINER.join, phrases.pairs))
        joined = _join(whole.corpus, pairs, spellings, Path(folder, "joined.bin"), progress)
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
    """The rows of each phrase's two words, the commonest phrase first."""
    least, tokens = max(MIN_COUNT, min_count), corpus.tokens

    def collocations(band: Band) -> Ints:
        cells = np.flatnonzero(band.sums >= least * UNIT)
        seconds = band.words[band.starts.searchsorted(cells, side="right") - 1]
        firsts, counts = band.columns[cells], band.sums[cells] // UNIT
        by_chance = (corpus.counts[firsts] / tokens) * (corpus.counts[seconds] / tokens)
        scores = np.log(by_chance) / np.log(counts / tokens) - 1
        return np.column_stack([-counts, firsts, seconds])[scores >= MIN_SCORE]

    bands = count_cooccurrences(corpus, Window([1]), collocations, run, memory=COUNTING_MEMORY)
    pairs = np.unique(np.concatenate(bands), axis=0)[:, 1:]
    # A pair that mostly loses a word to a commoner one would take its words out of the vocabulary.
    wins = np.zeros(len(pairs), np.int64)
    for _, inside, places, ranks in _matches(corpus, pairs, "Finding phrases", run.progress):
        own = (places >= inside.start) & (places < inside.stop)
        wins += np.bincount(ranks[own], minlength=len(wins))
    return pairs[wins >= least]


def _join(
    corpus: EncodedCorpus, pairs: Ints, spellings: list[str], path: Path, progress: Progress
) -> EncodedCorpus:
    """Write the stream with its phrases joined.

    A phrase takes its first word's place. The second's goes to a filler, whose count is 0.
    """
    row_of = {word: row for row, word in enumerate(corpus.words)}
    rows = np.array([row_of.setdefault(phrase, len(row_of)) for phrase in spellings], np.int64)
    filler = len(row_of)
    counts = np.zeros(filler + 1, np.int64)
    with path.open("wb") as file:
        for entries, inside, places, ranks in _matches(corpus, pairs, "Joining phrases", progress):
            entries[places], entries[places + 1] = rows[ranks], filler
            block = entries[inside]
            file.write(block.data)
            counts += np.bincount(block[block != LINE_END], minlength=len(counts))
    counts[filler] = 0
    return EncodedCorpus(path, [*row_of, ""], counts, corpus.document_starts)


def _matches(
    corpus: EncodedCorpus, pairs: Ints, stage: str, progress: Progress
) -> Iterator[tuple[Ints, slice, Ints, Ints]]:
    """Each block with its margins, where it lies in them, and its phrases' places and ranks."""
    keys = pairs[:, 0] << 32 | pairs[:, 1]
    order = np.argsort(keys)
    keys = np.append(keys[order], np.iinfo(np.int64).max)
    # LINE_END finds the spare last column, so that no phrase crosses it.
    opens, closes = np.zeros((2, len(corpus.words) + 1), bool)
    opens[pairs[:, 0]] = closes[pairs[:, 1]] = True
    for start in range(0, corpus.length, BLOCK):
        before, stop = min(start, MARGIN), min(start + BLOCK, corpus.length)
        entries = corpus.read(start - before, min(stop + MARGIN, corpus.length))
        possible = np.flatnonzero(opens[entries[:-1]] & closes[entries[1:]])
        asked = entries[possible].astype(np.int64) << 32 | entries[possible + 1]
        slots = keys.searchsorted(asked)
        found = keys[slots] == asked
        ranks = np.full(len(entries) - 1, len(pairs))
        ranks[possible[found]] = order[slots[found]]
        places = pairs_to_join(ranks, len(pairs))
        yield entries, slice(before, before + stop - start), places, ranks[places]
        progress(Step(stage, stop, corpus.length))
