"""A transformer in torch that classifies texts, or pairs of texts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import DamagedModel
from nearword.store.manifest import RESTORE
from nearword.text.tokenizer import WORD

BATCH_PIECES = 2048
# Text past this many characters a piece is not even tokenized, since it would be cut anyway.
MAX_CHARACTERS_PER_PIECE = 16
# A config may name code or other files. A stored classifier needs neither.
UNTRUSTED_CONFIG_KEYS = (
    "implementation",
    "quantization",
    "auto_map",
    "transformers_weights",
    "name_or_path",
)


@dataclass(frozen=True)
class SequenceClassifier:
    """A sequence classification model with its tokenizer, which is set to truncate and pad.

    `segment_ids` says whether the model takes `token_type_ids`.
    """

    model: Any
    tokenizer: Tokenizer
    segment_ids: bool

    def __post_init__(self) -> None:
        # "[SEP]" in a user's text is text.
        self.tokenizer.encode_special_tokens = True

    def predict(self, items: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
        """Each item's logits and coverage. An item is one text or two."""
        logits = np.empty((len(items), self.model.config.num_labels), np.float32)
        coverage = np.empty(len(items))
        with torch.inference_mode():
            for indices, encodings in self.batches(items):
                logits[indices] = self.logits(encodings).cpu().numpy()
                for at, encoding in zip(indices, encodings, strict=True):
                    coverage[at] = self._coverage(items[at], encoding)
        return logits, coverage

    def batches(self, items: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], list[Encoding]]]:
        """Yield padded batches of like length and bounded memory: item indices and encodings."""
        encodings = [self.tokenizer.encode(*map(self._sanitise, item)) for item in items]
        order = sorted(range(len(items)), key=lambda at: -len(encodings[at]))
        while order:
            longest = max(1, len(encodings[order[0]]))
            count = max(1, BATCH_PIECES // longest)
            indices, order = order[:count], order[count:]
            for at in indices:
                encodings[at].pad(longest, **self._padding())
            yield indices, [encodings[at] for at in indices]

    def logits(self, encodings: Sequence[Encoding]) -> torch.Tensor:
        fields = {"input_ids": "ids", "attention_mask": "attention_mask"}
        if self.segment_ids:
            fields["token_type_ids"] = "type_ids"
        inputs = {
            name: torch.tensor([getattr(e, field) for e in encodings], device=self.model.device)
            for name, field in fields.items()
        }
        return self.model(**inputs).logits

    def _padding(self) -> dict[str, Any]:
        return {name: self.tokenizer.padding[name] for name in ("direction", "pad_id")}

    def _sanitise(self, text: str) -> str:
        """Cut a text, and replace lone surrogates, which the tokenizer refuses. Offsets hold."""
        longest = MAX_CHARACTERS_PER_PIECE * self.tokenizer.truncation["max_length"]
        return text[:longest].encode(errors="replace").decode()

    def _coverage(self, item: Sequence[str], encoding: Encoding) -> float:
        """The share of words that are neither unknown to the tokenizer nor truncated."""
        unknown = getattr(self.tokenizer.model, "unk_token", None)
        covered = [np.zeros(len(text), bool) for text in item]
        pieces = zip(encoding.sequence_ids, encoding.offsets, encoding.tokens, strict=True)
        for text, (start, end), piece in pieces:
            if text is not None and piece != unknown:
                covered[text][start:end] = True
        known = [
            covered[n][word.start()] for n, text in enumerate(item) for word in WORD.finditer(text)
        ]
        return float(np.mean(known)) if known else 0.0


def open_stored(files: dict[str, str], segment_ids: bool) -> SequenceClassifier:
    """Load a stored classifier from the paths of its `config`, `tokenizer` and `weights`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        stored = json.loads(Path(files["config"]).read_bytes())
        settings = {
            k: v for k, v in stored.items() if not any(part in k for part in UNTRUSTED_CONFIG_KEYS)
        }
        config = transformers.AutoConfig.for_model(**settings)
        model_class = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
        weights = load_file(files["weights"])
        model, report = model_class.from_pretrained(
            None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"there are no weights for {min(report['missing_keys'])}")
        return SequenceClassifier(
            model.eval(), Tokenizer.from_file(files["tokenizer"]), segment_ids
        )
    except FileNotFoundError as error:
        raise DamagedModel(
            "The classifier's files are gone: the model has changed since it was loaded. "
            "Load it again."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # Each file's parser has errors of its own.
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise DamagedModel(f"The classifier cannot be loaded: {cause}. {RESTORE}") from error
