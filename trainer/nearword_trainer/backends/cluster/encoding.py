"""Tokenizing on the workers, in the single machine's steps and with its result.

Each partition of the files is numbered and counted, the counts are added up in a tree, the root
chooses the vocabulary, and each partition is then written as its piece of the token stream.
"""

import logging
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

import numpy as np

from nearword.files.finding import InMemory, expand_path
from nearword.runtime.arrays import Ints
from nearword.runtime.progress import Progress
from nearword_trainer.backends.cluster.checks import is_web
from nearword_trainer.backends.cluster.partitioning import divide, open_pieces, put_rows
from nearword_trainer.backends.cluster.runner import FAN_IN, Runner, tree_groups
from nearword_trainer.backends.cluster.store import Range, Store, as_array, from_array
from nearword_trainer.backends.cluster.stream import (
    StoredCorpus,
    Stream,
    fetch,
    get_vocabulary,
    put_corpus,
    put_piece,
    put_vocabulary,
)
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.cooccurrence.collocations import with_phrases
from nearword_trainer.corpus import encoded as fingerprint
from nearword_trainer.corpus.batches import Batches
from nearword_trainer.corpus.encode import choose_words, number_chunks, summarize, vocabulary_rows
from nearword_trainer.corpus.reader import CorpusReader, ReadStats
from nearword_trainer.corpus.segments import Segment
from nearword_trainer.corpus.summary import TextSample
from nearword_trainer.corpus.vocabulary import WordCounts, count_words
from nearword_trainer.kernels.chunks import ENDS_DOCUMENT
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.threads import ThreadPool

PARTITIONS_A_SLOT = 4
# Each partition tokenizes its distinct chunks again, so a small one costs more for each byte.
PARTITION_BYTES = (1 << 23, 1 << 28)
LEAVES_A_TASK = 16
COPY_BYTES = 1 << 22


@dataclass(frozen=True)
class TokenizedPartition:
    """Where one partition's chunk numbers, word counts and metadata lie in the store."""

    segments: list[list[Range]]
    counts: Range
    metadata: Range
    read_stats: ReadStats


def encode(runner: Runner, plan: Plan, progress: Progress) -> StoredCorpus:
    """Tokenize and encode the plan's corpus into the working store."""
    corpus = _encode(runner, replace(plan, reading=plan.reading.before_phrases()), progress)
    if plan.reading.phrases:
        return runner.call("phrases", partial(_join_phrases, corpus, plan), progress)
    return corpus


def _encode(runner: Runner, plan: Plan, progress: Progress) -> StoredCorpus:
    copies = runner.map(
        "downloading", [partial(_download, path) for path in plan.paths if is_web(path)]
    )
    paths = [copies.pop(0) if is_web(path) else path for path in plan.paths]
    sizes = PARTITIONS_A_SLOT * runner.slots(), PARTITION_BYTES
    if isinstance(plan.paths[0], InMemory):
        read_stats, descriptions = _partition(plan.paths, plan, *sizes, Store(runner.store))
    else:
        read_stats, descriptions = runner.call("listing", partial(_list_files, paths, plan, *sizes))
    partitions = runner.map(
        "reading", [partial(_tokenize, plan, d) for d in descriptions], progress
    )
    for partition in partitions:
        read_stats.merge(partition.read_stats)
    read_stats.check_conditions(plan.reading)
    level = [partition.counts for partition in partitions]
    while len(level) > FAN_IN:
        level = runner.map(
            "vocabulary", [partial(_merge_counts, f) for f in tree_groups(level)], progress
        )
    vocabulary, counts, tokens, too_long = runner.call(
        "vocabulary", partial(_choose_vocabulary, level, plan)
    )
    jobs = [partial(_write_piece, partition.segments, vocabulary) for partition in partitions]
    pieces, documents = zip(*runner.map("encoding", jobs, progress), strict=True)
    runner.discard(
        file for partition in partitions for segment in partition.segments for file in segment
    )
    stream = Stream(pieces)
    summary = summarize(
        read_stats,
        documents=sum(documents),
        length=len(stream),
        tokens_read=tokens,
        too_long=too_long,
        counts=counts,
        fingerprint=_fingerprint(runner, stream, vocabulary, progress),
    )
    return StoredCorpus(
        stream, vocabulary, summary, tuple(partition.metadata for partition in partitions)
    )


def _download(url: str, task: Task) -> str:
    """Copy a web file into the store, and return the copy's URL.

    A web server may not serve a file in ranges, or even twice. The copy keeps its name.
    """
    name = PurePosixPath(url.partition("?")[0]).name
    with expand_path(url)[0].open_stored() as file:
        copy = task.store.write(iter(partial(file.read, COPY_BYTES), b""), name)
    return f"{task.store.url}/{copy.name}"


def _list_files(
    paths: list[str], plan: Plan, tasks: int, sizes: tuple[int, int], task: Task
) -> tuple[ReadStats, list[bytes]]:
    return _partition(paths, plan, tasks, sizes, task.store)


