import gzip
import random
import tracemalloc
from collections import Counter
from itertools import chain, groupby, pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword.text.tokenizer import KINDS, Tokenizer
from nearword_trainer.corpus import subsets, vocabulary
from nearword_trainer.corpus.options import DOCUMENTS

PARTS = [
    *"aAİßΣσé\u0301\u0338\u200c\xad\ufeffहि3.'-+#=/(_東😀\xa0\u2028\x1e\x1f\x85\t",
    *["\n", "\r\n", "\r", "\n\n", "\n \n", " ", "aXsharedtail", "aYsharedtail"],
]
words = st.lists(st.sampled_from(PARTS), max_size=4).map("".join)
texts = st.lists(words, max_size=80).map(" ".join)
tokenizers = st.builds(Tokenizer, st.sampled_from(KINDS), st.booleans()) | st.just(
    Tokenizer(pattern=r"[\w#]+")
)


def naive_lines(text, document):
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if document == "paragraph":
        return [list(run) for full, run in groupby(lines, lambda x: bool(x.strip())) if full]
    lines = [line for line in lines if line.strip()]
    return [[line] for line in lines] if document == "line" else [lines]


def zipf_text(tokens, seed=0, line=20):
    ranks = np.random.default_rng(seed).zipf(1.3, (tokens // line, line))
    return "\n\n".join(" ".join(f"w{rank}" for rank in row) for row in ranks)


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts, tokenizers, st.sampled_from(DOCUMENTS))
def test_the_kernel_path_equals_the_tokenizer(
    tiny_blocks, write, encode, spell, text, tokenizer, document
):
    text = "word " + text
    path = write("a.txt", text)
    ingested = encode(path, tokenizer=tokenizer, document=document, keep_text=True)
    originals = naive_lines(text, document)
    expected = [[tokenizer.tokenize(line) for line in lines] for lines in originals]
    corpus, kept = ingested.corpus, ingested.text
    assert spell(corpus) == expected
    counts = Counter(chain.from_iterable(chain.from_iterable(expected)))
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    assert list(zip(corpus.words, corpus.counts, strict=True)) == ranked

    stored = kept.path.read_bytes()
    lines = [stored[start:stop].decode().split() for start, stop in pairwise(kept.line_starts)]
    documents = [lines[start:stop] for start, stop in pairwise(kept.document_lines)]
    assert documents == [[line.split() for line in lines] for lines in originals]


def test_threads_and_compression_change_nothing(tiny_blocks, write, encode):
    for part in range(5):
        plain = write(f"plain/{part}.txt", zipf_text(300, part))
        packed = write(f"packed/{part}.txt.gz", gzip.compress(plain.read_bytes()))
    one, many = encode(plain.parent, min_count=2), encode(packed.parent, min_count=2, threads=4)
    assert one.summary == many.summary
    assert one.corpus.path.read_bytes() == many.corpus.path.read_bytes()
    assert [path.name for path in many.corpus.path.parent.iterdir()] == ["tokens.bin"]


def test_the_fingerprint_sees_words_order_and_documents(write, encode):
    texts = ["a b\nb", "b a\nb", "a c\nc", "a b\n\nb"]
    assert len({encode(write("a.txt", text)).summary.fingerprint for text in texts}) == len(texts)


def test_rare_words_go_and_their_lines_stay(write, encode, read):
    path = write("a.txt", "a b a c\nd\nb a")
    assert read(path, min_count=2) == ["a b a||b a"]
    summary = encode(path, min_count=2).summary
    assert (summary.lines, summary.tokens_read, summary.tokens_kept) == (3, 7, 5)
    assert "rare words: 2" in summary.describe()


def test_max_vocab_has_exact_counts_though_it_forgets(tiny_blocks, monkeypatch, write, encode):
    monkeypatch.setattr(vocabulary, "MIN_COUNTED", 60)
    text = zipf_text(3000)
    counts = Counter(text.split())
    assert len(counts) > 5 * 60
    ingested = encode(write("a.txt", text), max_vocab=10)
    corpus = ingested.corpus
    assert dict(zip(corpus.words, corpus.counts, strict=True)) == dict(counts.most_common(10))
    assert ingested.summary.tokens_read == 3000


@pytest.mark.parametrize("gap", [" ", ",", " " * 200])
def test_a_long_line_is_neither_cut_nor_broken(tiny_blocks, write, read, gap):
    words = zipf_text(200).split()
    assert read(write("a.txt", gap.join(words))) == [" ".join(words)]
    table = write("a.csv", f'id,text\n1,"{gap.join(words)}"')
    assert read(table, text_column="text") == [" ".join(words)]


@pytest.mark.slow
def test_memory_does_not_follow_a_100_mb_line(write, encode):
    encode(write("warm.txt", "compile first"))
    path = write("text8", b"anarchism originated as a term of abuse first use " * 2_000_000)
    tracemalloc.start()
    try:
        corpus = encode(path, threads=1).corpus
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (corpus.tokens, corpus.length) == (18_000_000, 18_000_001)
    assert peak < 90e6


def test_counts_equal_gensims(data, encode):
    from gensim.models import Word2Vec

    path = data / "formats" / "lee_background.cor"
    model = Word2Vec(min_count=3)
    model.build_vocab(corpus_file=str(path))
    expected = {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}
    corpus = encode(path, tokenizer=Tokenizer("whitespace", keep_case=True), min_count=3).corpus
    assert dict(zip(corpus.words, corpus.counts, strict=True)) == expected


@pytest.mark.parametrize("text", ["", " \n\n", "\ufeff", "... !"])
def test_an_empty_corpus(write, encode, text):
    with pytest.raises(InvalidFile, match=r"empty.*a\.txt"):
        encode(write("a.txt", text))


def test_no_word_is_common_enough(write, encode):
    with pytest.raises(InvalidRequest, match=r"`min_count`.*commonest occurs 2"):
        encode(write("a.txt", "a a b"), min_count=5)


def test_warnings(write, encode, caplog):
    encode(write("a.txt", "我们 今天 在 图书馆 学习 。\nภาษา ไทย"))
    assert "too small" in caplog.text
    assert "unsegmented" not in caplog.text
    encode(path := write("a.txt", "我们今天在图书馆学习，明天去公园散步。"))
    assert "unsegmented" in caplog.text
    with pytest.raises(InvalidRequest, match="unsegmented"):
        encode(path, min_count=5)


@pytest.mark.parametrize("seed", range(5))
def test_subsets(monkeypatch, write, encode, spell, tmp_path, seed):
    monkeypatch.setattr(subsets, "BLOCK", 7)
    corpus = encode(write("a.txt", zipf_text(200, seed, line=4))).corpus
    chosen = random.Random(seed).choices(range(corpus.documents), k=30)
    sample = subsets.select_documents(corpus, np.array(chosen), tmp_path / "sample")
    documents = spell(corpus)
    expected = [documents[at] for at in chosen]
    assert spell(sample) == expected
    counts = Counter(word for [line] in expected for word in line)
    assert sample.counts.tolist() == [counts[word] for word in corpus.words]

    common = subsets.drop_rare(sample, 3, tmp_path / "common")
    assert spell(common) == [[[word for word in line if counts[word] >= 3]] for [line] in expected]
    assert common.counts.tolist() == sorted((n for n in counts.values() if n >= 3), reverse=True)
    assert common.counts.tolist() == [counts[word] for word in common.words]
