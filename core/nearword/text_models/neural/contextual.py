"""An encoder such as BERT, in torch: the vectors of words in context, and mask filling."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM

from nearword.files.hub import public_name
from nearword.runtime.arrays import Floats, Mask
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest, MissingPart, UnknownModel, check_limit
from nearword.text.spans import Span, window_around
from nearword.text_models.neural.pretrained import load

EXPECTED_MODEL = "an encoder of BERT's family"
BATCH_PIECES = 2048
MAX_PADDING_SHARE = 0.2

Ids = tuple[int, ...]


class _InputWindow(NamedTuple):
    """One input of the model, special pieces included, and the word's place in it.

    It is `cut` if the text was longer than the model reads at once.
    """

    ids: Ids
    word: slice
    cut: bool


class MaskedTransformer:
    """A masked language model, which `nearword.Transformer` hosts in a child process."""

    def __init__(self, source: str) -> None:
        self._name = public_name(source)
        self._tokenizer, self._model, max_length, self._missing_weights = load(
            source, AutoModelForMaskedLM, expected=EXPECTED_MODEL, head_optional=True
        )
        if self._model.config.is_encoder_decoder or not self._tokenizer.is_fast:
            raise UnknownModel(f"{self._name} is not {EXPECTED_MODEL} with a tokenizer.json.")
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        first, last = np.flatnonzero(np.equal(probe["special_tokens_mask"], 0))[[0, -1]]
        self._prefix, self._suffix = probe["input_ids"][:first], probe["input_ids"][last + 1 :]
        self._max_pieces = max_length - len(self._prefix) - len(self._suffix)
        padding = self._tokenizer.pad_token_id or 0
        self._hidden_states = _HiddenStates(
            self._model.base_model, padding, tuple(probe["input_ids"])
        )

    def in_context(
        self, texts: list[str], spans: list[list[Span]], layer: int | None
    ) -> dict[str, Any]:
        """The vector and pieces of each use of a word. `spans` are their offsets in each text."""
        layer = self._resolve_layer(layer)
        encoded, windows = self._encode(texts, return_offsets_mapping=True), []
        for ids, offsets, uses in zip(
            encoded["input_ids"], encoded["offset_mapping"], spans, strict=True
        ):
            starts, ends = np.reshape(offsets, (-1, 2)).T
            for start, end in uses:
                inside = np.flatnonzero((starts < end) & (ends > start)).tolist()
                if not inside:
                    raise InvalidRequest(f"{self._name} ignores that word's characters.", "word")
                check_limit("word", len(inside), self._max_pieces, "pieces")
                windows.append(self._window(ids, (inside[0], inside[-1] + 1)))
        return {
            "layer": layer,
            "vectors": self._vectors(windows, layer),
            "pieces": [self._tokenizer.convert_ids_to_tokens(w.ids[w.word]) for w in windows],
            "cut": [window.cut for window in windows],
        }

    def embed_words(self, words: list[str], layer: int) -> tuple[Mask, Floats]:
        """Embed words without context: which of them can be tokenized, and those words' vectors."""
        # RoBERTa's pieces include the space before a word.
        encoded = self._encode([f" {word}" for word in words])["input_ids"]
        unknown = self._tokenizer.unk_token_id
        encodable = np.array(
            [0 < len(ids) <= self._max_pieces and unknown not in ids for ids in encoded]
        )
        windows = [
            self._window(encoded[at], (0, len(encoded[at]))) for at in np.flatnonzero(encodable)
        ]
        return encodable, self._vectors(windows, layer)

    def depth(self) -> int:
        """The number of the last layer."""
        return self._resolve_layer(None)

    def width(self, layer: int) -> int:
        """The dimension of a layer's hidden states."""
        return self._hidden_states.widths[self._resolve_layer(layer)]

    @torch.inference_mode()
    def fill_mask(self, around: list[str], k: int, targets: list[str]) -> tuple[list[Any], bool]:
        """Each mask's candidates, and whether the text was cut.

        `around` is the text before, between and after the masks.
        """
        tokenizer = self._tokenizer
        if self._missing_weights or tokenizer.mask_token is None:
            raise MissingPart(
                f"{self._name} was saved without the layer that fills masks. Choose a masked "
                "language model, such as google-bert/bert-base-uncased."
            )
        ids = tokenizer(tokenizer.mask_token.join(around), add_special_tokens=False)["input_ids"]
        positions = np.flatnonzero(np.equal(ids, tokenizer.mask_token_id)).tolist()
        if len(positions) != len(around) - 1:
            raise InvalidRequest("Write each mask in the text as [MASK].", "text")
        windows = [self._window(ids, (at, at + 1)) for at in positions]
        filled, last_input = [], None
        for window, before in zip(windows, around, strict=False):
            if window.ids != last_input:
                last_input = window.ids
                check_cancelled()
                logits = self._model(input_ids=torch.tensor([window.ids])).logits[0]
            probabilities = logits[window.word.start].softmax(-1)
            pieces = {self._target_id(target, before[-1:].isspace()) for target in targets}
            allowed = torch.tensor(sorted(pieces)) if targets else torch.arange(len(tokenizer))
            allowed = allowed[allowed < len(probabilities)]
            scores, best = probabilities[allowed].topk(min(k, len(allowed)))
            filled.append(self._candidates(window, allowed[best].tolist(), scores.tolist()))
        return filled, windows[0].cut

    def _candidates(
        self, window: _InputWindow, tokens: list[int], scores: list[float]
    ) -> list[Any]:
        decode, at = self._tokenizer.decode, window.word.start
        # As in transformers' pipeline, special pieces are shown only beside other masks.
        single_mask = window.ids.count(self._tokenizer.mask_token_id) == 1
        candidates = []
        for token, score in zip(tokens, scores, strict=True):
            filled = [*window.ids[:at], token, *window.ids[at + 1 :]]
            sequence = decode(filled, skip_special_tokens=single_mask)
            candidates.append((decode([token]).strip(), score, token, sequence))
        return candidates

    def _target_id(self, target: str, after_space: bool) -> int:
        """A target's id, as tokenized in the mask's place or else as a piece such as `##ing`."""
        (ids,) = self._encode([" " * after_space + target.strip()])["input_ids"]
        token = ids[0] if len(ids) == 1 else self._tokenizer.convert_tokens_to_ids(target)
        if token not in (None, self._tokenizer.unk_token_id):
            return token
        pieces = " ".join(self._tokenizer.convert_ids_to_tokens(ids)) or "nothing"
        raise InvalidRequest(
            f"A mask stands for one piece, and {self._name} reads {target!r} as {pieces}. "
            "Choose a commoner word.",
            "targets",
        )

    def _encode(self, texts: list[str], **options: bool) -> Any:
        """Tokenize without special pieces. A `[SEP]` in a user's text stays text."""
        return self._tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, **options
        )

    def _resolve_layer(self, layer: int | None) -> int:
        last = len(self._hidden_states.widths) - 1
        if layer is not None and not 0 <= layer <= last:
            raise InvalidRequest(f"layer is {layer}; {self._name} has layers 0 to {last}.", "layer")
        return last if layer is None else layer

    def _window(self, ids: list[int], span: Span) -> _InputWindow:
        start, stop = window_around(span, len(ids), self._max_pieces)
        shift = len(self._prefix) - start
        input_ids = (*self._prefix, *ids[start:stop], *self._suffix)
        word = slice(span[0] + shift, span[1] + shift)
        return _InputWindow(input_ids, word, len(ids) > self._max_pieces)

    def _vectors(self, windows: list[_InputWindow], layer: int) -> Floats:
        rows_of: dict[Ids, list[int]] = {}
        for row, window in enumerate(windows):
            rows_of.setdefault(window.ids, []).append(row)
        vectors = np.empty((len(windows), self.width(layer)), np.float32)
        for ids, states in self._hidden_states.at_layer(list(rows_of), layer):
            for row in rows_of[ids]:
                vectors[row] = states[windows[row].word].mean(axis=0)
        return vectors


