import json
from itertools import count, pairwise

import pytest

from nearword.text.tokenizer import Tokenizer
from nearword_trainer.corpus import batches, chunks, segments
from nearword_trainer.corpus import normalizing as passages
from nearword_trainer.corpus.encode import encode_corpus
from nearword_trainer.corpus.encoded import LINE_END
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.documents import extraction


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def encode(tmp_path_factory):
    root, numbers = tmp_path_factory.mktemp("encoded"), count()

    def encode(*paths, tokenizer=None, threads=1, keep_text=False, **options):
        return encode_corpus(
            [str(path) for path in paths],
            root / str(next(numbers)),
            tokenizer or Tokenizer(),
            CorpusOptions(**{"min_count": 1, **options}),
            threads=threads,
            keep_text=keep_text,
        )

    return encode


@pytest.fixture(scope="session")
def spell():
    """A corpus as documents of lines of words."""

    def spell(corpus):
        documents = []
        for start, stop in pairwise(corpus.document_starts):
            lines = [[]]
            for row in corpus.read(start, stop):
                if row == LINE_END:
                    lines.append([])
                else:
                    lines[-1].append(corpus.words[row])
            assert lines.pop() == []
            documents.append(lines)
        return documents

    return spell


@pytest.fixture(scope="session")
def read(encode, spell):
    """A corpus's documents, each as one string with `|` between its lines."""

    def read(*paths, **options):
        documents = spell(encode(*paths, **options).corpus)
        return ["|".join(map(" ".join, lines)) for lines in documents]

    return read


@pytest.fixture
def no_children(monkeypatch):
    """Extract documents in this process, since a child takes a second to start."""

    class InProcess:
        def __init__(self, **_):
            self.host = None

        def request(self, name, arguments):
            if self.host:
                return json.loads(json.dumps(getattr(self.host, name)(*arguments)))
            self.host = extraction.Extractor(*arguments)
            return None

        def is_alive(self):
            return True

        def kill(self):
            self.host = None

    monkeypatch.setattr(extraction, "ChildProcess", InProcess)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Sizes at which a small text crosses every boundary that a large one does."""
    monkeypatch.setattr(passages, "PIECE", 64)
    monkeypatch.setattr(batches, "BATCH", 100)
    monkeypatch.setattr(chunks, "INITIAL_SLOTS", 4)
    monkeypatch.setattr(segments, "MAX_CHUNKS", 30)
    monkeypatch.setattr(segments, "BATCH_CHUNKS", 16)
    monkeypatch.setattr(segments, "BATCH_NUMBERS", 50)
