"""Importing model2vec's folders, whose weights the safetensors library writes here."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import nearword
from nearword import InvalidFile, InvalidRequest, UnknownWord

PIECES = ["[UNK]", "oak", "elm", "tree", "##s", "##wood", "."]
VECTORS = np.random.default_rng(0).normal(size=(7, 4)).astype("f4")


def save(folder, tensors=None, tokenizer=None, **config):
    folder.mkdir(parents=True)
    if tokenizer is None:
        tokenizer = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(PIECES)}))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.enable_padding(pad_id=1, length=20)
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(tensors or {"embeddings": VECTORS}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-6)


def test_a_text_is_the_mean_of_its_pieces(tmp_path):
    model = nearword.import_vectors(save(tmp_path / "in"), tmp_path / "m")
    assert model.words() == PIECES and nearword.verify(tmp_path / "m").ok
    found = model.embed(["oaks oak fir.", "fir", "", "elm \ud800"])
    assert found.vectors[0] == unit(VECTORS[[1, 4, 1, 6]].sum(0)) and not found.vectors[1:3].any()
    assert (found.tokens, found.coverage) == ([5, 1, 0, 2], [0.8, 0, 0, 0.5])
    assert model["elmwood"] == pytest.approx(VECTORS[[2, 5]].mean(0))
    assert model.neighbors("elmwood").composed == ["elmwood"]
    with pytest.raises(UnknownWord):
        model.neighbors("fir")


def test_a_long_text_is_cut_where_model2vec_cuts_it(tmp_path):
    model = nearword.import_vectors(save(tmp_path / "in", max_length=3), tmp_path / "m")
    found = model.embed(["fir . . oak", "tree tree oak", ". . . ."])
    assert found.vectors[0] == unit(VECTORS[6]) and found.vectors[1] == unit(VECTORS[3])
    assert found.coverage == [2 / 4, 2 / 3, 3 / 4]


@pytest.mark.parametrize("dtype", ["f2", "f8", "i1"])
def test_quantized_vectors_are_mapped_and_weighed(tmp_path, dtype):
    table, mapping = (VECTORS[:3] * 30).astype(dtype), np.arange(7) % 3
    weights = np.linspace(0.1, 1, 7)
    folder = save(tmp_path / "in", {"embeddings": table, "mapping": mapping, "weights": weights})
    model = nearword.import_vectors(folder / "model.safetensors", tmp_path / "m")
    np.testing.assert_allclose(model.vectors, table[mapping] * weights[:, None], rtol=1e-6)


def test_a_piece_that_is_a_word_has_its_name(tmp_path):
    pieces = ["<unk>", "oak", "▁oak", "▁elm", "s", "▁", "##oak"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    save(tmp_path / "in" / "0_StaticEmbedding", {"embedding.weight": VECTORS}, tokenizer)
    model = nearword.import_vectors(tmp_path / "in", tmp_path / "m")
    assert len({*model.words()}) == 7 and model["oak"] == pytest.approx(VECTORS[2])
    assert model.embed(["elmoaks?"]).vectors[0] == unit(VECTORS[[3, 1, 4]].sum(0))


def test_only_a_hub_name_is_downloaded(tmp_path, monkeypatch):
    folder, asked = save(tmp_path / "in"), []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda n, **_: asked.append(n) or folder
    )
    assert len(nearword.import_vectors("lab/potion-v1.5", "m")) == 7
    for mistyped in ("data/vectors.txt", "in/vectors", "vectors"):
        with pytest.raises(InvalidFile):
            nearword.import_vectors(mistyped, "other")
    assert asked == ["lab/potion-v1.5"]


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"embeddings": VECTORS[:6]}, "7 tokens and 6 vectors"),
        ({"embeddings": VECTORS * np.nan}, "not all finite"),
        ({"encoder.weight": VECTORS}, "--from-transformer`.$"),
    ],
)
def test_other_weights_are_refused(tmp_path, tensors, cause):
    with pytest.raises(InvalidFile, match=cause):
        nearword.import_vectors(save(tmp_path / "in", tensors), tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_truncated_file_is_refused(tmp_path, file):
    folder = save(tmp_path / "in")
    whole = (folder / file).read_bytes()
    for size in range(0, len(whole), 23):
        (folder / file).write_bytes(whole[:size])
        with pytest.raises(InvalidFile, match="not a whole model2vec"):
            nearword.import_vectors(folder, tmp_path / "m")


def test_it_cannot_be_read_in_part(tmp_path):
    with pytest.raises(InvalidRequest, match="Leave out `limit`"):
        nearword.import_vectors(save(tmp_path / "in"), tmp_path / "m", limit=3)


def test_a_folder_that_model2vec_wrote(data, tmp_path):
    model = nearword.import_vectors(data / "inputs" / "model2vec", tmp_path / "m")
    assert model.vectors.shape == (7, 4)
    assert model.embed(["oak fir eel"]).vectors[0] == unit(model["oak"] + model["eel"])
