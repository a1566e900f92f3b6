"""A tiny random BERT, written without torch so that it takes no time to make."""

import json
from string import ascii_lowercase, digits, punctuation

import numpy as np

from support.topics import FILLERS, TOPICS

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = "open bank account raised its rates on river he she paris france capital plot".split()
WIDTH, LAYERS, LONGEST = 16, 2, 64


def tiny_bert(folder, *, head=True):
    """It knows a few words, and spells any other in ASCII letter by letter. Returns the folder."""
    from safetensors.numpy import save_file

    topical = [word for words in TOPICS.values() for word in words]
    letters = [*ascii_lowercase, *digits]
    tails = [f"##{tail}" for tail in [*letters, "ing"]]
    pieces = list(dict.fromkeys([*SPECIAL, *WORDS, *FILLERS, *topical, *letters, *punctuation]))
    pieces += tails
    config = {
        "model_type": "bert",
        "vocab_size": len(pieces),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "max_position_embeddings": LONGEST,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    weights = {n: w for n, w in _weights(len(pieces)) if head or n.startswith("bert.")}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def _weights(size):
    random = np.random.default_rng(0)

    def normal(*shape):
        return random.normal(0, 0.3, shape).astype(np.float32)

    blocks = [f"bert.encoder.layer.{at}." for at in range(LAYERS)]
    inner = ["attention.self.query", "attention.self.key", "attention.self.value"]
    inner += ["attention.output.dense", "intermediate.dense", "output.dense"]
    dense = [block + name for block in blocks for name in inner]
    for name in [*dense, "cls.predictions.transform.dense"]:
        yield from [(f"{name}.weight", normal(WIDTH, WIDTH)), (f"{name}.bias", normal(WIDTH))]
    normed = [block + name for block in blocks for name in ("attention.output", "output")]
    for name in [*normed, "bert.embeddings", "cls.predictions.transform"]:
        yield f"{name}.LayerNorm.weight", 1 + normal(WIDTH)
        yield f"{name}.LayerNorm.bias", normal(WIDTH)
    for name, rows in [("word", size), ("position", LONGEST), ("token_type", 2)]:
        yield f"bert.embeddings.{name}_embeddings.weight", normal(rows, WIDTH)
    yield "cls.predictions.bias", normal(size)
