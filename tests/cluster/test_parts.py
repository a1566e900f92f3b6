"""The parts that need no cluster."""

import io
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm

from nearword.files import Source
from nearword.text.tokenizer import Tokenizer
from nearword_trainer.backends.cluster import partitioning
from nearword_trainer.backends.cluster.store import Store
from nearword_trainer.backends.cluster.stream import Stream, put_piece
from nearword_trainer.backends.cluster.word2vec import RowUpdates, merge_changes
from nearword_trainer.corpus import encoded as fingerprint
from nearword_trainer.corpus.inputs import Input
from nearword_trainer.corpus.options import DOCUMENTS, CorpusOptions
from nearword_trainer.corpus.reader import CorpusReader

BITS = [
    text.encode() for text in ["ab", "É", "語", "-", " ", "\n", "\r\n", "\r", "\t", "\xa0", "\x1e"]
]
BITS += [b"\xe2\x80", b"\x80", "\ufeff".encode(), b"cd ef\n", b"gh-\n", b"\n\n"]


@settings(max_examples=100)
@given(
    bits=st.lists(st.sampled_from(BITS), min_size=20, max_size=80),
    document=st.sampled_from(DOCUMENTS),
    dehyphenate=st.booleans(),
    pattern=st.sampled_from([None, r"\w+ \w+"]),
    size=st.integers(8, 40),
)
def test_a_file_read_in_blocks_is_the_same_text(bits, document, dehyphenate, pattern, size):
    content, tokenizer = b"".join(bits), Tokenizer(pattern=pattern)
    reading = CorpusOptions(document=document, dehyphenate=dehyphenate, encoding_errors="replace")
    whole = [Input(Source("a.txt", partial(io.BytesIO, content), len(content)), None, {})]
    reader = CorpusReader([__file__], tokenizer, reading)

    def texts(inputs):
        return [passage.text for passage in reader.share(list(inputs)).passages()]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitioning, "WINDOW", 8)
        divided = partitioning.divide(whole, reading, 1, (size, size))
        blocks = [
            "".join(texts(partitioning.open_pieces(own, [], tokenizer, reading))) for own in divided
        ]
    text = "".join(texts(whole))
    assert "".join(blocks) == text
    assert [word for block in blocks for word in tokenizer.tokenize(block)] == tokenizer.tokenize(
        text
    )


@given(st.lists(st.integers(0, 30), min_size=2, max_size=6), st.integers(0, 30), st.integers(0, 30))
def test_a_stream_reads_and_hashes_alike_however_it_was_cut(cuts, start, size):
    store, entries = Store("memory://stream"), np.arange(30, dtype=np.int32)
    blocks = [entries[a:b] for a, b in pairwise([0, *sorted(cuts), 30])]
    stream = Stream(tuple(put_piece(store, [block]) for block in blocks))
    assert stream.read(store, start, start + size).tolist() == entries[start:][:size].tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fingerprint, "LEAF", 7)
        whole, pieces = fingerprint.LeafHasher(), fingerprint.LeafHasher()
        whole.add(entries)
        for block in blocks:
            pieces.add(block)
    assert pieces.hashes() == whole.hashes() and len(whole.hashes()) == 5 * 32


@pytest.mark.parametrize("shards", [1, 4, 64])
def test_merging_gives_what_the_shards_would_in_turn_on_a_quadratic_loss(shards):
    """Rows range from barely moved to settled, and the loss is far steeper along some axes."""
    random = np.random.default_rng(0)
    axes = random.normal(size=(5, 5)) * np.geomspace(0.01, 1, 5)
    moments, step_sizes = axes @ axes.T, np.geomspace(1e-4, 1e3, 40)
    start, best = random.normal(size=(2, 40, 5))

    def descend(rows):
        return best + [
            expm(-size * moments) @ row for size, row in zip(step_sizes, rows - best, strict=True)
        ]

    in_turn = start
    for _ in range(shards):
        in_turn = descend(in_turn)
    merged = start.copy()
    merge_changes(
        merged, [RowUpdates.between(start.copy(), descend(start), step_sizes)] * shards, moments
    )
    assert merged == pytest.approx(in_turn, abs=1e-4)
