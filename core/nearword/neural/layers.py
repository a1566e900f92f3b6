"""An encoder's hidden states at one layer, without running the layers above it."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from nearword.runtime.arrays import Floats

Ids = tuple[int, ...]

PIECES_AT_ONCE = 2048
MOST_PADDING = 0.2


class _Reached(Exception):
    """Carries a block's input out of the forward pass."""


class Layers:
    """`probe` is any valid input. `widths` has one entry for the input and one for each block."""

    def __init__(self, encoder: Any, padding: int, probe: Ids) -> None:
        self._encoder, self._padding = encoder, padding
        states = self._run([probe], output_hidden_states=True).hidden_states
        self.widths = [state.shape[-1] for state in states]
        lists = (part for part in encoder.modules() if isinstance(part, torch.nn.ModuleList))
        blocks: Any = next((part for part in lists if len(part) == len(states) - 1), [])
        # Not every architecture hands a block the hidden state as it is, so each is tried first.
        self._stops = {
            layer: block
            for layer, block in enumerate(blocks)
            if torch.equal(self._input_of(block, [probe]), states[layer])
        }

    def read(self, texts: Sequence[Ids], layer: int) -> Iterator[tuple[Ids, Floats]]:
        """Each text with a row for each of its pieces, in any order."""
        for batch in _batches(texts):
            if layer in self._stops:
                states = self._input_of(self._stops[layer], batch)
            else:
                states = self._run(batch, output_hidden_states=True).hidden_states[layer]
            yield from zip(batch, states.numpy(), strict=True)

    def _input_of(self, block: torch.nn.Module, batch: list[Ids]) -> torch.Tensor:
        def stop(_: Any, arguments: Any, named: Any) -> None:
            raise _Reached(next(filter(torch.is_tensor, (*arguments, *named.values()))))

        try:
            with block.register_forward_pre_hook(stop, with_kwargs=True):
                self._run(batch)
        except _Reached as reached:
            return reached.args[0]
        return torch.empty(0)

    @torch.inference_mode()
    def _run(self, batch: list[Ids], **options: bool) -> Any:
        rows = [torch.tensor(ids) for ids in batch]
        return self._encoder(
            input_ids=pad_sequence(rows, True, self._padding),
            attention_mask=pad_sequence([torch.ones_like(row) for row in rows], True),
            **options,
        )


def _batches(texts: Sequence[Ids]) -> Iterator[list[Ids]]:
    """Texts of like length together."""
    batch: list[Ids] = []
    for ids in sorted(texts, key=len):
        full = (len(batch) + 1) * len(ids) > PIECES_AT_ONCE
        if batch and (full or len(ids) > (1 + MOST_PADDING) * len(batch[0])):
            yield batch
            batch = []
        batch.append(ids)
    if batch:
        yield batch
