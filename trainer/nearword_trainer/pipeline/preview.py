"""Previewing the tokens that training would see, for `nearword tokenize`."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from nearword.runtime.environment import require, usable_cores
from nearword.runtime.progress import silent
from nearword.runtime.temporary import PrivateFolder
from nearword.text.tokenizer import MAX_WORD_LENGTH, VERBATIM, Tokenizer
from nearword_trainer.corpus.normalizing import DOCUMENT_END
from nearword_trainer.corpus.options import CorpusOptions, TokenizerOptions
from nearword_trainer.corpus.reader import CorpusReader
from nearword_trainer.corpus.summary import TOO_LONG, describe_skipped
from nearword_trainer.corpus.token_lists import holds_token_lists

log = logging.getLogger("nearword")

_Tokenize = Callable[[str], list[str]]


@dataclass(frozen=True)
class Line:
    """One line's tokens, with its place in the corpus and its document's metadata.

    Documents and lines count from 1. A very long line comes in parts with one number.
    """

    document: int
    line: int
    tokens: list[str]
    metadata: dict[str, str]


@dataclass(frozen=True)
class Preview:
    """The lines that `nearword tokenize --json` prints."""

    lines: list[Line]


def token_lines(
    paths: Sequence[str], tokenizing: TokenizerOptions, reading: CorpusOptions, limit: int
) -> Iterator[Line]:
    """The lines that have tokens, up to `limit` tokens; 0 gives all."""
    named = tokenizing.tokenizer or tokenizing.token_pattern
    verbatim = not named and holds_token_lists(paths, reading)
    tokenizer = Tokenizer(VERBATIM) if verbatim else tokenizing.build()
    reader = CorpusReader(paths, tokenizer, reading)
    counting = reading.min_count > 1 or reading.max_vocab is not None or reading.phrases
    words = _vocabulary_tokenizer(reader, tokenizer, reading) if counting else tokenizer.tokenize
    shown = 0
    with closing(_lines(reader, words)) as lines:
        for line in lines:
            if limit and shown + len(line.tokens) > limit:
                if shown < limit:
                    yield replace(line, tokens=line.tokens[: limit - shown])
                reader.read_stats.cleaning.report()
                log.info(f"These are the first {limit:,} tokens; `limit=0` gives all.")
                return
            shown += len(line.tokens)
            yield line
    if not shown:
        log.warning("No words were found.")
    if not counting and (skipped := reader.skipped.reasons()):
        log.info(describe_skipped(skipped, reader.skipped.first_files()))


def _vocabulary_tokenizer(
    reader: CorpusReader, tokenizer: Tokenizer, reading: CorpusOptions
) -> _Tokenize:
    """Count the corpus, and return a tokenizer that joins phrases and drops rare words."""
    require("numba", "Counting words")
    from nearword_trainer.cooccurrence.collocations import with_phrases
    from nearword_trainer.corpus.encode import encode_passages

    with PrivateFolder() as folder:
        whole = reading.before_phrases()
        ingested = encode_passages(reader, folder, tokenizer, whole, threads=usable_cores())
        ingested = with_phrases(ingested, reading, silent)
    log.info(ingested.summary.describe())
    kept, joined = set(ingested.corpus.words), ingested.phrases.joined
    return lambda line: [word for word in joined(tokenizer.tokenize(line)) if word in kept]


def _lines(reader: CorpusReader, words: _Tokenize) -> Generator[Line, None, None]:
    document = line = 1
    for text, values in reader.passages():
        metadata = dict(zip(reader.columns, values, strict=True))
        for later_document, part in enumerate(text.split(DOCUMENT_END)):
            document += bool(later_document)
            for later_line, written in enumerate(part.split("\n")):
                line += bool(later_document or later_line)
                found = words(written)
                tokens = [token for token in found if len(token) <= MAX_WORD_LENGTH]
                reader.skipped.counts[TOO_LONG] += len(found) - len(tokens)
                if tokens:
                    yield Line(document, line, tokens, metadata)
