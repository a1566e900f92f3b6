"""The work of an update: adding a corpus to the model of `init`, as if it had been read with it."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from nearword import Model, load
from nearword.parts.publishing import put_vectors
from nearword.parts.updates import PART, Updates, updates_of
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress
from nearword.store.manifest import Origin
from nearword.text_models.classifiers.classifier import PREFIX as CLASSIFIER
from nearword.vectors.index.build import limited_threads
from nearword.vectors.phrases import put_phrases
from nearword_trainer.algorithms import ppmi
from nearword_trainer.algorithms.merging import merged
from nearword_trainer.backends.local import start_run
from nearword_trainer.classifier.training import retrain_classifier
from nearword_trainer.cooccurrence.collocations import with_phrases
from nearword_trainer.cooccurrence.matrix import cooccurrence_matrix
from nearword_trainer.corpus.encode import encode_corpus
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.pipeline.training import log_written, publishing_plan
from nearword_trainer.planning.corpus import planned_corpus
from nearword_trainer.planning.parent import NEW, inherited_parts
from nearword_trainer.planning.plan import Options, Plan
from nearword_trainer.planning.requirements import check_requirements
from nearword_trainer.runtime.run import Run, Stopwatch
from nearword_trainer.runtime.settings import Settings

# Past this many pairs of words the counts are dropped, and the next update starts a new base.
MAX_PAIRS = 20_000_000
# What a vector weighs if its word has no count, because it came from another model.
UNCOUNTED_WEIGHT = 100

log = logging.getLogger("nearword")


def update_model(
    corpus: Any,
    texts: Iterable[Any] | None,
    directory: Path,
    options: Options,
    retire: Sequence[str],
    progress: Progress,
) -> Model:
    """Add the corpus to the model of `init`, less the words to `retire`, and publish the result."""
    stopwatch, parent = Stopwatch(), options["init"]
    with (
        planned_corpus(corpus, texts, options) as plan,
        publishing_plan(directory, plan, progress) as new,
    ):
        draft, phrases = new.draft, parent.space.phrases
        reading = replace(plan.reading, min_count=1, max_vocab=None)
        read = encode_corpus(
            plan.paths,
            draft.scratch,
            plan.tokenizer,
            reading,
            threads=plan.threads,
            earlier_tokens=int(parent.space.counts.sum()),
            progress=progress,
        )
        read = with_phrases(read, replace(reading, phrases=bool(phrases.pairs)), progress, phrases)
        run = start_run(plan, draft.scratch, progress)
        words, vectors, counts, updates = _add(parent, read.corpus, retire, plan, run)
        origin = _origin(parent, plan, read.summary, counts)
        put_vectors(draft, origin, words, vectors, counts)
        put_phrases(draft, phrases)
        for name, files in inherited_parts(parent).items():
            draft.put(name, files)
        if 0 < len(updates.pairs) <= MAX_PAIRS:
            draft.put(PART, updates._asdict(), {"words": len(updates.words)})
        scores = check_requirements(Model(draft.preview()), plan.requirements)
        with limited_threads(plan.threads):
            new.complete({CLASSIFIER: retrain_classifier})
        record = {"losses": [], "scores": scores, "threads": plan.threads}
        record |= {"corpus": plan.corpus_name} | stopwatch.read()
        draft.origin = replace(origin, training=record)
    return log_written(load(directory))


def _add(
    parent: Model, corpus: EncodedCorpus, retire: Sequence[str], plan: Plan, run: Run
) -> tuple[list[str], Floats, Ints, Updates]:
    """The new model's words, vectors and counts, the commonest first, and its `updates` part."""
    space, past, known = parent.space, updates_of(parent), parent.words()
    assert space.counts is not None
    row_of = {
        word: row for row, word in enumerate(dict.fromkeys(known + past.words + corpus.words))
    }
    words, added = list(row_of), len(row_of) - len(known)
    # The rows of the words that earlier updates have read, and of those that this one has.
    before, today = (
        np.array([row_of[w] for w in read], int) for read in (past.words, corpus.words)
    )
    retired = {row_of.get(word, row_of.get(plan.tokenizer.fold(word), NEW)) for word in retire}
    current = ~np.isin(np.arange(len(words)), [*retired, *space.known(retire).rows])

    # `later` counts each word since the base, over all the updates.
    later = np.zeros(len(words), np.int64)
    later[before] = past.counts
    later[today] += corpus.counts
    # A word that has no vector yet is counted only in the part.
    counts = np.concatenate([space.counts, later[len(known) :]])
    counts[today] += corpus.counts * (today < len(known))
    stored = sparse.csr_array((past.pairs, past.columns, past.starts), (len(before),) * 2)
    met = cooccurrence_matrix(corpus, ppmi.window(Settings(**plan.settings)), run)
    pairs = _renumbered(stored, before, len(words)) + _renumbered(met, today, len(words))

    vectors = np.pad(space.vectors, [(0, added), (0, 0)])
    base = vectors.copy()
    base[before] = past.base
    was_known, read = np.arange(len(words)) < len(known), current & (later > 0)
    rows = np.flatnonzero(read & (was_known | (counts >= plan.reading.min_count)))
    shares = later / (later + np.where(counts > later, counts - later, UNCOUNTED_WEIGHT))
    vectors[rows] = merged(base[rows], pairs[rows][:, rows], later[rows], shares[rows], run)
    if plan.freeze:
        vectors[was_known] = space.vectors

    kept = np.flatnonzero(current & (was_known | vectors.any(axis=1)))
    kept = kept[np.argsort(-counts[kept], kind="stable")][: plan.reading.max_vocab]
    log.info(
        f"Updating {parent.name} with {corpus.tokens:,} tokens: {np.sum(~was_known[kept]):,} words "
        f"are new, {np.sum(was_known & ~current):,} are retired, and "
        f"{int(read.sum()) - int(read[kept].sum()):,} are still too rare."
    )
    rows, pairs = np.flatnonzero(read), pairs[read][:, read]
    matrix = pairs.indptr, pairs.indices, pairs.data
    updates = Updates([words[row] for row in rows], later[rows], base[rows], *matrix)
    return [words[row] for row in kept], vectors[kept], counts[kept], updates


def _renumbered(pairs: sparse.csr_array, rows: Ints, size: int) -> sparse.csr_array:
    cells, rows = pairs.tocoo(), rows.astype(np.int32)
    return sparse.csr_array((cells.data, (rows[cells.row], rows[cells.col])), (size, size))


def _origin(parent: Model, plan: Plan, summary: Summary, counts: Ints) -> Origin:
    """The parent's origin, with the update's options, and a summary of all that has been read."""
    assert plan.parent is not None
    origin, read = parent.snapshot.manifest.origin, asdict(summary)
    earlier = origin.corpus or {}
    if earlier.get("fingerprint") == summary.fingerprint:
        log.warning("The model read this very corpus last time, so it now counts twice.")
    for name in "files", "documents", "lines", "tokens_read":
        read[name] += earlier.get(name, 0)
    read |= {"tokens_kept": int(counts.sum()), "words": len(counts)}
    own = {"window": plan.settings["window"], "replicates": 0, "update": True}
    settings = origin.settings | asdict(plan.reading) | plan.parent.record() | own
    return replace(origin, settings=settings, corpus=read)
