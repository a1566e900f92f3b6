"""Loading a pretrained transformer without running its code or unpickling anything."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, cached_file

from nearword.files.hub import public_name
from nearword.runtime.errors import NearwordError, UnknownModel

# What a model that states no limit is given at once.
DEFAULT_LENGTH = 512
UNSTATED_LENGTH = 10**9


class Pretrained(NamedTuple):
    """A loaded transformer with its tokenizer.

    `max_length` is the most pieces that the model reads at once, its special ones included.
    """

    tokenizer: Any
    model: Any
    max_length: int
    missing_weights: frozenset[str]


def load(
    source: str,
    auto_class: Any,
    *,
    expected: str | None,
    head_optional: bool = False,
    **settings: Any,
) -> Pretrained:
    """Load a hub name or folder, as `hub.locate` gives it, with a class such as `AutoModel`.

    transformers fills missing weights at random. That is refused as "NAME is not `expected`",
    unless `expected` is None, or they are the head's and that is optional. The caller then finds
    those weights' names in `missing_weights`.
    """
    name = public_name(source)
    # Otherwise the hub is asked to convert a pickled model, and opens a pull request on it.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        _refuse_pickles(source, config)
        if expected and type(config) not in auto_class._model_mapping:
            raise UnknownModel(f"{name} is not {expected}: it is a {config.model_type} model.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        model, report = auto_class.from_pretrained(
            source,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **settings,
        )
    except (NearwordError, MemoryError):
        raise
    except Exception as error:  # Each file's parser has errors of its own.
        raise UnknownModel(f"{name} cannot be loaded. {_explain(error, source)}") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UnknownModel(f"{name} has no tokenizer. Save the model's tokenizer in its folder.")
    missing_weights = frozenset(report["missing_keys"])
    needed = f"{model.base_model_prefix}." if head_optional else ""
    if expected and (absent := [key for key in missing_weights if key.startswith(needed)]):
        raise UnknownModel(f"{name} is not {expected}: it has no weights for {min(absent)}.")
    return Pretrained(tokenizer, model.eval(), _max_length(tokenizer, model), missing_weights)


def _refuse_pickles(source: str, config: Any) -> None:
    """Refuse pickled weights named in the config or shard index: `use_safetensors` misses them."""
    files = [getattr(config, "transformers_weights", None) or SAFE_WEIGHTS_INDEX_NAME]
    if files[0].endswith(".safetensors.index.json"):
        index = cached_file(
            source,
            files[0],
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=False,
        )
        files = json.loads(Path(index).read_bytes())["weight_map"].values() if index else []
    if not all(file.endswith(".safetensors") for file in files):
        raise OSError("It names weights that are not model.safetensors.")


def _explain(error: Exception, source: str) -> str:
    message = " ".join(str(error).replace(source, public_name(source)).split())
    if "trust_remote_code" in message:
        return "It needs code of its own, which nearword never runs. Choose another model."
    if "model.safetensors" in message:
        return "It has no weights in the safetensors format, and pickled ones are never loaded."
    remedy = "its files" if Path(source).is_absolute() else "the name and the connection to the hub"
    return f"Check {remedy}. transformers said: {message.split('. ')[0][:300].rstrip('.')}."


def _max_length(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        # RoBERTa's family numbers its positions from after the padding's.
        positions -= padding + 1
    limits = [positions, tokenizer.model_max_length]
    return int(min((n for n in limits if 0 < n < UNSTATED_LENGTH), default=DEFAULT_LENGTH))