def _partition(
    paths: list[str], plan: Plan, tasks: int, sizes: tuple[int, int], store: Store
) -> tuple[ReadStats, list[bytes]]:
    """Divide the corpus's files into partitions. Rows in memory are first copied to the store.

    Each is pickled, so that only workers need the package of the corpus's store.
    """
    reader = CorpusReader(paths, plan.tokenizer, plan.reading)
    if plan.reading.dedupe:
        logging.getLogger("nearword").info("With `dedupe`, one worker reads the whole corpus.")
    inputs = [stored for file in reader.inputs for stored in put_rows(file, store)]
    partitions, blank = divide(inputs, plan.reading, tasks, sizes), reader.share([])
    return reader.read_stats, [pickle.dumps((blank, pieces)) for pieces in partitions]


def _tokenize(plan: Plan, description: bytes, task: Task) -> TokenizedPartition:
    blank, pieces = pickle.loads(description)
    columns = blank.columns + blank.read_stats.conditions.columns
    reader = blank.share(list(open_pieces(pieces, columns, plan.tokenizer, plan.reading)))
    with ThreadPool(task.threads) as workers:
        batches = Batches(reader, None, workers)
        segments = number_chunks(batches, plan.tokenizer, task.scratch, workers, task.progress)
    return TokenizedPartition(
        [list(map(task.store.upload, segment.files())) for segment in segments],
        _put_counts(task.store, count_words(segments, None).counts, batches.sample),
        task.store.put_one(as_array(batches.metadata)),
        reader.read_stats,
    )


def _put_counts(store: Store, counts: dict[str, int], sample: TextSample) -> Range:
    numbers = np.fromiter(counts.values(), np.int64, len(counts))
    return store.put_one(as_array(list(counts)), numbers, as_array(sample.texts))


def _sum_counts(records: Sequence[Range], store: Store) -> tuple[dict[str, int], TextSample]:
    counts, sample = Counter[str](), TextSample()
    for words, numbers, texts in map(store.get_one, records):
        counts.update(dict(zip(from_array(words), numbers.tolist(), strict=True)))
        for text in from_array(texts):
            sample.add(text.encode())
    return counts, sample


def _merge_counts(records: Sequence[Range], task: Task) -> Range:
    return _put_counts(task.store, *_sum_counts(records, task.store))


def _choose_vocabulary(
    records: Sequence[Range], plan: Plan, task: Task
) -> tuple[Range, Ints, int, int]:
    every, sample = _sum_counts(records, task.store)
    counted = WordCounts(every, sum(every.values()))
    words, counts = choose_words(counted, sample, plan.tokenizer, plan.reading, plan.paths)
    too_long = sum(counted.too_long.values())
    return put_vocabulary(task.store, words, counts), counts, counted.tokens, too_long


def _write_piece(stored: list[list[Range]], vocabulary: Range, task: Task) -> tuple[Range, int]:
    """Store a partition's piece of the stream, and count the documents that end in it."""
    segments = [Segment(task.scratch / f"{number}.chunks") for number in range(len(stored))]
    paths = (path for segment in segments for path in segment.files())
    for file, path in zip(chain.from_iterable(stored), paths, strict=True):
        task.store.download(file, path)
    words, _, _ = get_vocabulary(vocabulary, task)
    documents = []

    def blocks() -> Iterator[Ints]:
        with ThreadPool(task.threads) as workers:
            for block in vocabulary_rows(segments, words, workers):
                documents.append(int(np.count_nonzero(block == ENDS_DOCUMENT)))
                yield block

    return put_piece(task.store, blocks()), sum(documents)


def _fingerprint(runner: Runner, stream: Stream, vocabulary: Range, progress: Progress) -> str:
    step, whole = LEAVES_A_TASK * fingerprint.LEAF, range(len(stream))
    jobs = [partial(_hash, stream, whole[start : start + step]) for start in whole[::step]]
    leaves = b"".join(runner.map("fingerprint", jobs, progress))
    return runner.call("fingerprint", partial(_hash_all, leaves, vocabulary))


def _hash(stream: Stream, span: range, task: Task) -> bytes:
    leaves = fingerprint.LeafHasher()
    for block in stream.blocks(task.store, span):
        leaves.add(block)
    return leaves.hashes()


def _hash_all(leaves: bytes, vocabulary: Range, task: Task) -> str:
    return fingerprint.fingerprint(leaves, get_vocabulary(vocabulary, task)[0])


def _join_phrases(corpus: StoredCorpus, plan: Plan, task: Task) -> StoredCorpus:
    # Joining replaces the token file, so this copy of it is not shared with other tasks.
    whole = fetch(corpus, replace(task, cache=task.scratch))
    joined = put_corpus(with_phrases(whole, plan.reading, task.progress), task.store)
    return replace(joined, metadata=corpus.metadata)