class _EarlyExit(Exception):
    """Carries a block's input out of the forward pass."""


class _HiddenStates:
    """Computes an encoder's hidden states at one layer, without running the layers above it.

    `probe` is any valid input. `widths` has one entry for the input and one for each block.
    """

    def __init__(self, encoder: Any, padding: int, probe: Ids) -> None:
        self._encoder, self._padding = encoder, padding
        states = self._run([probe], output_hidden_states=True).hidden_states
        self.widths = [state.shape[-1] for state in states]
        lists = (part for part in encoder.modules() if isinstance(part, torch.nn.ModuleList))
        blocks: Any = next((part for part in lists if len(part) == len(states) - 1), [])
        # Not every architecture hands a block the hidden state as it is, so each is tried first.
        self._exit_blocks = {
            layer: block
            for layer, block in enumerate(blocks)
            if torch.equal(self._input_of(block, [probe]), states[layer])
        }

    def at_layer(self, texts: Sequence[Ids], layer: int) -> Iterator[tuple[Ids, Floats]]:
        """Yield each text with a row for each of its pieces, in any order."""
        for batch in _batches(texts):
            if layer in self._exit_blocks:
                states = self._input_of(self._exit_blocks[layer], batch)
            else:
                states = self._run(batch, output_hidden_states=True).hidden_states[layer]
            yield from zip(batch, states.numpy(), strict=True)

    def _input_of(self, block: torch.nn.Module, batch: list[Ids]) -> torch.Tensor:
        def stop(_: Any, arguments: Any, named: Any) -> None:
            raise _EarlyExit(next(filter(torch.is_tensor, (*arguments, *named.values()))))

        try:
            with block.register_forward_pre_hook(stop, with_kwargs=True):
                self._run(batch)
        except _EarlyExit as early_exit:
            return early_exit.args[0]
        return torch.empty(0)

    @torch.inference_mode()
    def _run(self, batch: list[Ids], **options: bool) -> Any:
        check_cancelled()
        rows = [torch.tensor(ids) for ids in batch]
        return self._encoder(
            input_ids=pad_sequence(rows, True, self._padding),
            attention_mask=pad_sequence([torch.ones_like(row) for row in rows], True),
            **options,
        )


def _batches(texts: Sequence[Ids]) -> Iterator[list[Ids]]:
    """Batch texts of like length, so that little is padding."""
    batch: list[Ids] = []
    for ids in sorted(texts, key=len):
        full = (len(batch) + 1) * len(ids) > BATCH_PIECES
        if batch and (full or len(ids) > (1 + MAX_PADDING_SHARE) * len(batch[0])):
            yield batch
            batch = []
        batch.append(ids)
    if batch:
        yield batch
