"""A transformer with a task's last layer, in torch: loading a stored one, and running batches."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import torch
import transformers
from safetensors.torch import load_file
from tokenizers import Tokenizer

from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import DamagedModel
from nearword.store.manifest import RESTORE

# Few enough for each thread's share of a layer's outputs to stay in the CPU's cache.
BATCH_PIECES_PER_THREAD, GPU_BATCH_PIECES = 384, 4096
# A config may name code or other files. A stored transformer needs neither.
UNTRUSTED_CONFIG_KEYS = (
    "implementation",
    "quantization",
    "auto_map",
    "transformers_weights",
    "name_or_path",
)


class Input(NamedTuple):
    """What a transformer reads at once: each piece's id and segment, special pieces included."""

    ids: list[int]
    type_ids: list[int]


@dataclass(frozen=True)
class Network:
    """A model with its tokenizer, whose settings hold the model's length and padding.

    `segment_ids` says whether the model takes `token_type_ids`. A subclass serves one task: `title`
    names it in messages, `auto_class` loads its models, and their names end in `architecture`.
    """

    title: ClassVar[str]
    auto_class: ClassVar[Any]
    architecture: ClassVar[str]

    model: Any
    tokenizer: Tokenizer
    segment_ids: bool

    def __post_init__(self) -> None:
        # "[SEP]" in a user's text is text.
        self.tokenizer.encode_special_tokens = True

    @classmethod
    def open(cls, files: Mapping[str, str], segment_ids: bool) -> Self:
        """Load a stored one from the paths of its `config`, `tokenizer` and `weights`."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            return cls(cls._load_model(files), Tokenizer.from_file(files["tokenizer"]), segment_ids)
        except FileNotFoundError as error:
            raise DamagedModel(
                f"The {cls.title}'s files are gone: the model has changed since it was loaded. "
                "Load it again."
            ) from error
        except MemoryError:
            raise
        except Exception as error:  # Each file's parser has errors of its own.
            cause = str(error).partition("\n")[0][:200].rstrip(".")
            raise DamagedModel(f"The {cls.title} cannot be loaded: {cause}. {RESTORE}") from error

    @classmethod
    def _load_model(cls, files: Mapping[str, str]) -> Any:
        stored = json.loads(Path(files["config"]).read_bytes())
        settings = {
            k: v for k, v in stored.items() if not any(part in k for part in UNTRUSTED_CONFIG_KEYS)
        }
        config = transformers.AutoConfig.for_model(**settings)
        model, report = cls.auto_class._model_mapping[type(config)].from_pretrained(
            None,
            config=config,
            state_dict=load_file(files["weights"]),
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise ValueError(f"there are no weights for {min(report['missing_keys'])}")
        return model.eval()

    @property
    def max_length(self) -> int:
        """The most pieces that the model reads at once."""
        return self.tokenizer.truncation["max_length"]

    def batches(self, inputs: Sequence[Input]) -> Iterator[tuple[list[int], Any]]:
        """Run inputs in batches of like length, and yield each batch's indices and output."""
        order = sorted(range(len(inputs)), key=lambda at: -len(inputs[at].ids))
        on_cpu = self.model.device.type == "cpu"
        pieces = BATCH_PIECES_PER_THREAD * torch.get_num_threads() if on_cpu else GPU_BATCH_PIECES
        start = 0
        while start < len(order):
            check_cancelled()
            longest = max(1, len(inputs[order[start]].ids))
            indices = order[start : start + max(1, pieces // longest)]
            yield indices, self._run([inputs[at] for at in indices], longest)
            start += len(indices)

    def _run(self, inputs: Sequence[Input], length: int) -> Any:
        padding = self.tokenizer.padding

        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            gaps = ([filler] * (length - len(row)) for row in rows)
            left = padding["direction"] == "left"
            full = [gap + row if left else row + gap for row, gap in zip(rows, gaps, strict=True)]
            return torch.tensor(full, device=self.model.device)

        tensors = {
            "input_ids": padded([each.ids for each in inputs], padding["pad_id"]),
            "attention_mask": padded([[1] * len(each.ids) for each in inputs], 0),
        }
        if self.segment_ids:
            tensors["token_type_ids"] = padded([each.type_ids for each in inputs], 0)
        return self.model(**tensors)


def encodable(text: str) -> str:
    """Replace lone surrogates, which a tokenizer refuses. Offsets hold."""
    return text.encode(errors="replace").decode()
