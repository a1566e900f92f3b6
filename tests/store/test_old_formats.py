"""Models as releases wrote them, and what they answered. Never write these files again.

In `1`, `trained` has every part of the first release but a transformer, a graph index, and a
previous version with a flat one. `imported` has no counts and a compressed index.

`1-more` has what was added to that format. `spans` has a tagger, a reader and the tokenizer
`unicode`, and `items` the tokenizer `none`. `a` and `b` have placebos, and `a` is `child`'s parent.
`gensim` was saved by `Word2Vec`, and has an integer key. `lists` has an `ivf` index.

In `1-pooled`, `pooled` has one replicate, collocates and the tokenizer `standard`. `nightly` has
been updated, and `pieces` has a word-piece tokenizer.

All their data is made up, the treebank included. A new format or part gets a new pair of files.
"""

import json
import shutil
from pathlib import Path

import pytest

import nearword
from nearword.compat import KeyedVectors
from nearword.lifecycle.integrity import rollback, verify
from nearword.store.manifest import FORMAT_VERSION
from nearword_trainer import train
from support.service import client

FORMATS = Path(__file__).with_name("formats")
POOLED_ROUTES = ("/v1/similarity", "/v1/bias/", "/v1/trend")
TRANSFORMER_ROUTES = ("/v1/tag", "/v1/answer")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for archive in FORMATS.glob("*.zip"):
        shutil.unpack_archive(archive, folder / archive.stem)
    return folder


def assert_holds(found, expected, place):
    """An answer may have gained fields since."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            if name == "interval" and value and place.startswith(POOLED_ROUTES):
                assert_overlaps(found[name], value, place)
            else:
                assert_holds(found[name], value, f"{place}.{name}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}[{at}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), place
    else:
        assert found == expected, place


def assert_overlaps(found, expected, place):
    """Stored replicates now give pooled intervals, around the same scores."""
    assert max(found["low"], expected["low"]) < min(found["high"], expected["high"]), place
    assert found["level"] == expected["level"] and found["n"] >= expected["n"], place


def without_placebos(body, answer):
    """A comparison of the same words, less the figures that came from the placebos."""
    kept = "word", "distance", "count_a", "count_b", "neighbors_a", "neighbors_b"
    words = [{name: found[name] for name in kept} for found in answer["words"]]
    expected = {"words": words, "median_distance": answer["median_distance"]}
    return body | {"words": [found["word"] for found in words]}, expected


def assert_answers(name, directories, *, transformers=False):
    """Ask what was asked of these models, of which the first is the default."""
    exchanges = json.loads((FORMATS / f"{name}.json").read_text(encoding="utf-8"))
    with client(*directories) as http:
        for exchange in exchanges:
            url, body = exchange["url"], exchange.get("body")
            if (url in TRANSFORMER_ROUTES) != transformers:
                continue
            if url.startswith("/v1/analogy") and "controls" not in url:
                url += "&controls=false"  # As was that release's default.
            if exchange["answer"].get("placebos"):
                body, exchange["answer"] = without_placebos(body, exchange["answer"])
            answer = http.request("POST" if body else "GET", url, json=body)
            assert answer.status_code == 200, answer.text
            assert_holds(answer.json(), exchange["answer"], url)


def test_the_first_models_give_the_answers_that_they_gave(kept, tmp_path):
    previous = shutil.copytree(kept / "1/trained", tmp_path / "previous")
    rollback(previous)
    assert_answers("1", [kept / "1/trained", kept / "1/imported", previous])


def test_later_parts_and_tokenizers_give_the_answers_that_they_gave(kept):
    names = "spans", "items", "a", "b", "child", "gensim", "lists"
    assert_answers("1-more", [kept / "1-more" / name for name in names])
    assert 7 in KeyedVectors.load(kept / "1-more/gensim").key_to_index


def test_collocates_updates_and_pieces_give_the_answers_that_they_gave(kept, tmp_path):
    assert_answers("1-pooled", [kept / "1-pooled" / n for n in ("pooled", "nightly", "pieces")])
    parent = nearword.load(kept / "1-pooled/nightly")
    updated = train([["SKU-16", "SKU-10", "SKU-12"]] * 9, tmp_path / "next", init=parent)
    assert updated.neighbors("SKU-16").count == parent.neighbors("SKU-16").count + 9


def test_a_model_with_placebos_is_copied_whole_and_exported(kept, tmp_path, cli):
    model = nearword.load(kept / "1-more/a")
    model.save(tmp_path / "copy")
    copied = nearword.load(tmp_path / "copy").snapshot
    assert copied.manifest.parts["placebos"].meta == model.snapshot.meta("placebos")
    assert verify(tmp_path / "copy").faults == []
    assert (
        cli("export", kept / "1-more/a", "--format", "glove", "--out", tmp_path / "a.txt").status
        == 0
    )
    assert len((tmp_path / "a.txt").read_text().splitlines()) == len(model)


@pytest.mark.slow
def test_the_tagger_and_the_reader_give_the_answers_that_they_gave(kept):
    assert_answers("1-more", [kept / "1-more/spans"], transformers=True)


def test_every_format_is_kept_and_is_still_found_whole(kept):
    assert all((kept / str(version)).is_dir() for version in range(1, FORMAT_VERSION + 1))
    assert [fault for model in kept.glob("*/*") for fault in verify(model).faults] == []
