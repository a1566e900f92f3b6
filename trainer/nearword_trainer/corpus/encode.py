"""Tokenize a corpus once: number its chunks, choose the vocabulary, then write token ids."""

import hashlib
import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nearword.arrays import Ints
from nearword.errors import InvalidFile
from nearword.files.finding import some
from nearword.progress import Progress, Step, silent
from nearword.tokenizer import Tokenizer
from nearword_trainer.corpus.batches import Batches
from nearword_trainer.corpus.chunks import Chunker, Numbered
from nearword_trainer.corpus.diagnosis import SEGMENT_FIRST, warn_if_small
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.corpus.kept_text import KeptText, TextKeeper
from nearword_trainer.corpus.options import Reading
from nearword_trainer.corpus.ranking import rank_words
from nearword_trainer.corpus.reader import CorpusReader
from nearword_trainer.corpus.segments import Segment, write_segments
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.corpus.vocabulary import count_words
from nearword_trainer.kernels.chunks import ENDS_DOCUMENT
from nearword_trainer.workers import Workers

log = logging.getLogger("nearword")

NAMED_FILES = 20


@dataclass(frozen=True)
class Ingested:
    """`metadata` has one value for each document in each column."""

    corpus: EncodedCorpus
    summary: Summary
    metadata: dict[str, list[str]]
    text: KeptText | None


def encode_corpus(
    paths: Sequence[str],
    folder: Path,
    tokenizer: Tokenizer,
    reading: Reading,
    *,
    threads: int = 1,
    keep_text: bool = False,
    progress: Progress = silent,
) -> Ingested:
    """Writes `tokens.bin`, and `text.txt` if asked, in `folder`: the same at any thread count."""
    reader = CorpusReader(paths, tokenizer, reading)
    return encode_passages(
        reader, folder, tokenizer, reading, threads=threads, keep_text=keep_text, progress=progress
    )


def encode_passages(
    reader: CorpusReader,
    folder: Path,
    tokenizer: Tokenizer,
    reading: Reading,
    *,
    threads: int = 1,
    keep_text: bool = False,
    progress: Progress = silent,
) -> Ingested:
    folder.mkdir(parents=True, exist_ok=True)
    keeper = TextKeeper(folder / "text.txt") if keep_text else None
    with TemporaryDirectory(dir=folder) as scratch, Workers(threads) as workers:
        batches, chunker = Batches(reader, keeper, workers), Chunker(tokenizer)
        numbered = workers.map(lambda _, batch: chunker.number(batch), batches)
        segments = write_segments(_reported(numbered, progress), Path(scratch), chunker)
        unsegmented = batches.sample.looks_unsegmented(tokenizer)
        words, counts, tokens = _vocabulary(segments, reading, reader.paths, unsegmented)
        rows = _rows(segments, words, workers)
        starts, digest = _write_stream(rows, folder / "tokens.bin", int(counts.sum()), progress)
    corpus = EncodedCorpus(folder / "tokens.bin", words, counts, starts)
    if unsegmented:
        log.warning(SEGMENT_FIRST)
    batches.sample.warn_of_markup()
    warn_if_small(corpus.tokens)
    summary = _summarize(corpus, reader, tokens, digest)
    return Ingested(corpus, summary, batches.metadata, keeper.finish() if keeper else None)


def _reported(batches: Iterable[Numbered], progress: Progress) -> Iterator[Numbered]:
    done = 0
    progress(Step("Reading"))
    for batch in batches:
        done += int(batch.counts.sum())
        progress(Step("Reading", done))
        yield batch


def _vocabulary(
    segments: Sequence[Segment], reading: Reading, paths: Sequence[str], unsegmented: bool
) -> tuple[list[str], Ints, int]:
    counted = count_words(segments, reading.max_vocab)
    if not counted.tokens:
        raise InvalidFile(
            f"The corpus is empty: no words were found in {some(paths, 3)}. "
            "Check the path, and see what is read with `nearword tokenize`."
        )
    words = list(counted.counts)
    counts = np.fromiter(counted.counts.values(), np.int64, len(words))
    advice = SEGMENT_FIRST if unsegmented else ""
    kept = rank_words(words, counts, reading.min_count, advice)[: reading.max_vocab]
    return [words[at] for at in kept.tolist()], counts[kept], counted.tokens


def _rows(segments: Sequence[Segment], words: list[str], workers: Workers) -> Iterator[Ints]:
    row_of = {word: row for row, word in enumerate(words)}
    for segment in segments:
        spelling = segment.spelling(row_of)
        yield from workers.map(lambda _, numbers: spelling.spell(numbers), segment.numbers())  # noqa: B023
        segment.remove()


def _write_stream(
    blocks: Iterable[Ints], path: Path, tokens: int, progress: Progress
) -> tuple[Ints, bytes]:
    """Returns the documents' starts, and a hash of the stream with its documents' ends."""
    starts, digest, length = array("q", [0]), hashlib.sha256(), 0
    with path.open("wb") as file:
        for block in blocks:
            digest.update(block.data)
            ends = np.flatnonzero(block == ENDS_DOCUMENT)
            block[ends] = LINE_END
            file.write(block.data)
            starts.frombytes((length + ends + 1).tobytes())
            length += len(block)
            progress(Step("Encoding", min(length, tokens), tokens))
    return np.asarray(starts), digest.digest()


def _summarize(corpus: EncodedCorpus, reader: CorpusReader, tokens: int, stream: bytes) -> Summary:
    rare = {"tokens of rare words": tokens - corpus.tokens} if tokens > corpus.tokens else {}
    return Summary(
        files=reader.files,
        documents=corpus.documents,
        lines=corpus.length - corpus.tokens,
        tokens_read=tokens,
        tokens_kept=corpus.tokens,
        words=len(corpus.words),
        fingerprint=hashlib.sha256(stream + "\n".join(corpus.words).encode()).hexdigest(),
        skipped=rare | reader.skipped.reasons(),
        skipped_files=reader.skipped.binary_files[:NAMED_FILES],
    )
