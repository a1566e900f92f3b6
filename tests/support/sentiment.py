"""A tiny random stand-in for the general classifier's encoder, and a hub that is out of reach."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import ByteLevelBPETokenizer

from nearword_trainer.classifier import general

WIDTH, LAYERS, POSITIONS = 128, 2, 258
MAPS = {"attention.output.dense": (1, 1), "intermediate.dense": (4, 1), "output.dense": (1, 4)}
MAPS |= {f"attention.self.{name}": (1, 1) for name in ("query", "key", "value")}


def without_hub(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("The hub is out of reach.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)


def offer_tiny_encoder(folder, monkeypatch):
    """Make the hub give a RoBERTa of two narrow layers. Return its weights and the package's."""
    random = np.random.default_rng(0)

    def noise(*shape, spread=0.08):
        return random.normal(0, spread, shape).astype("f4")

    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([" the film is not good"] * 2, 300, 1, False, ["<s>", "<pad>", "</s>"])
    described = json.loads(bpe.to_str())
    described["model"]["merges"] = list(map(" ".join, described["model"]["merges"]))
    (folder / "tokenizer.json").write_text(json.dumps(described))

    tables = {"word": bpe.get_vocab_size(), "position": POSITIONS, "token_type": 1}
    encoder = {f"embeddings.{k}_embeddings.weight": noise(n, WIDTH) for k, n in tables.items()}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, (outputs, inputs) in MAPS.items():
            encoder[f"{layer}.{name}.weight"] = noise(outputs * WIDTH, inputs * WIDTH)
            encoder[f"{layer}.{name}.bias"] = noise(outputs * WIDTH)
    for norm in norms:
        encoder[f"{norm}.LayerNorm.weight"] = 1 + noise(WIDTH)
        encoder[f"{norm}.LayerNorm.bias"] = noise(WIDTH)
    save_file({f"roberta.{k}": v for k, v in encoder.items()}, folder / "model.safetensors")

    own = {"head.weight": noise(5, WIDTH), "head.bias": noise(5)}
    own |= {"up.1_expand": noise(4 * WIDTH, 2, spread=0.3), "down.1_expand": noise(2, WIDTH)}
    own["smoothing"] = random.uniform(0.5, 1, (2 * LAYERS, WIDTH)).astype("f4")
    save_file(own, folder / "own.safetensors", {"sure_odds": "1000"})
    monkeypatch.setattr(general, "WEIGHTS", folder / "own.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, **__: folder / name)
    return encoder, own
