import csv
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models.phrases import Phrases as TheirPhrases
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.runtime.progress import silent
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.phrases import Phrases
from nearword_trainer import train, train_split
from nearword_trainer.cooccurrence import collocations as phrases
from nearword_trainer.corpus.encode import encode_corpus
from nearword_trainer.corpus.options import CorpusOptions
from support.models import build_model
from support.topics import QUICK, topic_documents

PLANTED = {"cat": "New York", "rain": "São  Paulo", "piano": "Hong-Kong"}
OPTIONS = {**QUICK, "phrases": True, "min_count": 3, "epochs": 1}


def documents():
    for number, (_, text) in enumerate(topic_documents()):
        words = [PLANTED.get(word, word) for word in text.split(" ")]
        yield " ".join(words) + (f" new rare{number} york" if number % 40 == 0 else "")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The last line is long enough to be quoted in pieces."""
    path, texts = tmp_path_factory.mktemp("phrases") / "corpus.txt", list(documents())
    path.write_text("\n\n".join([*texts, " ".join(texts[:80]).replace("\n", " ")]), "utf-8")
    return path


@pytest.fixture(scope="module")
def model(corpus):
    return train(corpus, corpus.parent / "m", keep_text=True, replicates=2, **OPTIONS)


def ingested(path, folder, known=None, **options):
    reading = CorpusOptions(phrases=True, **options)
    whole = encode_corpus([str(path)], folder, Tokenizer(), reading.before_phrases())
    return phrases.with_phrases(whole, reading, silent, known)


def test_a_query_finds_a_phrase_however_it_is_written(model):
    assert sorted(w for w in model.words() if "_" in w) == ["hong_kong", "new_york", "são_paulo"]
    for typed in ["New York", " new\tYORK ", "new_york", "New-York"]:
        assert model.neighbors(typed).word == "new_york"
    assert model.similarity("São Paulo", "snow").interval.n == 2
    assert model.info().parts["phrases"] == {"count": 3}
    with pytest.raises(nearword.UnknownWord) as unknown:
        model.neighbors("New Yorc")
    assert "new_york" in unknown.value.suggestions


def test_an_imported_phrase_is_found_too(tmp_path):
    model = build_model(tmp_path / "m", ["new_york", "New_York", "x"], np.eye(3))
    assert [model.neighbors(w).word for w in ("New York", "NEW YORK")] == ["New_York", "new_york"]


def test_no_phrase_reaches_across_a_rare_word(model, corpus):
    text = corpus.read_text("utf-8")
    assert model.evidence("New York").count_a == text.count("New York")
    assert model.evidence("york").count_a == text.count(" york") == 12


@pytest.mark.parametrize(("word", "written"), [*((w, w) for w in PLANTED.values()), ("york",) * 2])
def test_evidence_marks_every_occurrence_as_it_is_written(model, word, written):
    found = model.evidence(word, k=10_000)
    marked = [p.text[m.start : m.end] for p in found.passages for m in p.matches]
    assert marked == [written] * found.count_a


def test_a_text_is_embedded_with_its_phrases(model):
    joined, apart, reordered = model.embed(["NEW York", "new\nyork", "york new"]).vectors
    vector = model.vector("new_york")
    np.testing.assert_allclose(joined, vector / np.linalg.norm(vector), atol=1e-6)
    np.testing.assert_allclose(apart, reordered, atol=1e-6)


def test_split_models_share_their_phrases(tmp_path):
    rows = [("many", text) for text in documents()] + [("few", "a b New York a b. " * 3)]
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("group", "text"), *rows])
    options = {"split_by": "group", "text_column": "text", "keep_text": True, **OPTIONS}
    few = train_split(tmp_path / "t.csv", tmp_path / "out", **options)["few"]
    assert "new_york" in few.words()
    assert len(few.evidence("New York").passages) == 3


def test_the_preview_and_an_export_show_the_phrases(model, corpus, cli, tmp_path):
    previewed = cli("tokenize", corpus, "--phrases", "--min-count", 3, "--limit", 0).out
    assert Counter(previewed.split()) == dict(zip(model.words(), model.space.counts, strict=True))
    nearword.export(model, tmp_path / "v.txt", format="word2vec")
    assert "New York" in nearword.import_vectors(tmp_path / "v.txt", tmp_path / "again")


def test_the_phrases_are_among_those_that_gensim_scores_as_high(data, tmp_path):
    path = data / "formats" / "lee_background.cor"
    lines = list(map(Tokenizer().tokenize, path.read_text().splitlines()))
    found = ingested(path, tmp_path).phrases.pairs
    for size, connectors in (2, ()), (3, {words[1] for words in found if len(words) == 3}):
        scored = TheirPhrases(lines, 5, 0.5 - 1e-9, scoring="npmi", connector_words=connectors)
        ours = {"_".join(words) for words in found if len(words) == size}
        assert ours and ours <= set(scored.export_phrases())
    ours = set(map("_".join, found))
    assert {"bin_laden", "new_york", "united_states", "secretary_of_state"} <= ours
    assert len(ours) > 150 and not ours & {"he_said", "have_been", "will_be", "more_than"}


def test_terms_are_learnt_and_grammar_is_not(data):
    path = data / "retrieval" / "cran.all.1400"
    model = train(path, phrases=True, keep_text=True, replicates=0, dim=8, epochs=1, textbook=True)
    assert {"angle_of_attack", "boundary_layer", "flat_plate"} <= set(model.words())
    assert not {"it_is", "can_be", "has_been", "due_to", "of_attack"} & set(model.words())
    found = model.evidence("Angle of attack", k=20)
    marked = {p.text[m.start : m.end] for p in found.passages for m in p.matches}
    assert {text.replace("-", " ") for text in marked} == {"angle of attack"}


def test_the_commoner_of_two_overlapping_phrases_wins():
    known = Phrases([("new", "york"), ("brand", "new"), ("ha", "ha")])
    assert known.joined("brand new york ha ha ha".split()) == ["brand", "new_york", "ha_ha", "ha"]
    assert known.covering("a brand new".split()) == ["a", "brand_new", "brand_new"]


@given(st.lists(st.sampled_from([*"abco\n", "a o b", "b o a"]), max_size=30), st.randoms())
def test_known_phrases_are_joined_unless_a_commoner_or_earlier_one_overlaps(pieces, random):
    listed = random.sample(list(map(tuple, ["ab", "aob", "boa", "ao", "oc", "bb", "coc", "az"])), 6)
    text, expected = " ".join(["x", *pieces]), []
    for line in map(str.split, text.split("\n")):
        best = {}
        for rank, words in enumerate(listed):
            for at in (at for at in range(len(line)) if tuple(line[at:][: len(words)]) == words):
                best.setdefault(at, (rank, at, at + len(words)))
        joined = line.copy()
        for rank, start, stop in sorted(best.values(), key=lambda match: match[1], reverse=True):
            if min(m for m in best.values() if m[1] < stop and start < m[2])[:2] == (rank, start):
                joined[start:stop] = ["_".join(line[start:stop])]
        assert Phrases(listed).joined(line) == joined
        expected += joined
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrases, "BLOCK", 1 + len(pieces) % 7)
        Path(folder, "c.txt").write_text(text)
        found = ingested(Path(folder, "c.txt"), Path(folder), Phrases(listed), min_count=1).corpus
        assert [found.words[row] for row in found.read(0, found.length) if row >= 0] == expected


@given(st.lists(st.sampled_from(["a b", "a b c", "c d", "e", "f f", "g", "\n"]), max_size=60))
def test_the_stream_is_joined_as_its_text_is_at_any_block_size(pieces):
    text = " ".join(["x", *pieces])
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrases, "BLOCK", 1 + len(pieces) % 7)
        Path(folder, "c.txt").write_text(text)
        found = ingested(Path(folder, "c.txt"), Path(folder), min_count=1)
        rows = found.corpus.read(0, found.corpus.length)
    words = [found.corpus.words[row] for row in rows[rows >= 0]]
    assert words == [w for line in text.split("\n") for w in found.phrases.joined(line.split())]
    assert Counter(words) == dict(zip(found.corpus.words, found.corpus.counts, strict=True))
    assert all(words.count("_".join(pair)) >= 5 for pair in found.phrases.pairs)
