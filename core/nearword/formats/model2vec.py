"""Reading a model2vec model: a folder, or a name on the Hugging Face hub."""

import json
import re
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearword.files.finding import StrPath
from nearword.files.hub import HUB_NAME
from nearword.runtime.arrays import Array, Floats
from nearword.runtime.errors import InvalidFile
from nearword.vectors.pieces import parse_tokenizer

if TYPE_CHECKING:
    from tokenizers import Tokenizer

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
CONFIGS = ("config.json", "config_sentence_transformers.json")
# Where sentence-transformers may keep the weights and the tokenizer.
SUBFOLDERS = ("", "0_StaticEmbedding/")
DEFAULT_MAX_LENGTH = 512
FILE_SUFFIX = re.compile(r"\.[a-z]\w*$", re.IGNORECASE)
DTYPES = {f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)}


class StaticModel(NamedTuple):
    """A tokenizer with a vector for each of its `ids`, and how much of a text is read."""

    tokenizer: "Tokenizer"
    ids: list[int]
    vectors: Floats
    limits: dict[str, int]


def find_model2vec(file: StrPath) -> Path | None:
    """The folder of the model2vec model that `file` names, downloaded if need be, or None."""
    path = Path(file)
    if path.name == WEIGHTS and path.is_file():
        return path.parent
    if any((path / sub / WEIGHTS).is_file() for sub in SUBFOLDERS):
        return path
    # A mistyped path must not be sent to the hub.
    if not isinstance(file, str) or path.parent.exists() or FILE_SUFFIX.search(file):
        return None
    return _download(file) if HUB_NAME.fullmatch(file) else None


def read_model2vec(folder: Path, name: str) -> StaticModel:
    """Read the model in a folder. Quantized vectors are expanded, and weights multiplied in."""
    inner = next((folder / sub for sub in SUBFOLDERS if (folder / sub / WEIGHTS).is_file()), folder)
    try:
        tensors = _read_tensors(inner / WEIGHTS, name)
        tokenizer = parse_tokenizer((inner / TOKENIZER).read_bytes())
        configs = [folder / file for file in CONFIGS if (folder / file).is_file()]
        config = json.loads(configs[0].read_bytes()) if configs else {}
        vocabulary, vectors = tokenizer.get_vocab(), tensors["embeddings"]
        vectors = vectors[tensors.get("mapping", slice(None))].astype(np.float32)
        vectors *= tensors.get("weights", np.ones(1))[:, None]
        if vectors.ndim != 2 or len(vectors) != max(vocabulary.values()) + 1 or not vectors.size:
            raise ValueError(f"it has {len(vocabulary):,} tokens and {len(vectors):,} vectors")
        if not np.isfinite(vectors).all():
            raise ValueError("its vectors are not all finite")
        limits = {}
        if length := int(config.get("max_length", DEFAULT_MAX_LENGTH) or 0):
            characters = length * int(median(map(len, vocabulary)))
            limits = {"max_pieces": length, "max_characters": characters}
    except InvalidFile:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidFile(
            f"{name} is not a whole model2vec model ({error}). Copy its {WEIGHTS}, {TOKENIZER} and "
            f"{CONFIGS[0]} again; in a clone, run `git lfs pull`."
        ) from error
    ids = sorted(vocabulary.values())
    return StaticModel(tokenizer, ids, vectors[ids], limits)


def _read_tensors(path: Path, name: str) -> dict[str, Array]:
    """Map a safetensors file: the length of a JSON header, that header, and the values."""
    data = np.memmap(path, np.uint8, "r").view(np.ndarray)
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        raise ValueError(f"{WEIGHTS} is not in the safetensors format")
    header = json.loads(bytes(data[8:start]))
    header["embeddings"] = header.get("embeddings") or header.get("embedding.weight")
    if header["embeddings"] is None:
        raise InvalidFile(
            f"{name} has no table of static embeddings. If it is a transformer, distil it with "
            "`nearword import --from-transformer`."
        )
    return {
        key: data[start:][slice(*entry["data_offsets"])]
        .view(DTYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for key in ("embeddings", "mapping", "weights")
        if (entry := header.get(key))
    }


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    files = [*CONFIGS, *(sub + file for sub in SUBFOLDERS for file in (WEIGHTS, TOKENIZER))]
    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise InvalidFile(
            f"There is no file {name}, and the Hugging Face hub gave no such model "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error
