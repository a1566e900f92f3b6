"""Tokenize a corpus once: number its chunks, choose the vocabulary, then write token ids."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, abridged
from nearword.runtime.progress import Progress, Step, silent
from nearword.text.tokenizer import STANDARD, Tokenizer
from nearword.vectors.phrases import NO_PHRASES, Phrases
from nearword_trainer.corpus.batches import Batches, KeptText, KeptTextWriter
from nearword_trainer.corpus.chunks import ChunkedBatch, Chunker
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus, LeafHasher, fingerprint
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.reader import CorpusReader, ReadStats
from nearword_trainer.corpus.segments import Segment, write_segments
from nearword_trainer.corpus.summary import (
    NO_CONTEXTS,
    TOO_LONG,
    UNSEGMENTED_ADVICE,
    Summary,
    TextSample,
    warn_if_small,
)
from nearword_trainer.corpus.vocabulary import WordCounts, count_words, rank_words
from nearword_trainer.kernels.chunks import ENDS_DOCUMENT
from nearword_trainer.runtime.threads import ThreadPool


@dataclass(frozen=True)
class IngestedCorpus:
    """An encoded corpus with all else that reading it gave.

    `metadata` has one value for each document in each column.
    """

    corpus: EncodedCorpus
    summary: Summary
    metadata: dict[str, list[str]]
    text: KeptText | None
    phrases: Phrases = NO_PHRASES


def encode_corpus(
    paths: Sequence[str],
    folder: Path,
    tokenizer: Tokenizer,
    reading: CorpusOptions,
    *,
    threads: int = 1,
    keep_text: bool = False,
    earlier_tokens: int = 0,
    progress: Progress = silent,
) -> IngestedCorpus:
    """Encode files as `tokens.bin` in `folder`, and copy their text to `text.txt` if asked.

    The result is the same at any thread count. `earlier_tokens` were read before an update.
    """
    reader = CorpusReader(paths, tokenizer, reading, cite=keep_text)
    return encode_passages(
        reader,
        folder,
        tokenizer,
        reading,
        threads=threads,
        keep_text=keep_text,
        earlier_tokens=earlier_tokens,
        progress=progress,
    )


def encode_passages(
    reader: CorpusReader,
    folder: Path,
    tokenizer: Tokenizer,
    reading: CorpusOptions,
    *,
    threads: int = 1,
    keep_text: bool = False,
    earlier_tokens: int = 0,
    progress: Progress = silent,
) -> IngestedCorpus:
    """`encode_corpus` for a reader that is already open."""
    folder.mkdir(parents=True, exist_ok=True)
    text_writer = KeptTextWriter(folder / "text.txt") if keep_text else None
    with TemporaryDirectory(dir=folder) as scratch, ThreadPool(threads) as workers:
        batches = Batches(reader, text_writer, workers)
        segments = number_chunks(batches, tokenizer, Path(scratch), workers, progress)
        counted = count_words(segments, reading.max_vocab)
        words, counts = choose_words(
            counted, batches.sample, tokenizer, reading, reader.paths, earlier_tokens
        )
        tokens, kept = counted.tokens, int(counts.sum())
        too_long = sum(counted.too_long.values())
        del counted
        rows = vocabulary_rows(segments, words, workers)
        starts, leaves = write_stream(rows, folder / "tokens.bin", kept, progress)
    corpus = EncodedCorpus(folder / "tokens.bin", words, counts, starts)
    summary = summarize(
        reader.read_stats,
        documents=corpus.documents,
        length=corpus.length,
        tokens_read=tokens,
        too_long=too_long,
        counts=counts,
        fingerprint=fingerprint(leaves, words),
    )
    return IngestedCorpus(
        corpus, summary, batches.metadata, text_writer.finish() if text_writer else None
    )


def number_chunks(
    batches: Batches, tokenizer: Tokenizer, folder: Path, workers: ThreadPool, progress: Progress
) -> list[Segment]:
    """The first pass: write the corpus to disk as segments of chunk numbers."""
    chunker = Chunker(tokenizer)
    numbered = workers.map(lambda _, batch: chunker.number(batch), batches)
    return write_segments(_reported(numbered, progress), folder, chunker)


def _reported(batches: Iterable[ChunkedBatch], progress: Progress) -> Iterator[ChunkedBatch]:
    done = 0
    progress(Step("Reading"))
    for batch in batches:
        done += int(batch.counts.sum())
        progress(Step("Reading", done))
        yield batch


def choose_words(
    counted: WordCounts,
    sample: TextSample,
    tokenizer: Tokenizer,
    reading: CorpusOptions,
    paths: Sequence[str],
    earlier_tokens: int = 0,
) -> tuple[list[str], Ints]:
    """Choose the vocabulary, with its counts, and warn of text that will give poor vectors."""
    if not counted.tokens:
        raise InvalidFile(
            f"The corpus is empty: no words were found in {abridged(paths, 3)}. "
            "Check the path, and see what is read with `nearword tokenize`."
        )
    if tokenizer.kind == STANDARD and sample.is_list_of_codes():
        raise InvalidFile(NO_CONTEXTS)
    too_long = counted.too_long
    words = [word for word in counted.counts if word not in too_long]
    counts = np.fromiter(map(counted.counts.get, words), np.int64, len(words))
    advice = UNSEGMENTED_ADVICE if sample.looks_unsegmented(tokenizer) else ""
    if not words:
        raise InvalidFile(f"The corpus has only {TOO_LONG}. {advice or 'Check the files.'}")
    kept = rank_words(words, counts, reading.min_count, advice)[: reading.max_vocab]
    if advice:
        logging.getLogger("nearword").warning(advice)
    warn_if_small(earlier_tokens + int(counts[kept].sum()))
    return [words[at] for at in kept.tolist()], counts[kept]


def vocabulary_rows(
    segments: Sequence[Segment], words: list[str], workers: ThreadPool
) -> Iterator[Ints]:
    """The second pass: turn chunk numbers into vocabulary rows, deleting each segment read."""
    row_of = {word: row for row, word in enumerate(words)}
    for segment in segments:
        mapping = segment.chunk_rows(row_of)
        yield from workers.map(lambda _, numbers: mapping.to_rows(numbers), segment.numbers())  # noqa: B023
        segment.remove()


def write_stream(
    blocks: Iterable[Ints], path: Path, tokens: int, progress: Progress
) -> tuple[Ints, bytes]:
    """Write the token stream, and return its documents' starts and its block hashes.

    The hashes cover the documents' ends too.
    """
    starts, leaves, length = array("q", [0]), LeafHasher(), 0
    with path.open("wb") as file:
        for block in blocks:
            leaves.add(block)
            ends = np.flatnonzero(block == ENDS_DOCUMENT)
            block[ends] = LINE_END
            file.write(block.data)
            starts.frombytes((length + ends + 1).tobytes())
            length += len(block)
            progress(Step("Encoding", min(length, tokens), tokens))
    return np.asarray(starts), leaves.hashes()


def summarize(
    read_stats: ReadStats,
    *,
    documents: int,
    length: int,
    tokens_read: int,
    too_long: int,
    counts: Ints,
    fingerprint: str,
) -> Summary:
    """The summary of a corpus that has been read and encoded."""
    kept = int(counts.sum())
    dropped = {"tokens of rare words": tokens_read - kept - too_long, TOO_LONG: too_long}
    return Summary(
        files=read_stats.files,
        documents=documents,
        lines=length - kept,
        tokens_read=tokens_read,
        tokens_kept=kept,
        words=len(counts),
        fingerprint=fingerprint,
        skipped={reason: n for reason, n in dropped.items() if n} | read_stats.skipped.reasons(),
        skipped_files=read_stats.skipped.first_files(),
        cleaned=read_stats.cleaning.counts(),
    )
