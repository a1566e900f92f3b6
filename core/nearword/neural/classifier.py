"""A transformer that labels texts, or pairs of texts."""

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

PIECES_AT_ONCE = 2048
# Text past this many characters a piece is not even tokenized, since it would be cut anyway.
CHARACTERS_A_PIECE = 16
# A config may name code or other files. A stored classifier needs neither.
UNTRUSTED = ("implementation", "quantization", "auto_map", "transformers_weights", "name_or_path")


@dataclass(frozen=True)
class TextLabeller:
    """`tokenizer` knows how to cut and pad. `typed` says whether the model takes segment ids."""

    model: Any
    tokenizer: Tokenizer
    typed: bool

    def __post_init__(self) -> None:
        # "[SEP]" in a user's text is text.
        self.tokenizer.encode_special_tokens = True

    def judge(self, items: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
        """Logits and coverage. An item is one text or two."""
        logits = np.empty((len(items), self.model.config.num_labels), np.float32)
        coverage = np.empty(len(items))
        with torch.inference_mode():
            for places, encodings in self.batches(items):
                logits[places] = self.logits(encodings).cpu().numpy()
                for at, encoding in zip(places, encodings, strict=True):
                    coverage[at] = self._coverage(items[at], encoding)
        return logits, coverage

    def batches(self, items: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], list[Encoding]]]:
        """Items of like length, few enough to bound the memory: their places and their pieces."""
        encodings = [self.tokenizer.encode(*map(self._readable, item)) for item in items]
        order = sorted(range(len(items)), key=lambda at: -len(encodings[at]))
        while order:
            longest = max(1, len(encodings[order[0]]))
            count = max(1, PIECES_AT_ONCE // longest)
            places, order = order[:count], order[count:]
            for at in places:
                encodings[at].pad(longest, **self._padding())
            yield places, [encodings[at] for at in places]

    def logits(self, encodings: Sequence[Encoding]) -> torch.Tensor:
        fields = {"input_ids": "ids", "attention_mask": "attention_mask"}
        if self.typed:
            fields["token_type_ids"] = "type_ids"
        inputs = {
            name: torch.tensor([getattr(e, field) for e in encodings], device=self.model.device)
            for name, field in fields.items()
        }
        return self.model(**inputs).logits

    def _padding(self) -> dict[str, Any]:
        return {name: self.tokenizer.padding[name] for name in ("direction", "pad_id")}

    def _readable(self, text: str) -> str:
        """The tokenizer refuses a lone surrogate. Its replacement keeps every offset."""
        longest = CHARACTERS_A_PIECE * self.tokenizer.truncation["max_length"]
        return text[:longest].encode(errors="replace").decode()

    def _coverage(self, item: Sequence[str], encoding: Encoding) -> float:
        """The share of words that the model can spell, and that come before its length runs out."""
        unknown = getattr(self.tokenizer.model, "unk_token", None)
        read = [np.zeros(len(text), bool) for text in item]
        pieces = zip(encoding.sequence_ids, encoding.offsets, encoding.tokens, strict=True)
        for text, (start, end), piece in pieces:
            if text is not None and piece != unknown:
                read[text][start:end] = True
        known = [
            read[n][word.start()] for n, text in enumerate(item) for word in WORD.finditer(text)
        ]
        return float(np.mean(known)) if known else 0.0


def open_stored(files: dict[str, str], typed: bool) -> TextLabeller:
    """`files` are the paths of a stored classifier's `config`, `tokenizer` and `weights`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        stored = json.loads(Path(files["config"]).read_bytes())
        settings = {k: v for k, v in stored.items() if not any(part in k for part in UNTRUSTED)}
        config = transformers.AutoConfig.for_model(**settings)
        kind = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
        weights = load_file(files["weights"])
        model, report = kind.from_pretrained(
            None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"there are no weights for {min(report['missing_keys'])}")
        return TextLabeller(model.eval(), Tokenizer.from_file(files["tokenizer"]), typed)
    except FileNotFoundError as error:
        raise DamagedModel(
            "The classifier's files are gone: the model has changed since it was loaded. "
            "Load it again."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # Each file's parser has errors of its own.
        said = str(error).partition("\n")[0][:200].rstrip(".")
        raise DamagedModel(f"The classifier cannot be loaded: {said}. {RESTORE}") from error
