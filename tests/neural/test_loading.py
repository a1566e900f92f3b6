"""What is refused as a transformer. These load in this process, to save starting others."""

import json

import pytest

from nearword import MissingPart, UnknownModel
from nearword.transformer import Transformer
from support.transformers import tiny_bert


@pytest.fixture
def folder(tmp_path):
    return tiny_bert(tmp_path / "mine")


def opened(folder):
    from nearword.text_models.neural.contextual import MaskedTransformer

    return MaskedTransformer(str(folder))


def configure(folder, **changes):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


def pickle_weights(folder, name):
    import torch
    from safetensors.torch import load_file

    weights = load_file(folder / "model.safetensors")
    torch.save(weights, folder / name)
    (folder / "model.safetensors").unlink()
    return weights


@pytest.mark.parametrize("way", ["usual", "config", "shards"])
def test_pickled_weights_are_never_loaded(folder, way):
    name = "adapter_model.bin" if way == "config" else "pytorch_model.bin"
    weights = pickle_weights(folder, name)
    if way == "config":
        configure(folder, transformers_weights=name)
    if way == "shards":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, name)}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(UnknownModel, match="pickled ones are never loaded"):
        opened(folder)


def test_a_models_own_code_is_never_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(UnknownModel, match="code of its own"):
        opened(folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "vocab.txt").unlink(), "has no tokenizer"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "Check its files"),
        (lambda folder: (folder / "config.json").write_text("{"), "Check its files"),
        (lambda folder: configure(folder, num_hidden_layers=3), "no weights for bert.encoder"),
        (lambda folder: configure(folder, model_type="gpt2"), "it is a gpt2 model"),
    ],
)
def test_a_spoilt_folder_is_named_without_its_path(folder, spoil, cause):
    spoil(folder)
    with pytest.raises(UnknownModel, match=cause) as refused:
        opened(folder)
    assert refused.value.message.startswith("mine ")
    assert str(folder.parent) not in refused.value.message


def test_a_model_without_its_head_has_vectors_but_fills_no_mask(tmp_path):
    headless = opened(tiny_bert(tmp_path / "headless", head=False))
    assert headless.in_context(["a bank"], [[(2, 6)]], None)["pieces"] == [["bank"]]
    with pytest.raises(MissingPart, match="without the layer that fills masks"):
        headless.fill_mask(["a ", ""], 5, [])


def test_what_is_neither_folder_nor_name_is_refused_at_once(tmp_path):
    for name in ("", "./absent", "a/b/c", "~nobody-at-all/x", tmp_path / "absent"):
        with pytest.raises(UnknownModel, match="neither a folder nor a hub name"):
            Transformer(name)
    with pytest.raises(UnknownModel, match=r"has no config\.json"):
        Transformer(tmp_path)
