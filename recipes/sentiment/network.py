"""RoBERTa's lower layers with low-rank updates (Hu et al. 2022), arranged to train on a CPU."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from nearword_trainer.classifier.general import ENCODER_MAPS, FIRST_POSITION
from recipes.sentiment.data import Rated

LAYERS, FROZEN_LAYERS, RANK = 10, 3, 16
WIDTH, HEADS, GRADES = 768, 12, 5
ROWS, ROW_PIECES = 10, 64


class Batch:
    """Texts packed end to end into rows of one length, so that little of the work is padding."""

    def __init__(self) -> None:
        self.texts: list[Rated] = []
        self.ids, self.positions = torch.ones(2, ROWS, ROW_PIECES, dtype=torch.long)
        self.owners = torch.full((ROWS, ROW_PIECES), -1)
        self._used = [0] * ROWS

    def add(self, rated: Rated, ids: list[int]) -> bool:
        """Put a text in the first row with room for it, and tell whether there was one."""
        for row, start in enumerate(self._used):
            if (end := start + len(ids)) <= ROW_PIECES:
                self.ids[row, start:end] = torch.tensor(ids)
                self.positions[row, start:end] = torch.arange(len(ids)) + FIRST_POSITION
                self.owners[row, start:end] = len(self.texts)
                self.texts.append(rated)
                self._used[row] = end
                return True
        return False


def pack(texts: Iterable[Rated], tokenizer: Tokenizer) -> Iterator[Batch]:
    tokenizer.enable_truncation(ROW_PIECES)
    batch = Batch()
    for rated in texts:
        ids = tokenizer.encode(" " + " ".join(rated.text.split())).ids
        if not batch.add(rated, ids):
            yield batch
            batch = Batch()
            batch.add(rated, ids)
    yield batch


class Network(nn.Module):
    """Only the updates and the head are parameters. The encoder's own weights stay in bfloat16."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self._base = {
            name.removeprefix("roberta."): tensor.bfloat16()
            for name, tensor in load_file(weights).items()
        }
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        for layer in range(LAYERS):
            for projection, parts in ENCODER_MAPS.items():
                name = f"{layer}_{projection}"
                for kind in ("weight", "bias"):
                    found = [self._base.pop(f"encoder.layer.{layer}.{p}.{kind}") for p in parts]
                    self._base[f"{name}.{kind}"] = torch.cat(found)
                outputs, inputs = self._base[f"{name}.weight"].shape
                if layer >= FROZEN_LAYERS:
                    self.down[name] = nn.Parameter(torch.randn(RANK, inputs) / (3 * inputs) ** 0.5)
                    self.up[name] = nn.Parameter(torch.zeros(outputs, RANK))
        self.head = nn.Linear(WIDTH, GRADES)

    def forward(self, batch: Batch, normalized: list[Tensor] | None = None) -> Tensor:
        """Each text's logits, from the mean of its pieces' last states.

        Each layer norm's output is appended to `normalized`.
        """
        states = self._base["embeddings.word_embeddings.weight"][batch.ids]
        states = states + self._base["embeddings.position_embeddings.weight"][batch.positions]
        states = states + self._base["embeddings.token_type_embeddings.weight"][0]
        states = self._normalize(states, "embeddings", normalized)
        same_text = (batch.owners[:, :, None] == batch.owners[:, None, :])[:, None]
        for layer in range(LAYERS):
            heads = self._project(states, f"{layer}_attention").view(ROWS, ROW_PIECES, 3, HEADS, -1)
            queries, keys, values = heads.permute(2, 0, 3, 1, 4).float()
            mixed = functional.scaled_dot_product_attention(queries, keys, values, same_text)
            mixed = mixed.bfloat16().transpose(1, 2).flatten(2)
            states = states + self._project(mixed, f"{layer}_merge")
            states = self._normalize(states, f"encoder.layer.{layer}.attention.output", normalized)
            wide = functional.gelu(self._project(states, f"{layer}_expand"))
            states = states + self._project(wide, f"{layer}_contract")
            states = self._normalize(states, f"encoder.layer.{layer}.output", normalized)
        owned = (batch.owners.flatten() == torch.arange(len(batch.texts))[:, None]).float()
        logits: Tensor = self.head(owned @ states.flatten(0, 1).float() / owned.sum(1, True))
        return logits

    def _project(self, inputs: Tensor, name: str) -> Tensor:
        rows = inputs.flatten(0, 1)
        outputs = functional.linear(rows, self._base[f"{name}.weight"], self._base[f"{name}.bias"])
        if name in self.down:
            outputs.addmm_(rows @ self.down[name].bfloat16().T, self.up[name].bfloat16().T)
        return outputs.view(ROWS, ROW_PIECES, -1)

    def _normalize(self, states: Tensor, name: str, outputs: list[Tensor] | None) -> Tensor:
        weight, bias = (self._base[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        states = functional.layer_norm(states, (WIDTH,), weight, bias)
        if outputs is not None:
            outputs.append(states)
        return states
