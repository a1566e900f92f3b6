"""Making the general sentiment classifier from a public encoder and the package's own weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from nearword.files.downloads import DownloadFailed
from nearword.parts.kinds import STANDALONE
from nearword.runtime.arrays import Array, Floats
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content
from nearword.text_models.classifiers.general import GENERAL, WINDOW_PIECES
from nearword.text_models.classifiers.labels import FIVE_GRADES
from nearword_trainer.classifier.scores import FittedClassifier

ENCODER, REVISION = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
# Low-rank updates of the encoder, and a head. `recipes/sentiment` trains them.
WEIGHTS = Path(__file__).with_name("general.safetensors")
TRAINED_ON = "English reviews, tweets and editorials (SST, DynaSent and VADER's ratings)"
# The encoder's linear maps behind each of `encoder_graph.PROJECTIONS`.
ENCODER_MAPS = {
    "attention": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "merge": ["attention.output.dense"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
}
FIRST_POSITION = 2
# Weights keep to seven bits, so that two products cannot overflow AVX2's 16-bit sums.
MAX_WEIGHT, MAX_EMBEDDING = 63, 127


def download_encoder(progress: Progress) -> tuple[Path, Path]:
    """The encoder's weights and tokenizer, from the hub's cache once they are in it."""
    from huggingface_hub import hf_hub_download

    progress(Step(f"Getting {ENCODER} (500 MB, downloaded once)"))
    try:
        tokenizer, weights = (
            Path(hf_hub_download(ENCODER, name, revision=REVISION))
            for name in ("tokenizer.json", "model.safetensors")
        )
    except Exception as error:  # The hub's client passes on its HTTP library's errors too.
        cause = " ".join(str(error).split()).split(". ")[0][:200].rstrip(".")
        raise DownloadFailed(
            f"Cannot download {ENCODER} from the Hugging Face hub: {cause}. Check the connection, "
            "or set HF_ENDPOINT to a mirror or HF_HOME to a cache that has it."
        ) from error
    return weights, tokenizer


def assemble(progress: Progress) -> FittedClassifier:
    """Add the updates to the encoder's lower layers, and round the result to 8 bits."""
    from safetensors import safe_open

    weights, tokenizer = download_encoder(progress)
    progress(Step("Rounding the encoder to 8 bits"))
    with safe_open(weights, "numpy") as encoder, safe_open(WEIGHTS, "numpy") as stored:
        own = {name: stored.get_tensor(name).astype(np.float32) for name in stored.keys()}  # noqa: SIM118
        files: dict[str, Content] = dict(_arrays(encoder, own))
        sure_odds = float(stored.metadata()["sure_odds"])
    bpe = json.loads(tokenizer.read_bytes())["model"]
    files["pieces"] = sorted(bpe["vocab"], key=bpe["vocab"].get)
    files["merges"] = [merge.split(" ") for merge in bpe["merges"]]
    meta = {
        "architecture": GENERAL,
        "encoder": ENCODER,
        "revision": REVISION,
        STANDALONE: True,
        "labels": list(FIVE_GRADES),
        "default_label": FIVE_GRADES.index("neutral"),
        "trained_on": TRAINED_ON,
        "pairs": False,
        "sentiment": True,
        "sure_odds": sure_odds,
    }
    return FittedClassifier(files, meta, {})


def _arrays(encoder: Any, own: dict[str, Floats]) -> dict[str, Array]:
    def base(name: str) -> Floats:
        return encoder.get_tensor(f"roberta.{name}")

    # The upper layers of the encoder are left out.
    smoothing = own["smoothing"]
    layers = [f"encoder.layer.{n}" for n in range(len(smoothing) // 2)]
    smoothed = {"attention": smoothing[0::2], "expand": smoothing[1::2]}
    norms = ["embeddings", *(f"{n}.{at}" for n in layers for at in ("attention.output", "output"))]
    positions = base("embeddings.position_embeddings.weight")[FIRST_POSITION:][: WINDOW_PIECES + 2]
    arrays: dict[str, Array] = {
        "positions": positions + base("embeddings.token_type_embeddings.weight")[0],
        "gain": np.stack([base(f"{norm}.LayerNorm.weight") for norm in norms]),
        "shift": np.stack([base(f"{norm}.LayerNorm.bias") for norm in norms]),
        "smoothing": smoothing,
        "head": own["head.weight"].T,
        "head_bias": own["head.bias"],
    }
    arrays["embeddings"], arrays["embedding_scales"] = _rounded(
        base("embeddings.word_embeddings.weight"), MAX_EMBEDDING
    )
    for projection, maps in ENCODER_MAPS.items():
        found = []
        for n, layer in enumerate(layers):
            weight, bias = (
                np.concatenate([base(f"{layer}.{name}.{kind}") for name in maps])
                for kind in ("weight", "bias")
            )
            if f"up.{n}_{projection}" in own:
                weight += own[f"up.{n}_{projection}"] @ own[f"down.{n}_{projection}"]
            if projection in smoothed:
                weight /= smoothed[projection][n]
            integers, scales = _rounded(weight, MAX_WEIGHT)
            found.append((integers.T, scales, bias))
        roles = projection, f"{projection}_scales", f"{projection}_bias"
        arrays |= zip(roles, map(np.stack, zip(*found, strict=True)), strict=True)
    return arrays


def _rounded(matrix: Floats, largest: int) -> tuple[Array, Floats]:
    """Each row as integers of at most `largest`, and the scale that restores it."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / np.float32(largest)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
