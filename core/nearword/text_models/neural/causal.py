"""A pretrained causal transformer in torch, which `CausalModel` hosts in a child process."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from nearword.files.hub import public_name
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import UnknownModel
from nearword.text_models.language.interface import sample_token
from nearword.text_models.neural import pretrained
from nearword.vectors.index.search import top_k

# Bounds the logits held at once, which are this many times the vocabulary.
MAX_WINDOW = 1024
# Pieces decoded before a new one, since the text of a piece may depend on what it follows.
DECODING_CONTEXT = 4
# Pieces of bytes can end inside a character several times running.
MAX_UNDECODED = 32
# The key-value cache, which transformers 5 renamed. A model takes it back under the same name.
CACHE_NAMES = ("cache", "past_key_values")
REPLACEMENT_CHARACTER = "\ufffd"


class CausalTransformer:
    """Scores and generates text with a model such as GPT-2.

    A text follows the token that opens a document, so that its first piece has a score too.
    """

    def __init__(self, source: str) -> None:
        loaded = pretrained.load(source, AutoModelForCausalLM, expected="a causal language model")
        self._tokenizer, self._model = loaded.tokenizer, loaded.model
        self._window = min(loaded.max_length, MAX_WINDOW)
        bos, eos = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id
        self._start = eos if bos is None else bos
        stops = self._model.generation_config.eos_token_id
        self._stops = {eos, *(stops if isinstance(stops, list) else [stops])}
        unknown = self._tokenizer.unk_token_id
        self._unknown = [] if unknown in {None, *self._stops} else [unknown]
        if self._start is None or self._is_bidirectional():
            raise UnknownModel(
                f"{public_name(source)} is not a causal language model. "
                "Name one that reads from left to right, such as distilbert/distilgpt2."
            )

    def score(self, texts: list[str]) -> list[list[tuple[str, float, bool]]]:
        """For each text, its pieces as (text, surprisal in bits, whether known)."""
        scored = []
        for ids in map(self._encode, texts):
            known = (token_id not in self._unknown for token_id in ids[1:])
            pieces = self._decode_each(ids, 1)
            scored.append(list(zip(pieces, self._surprisals(ids), known, strict=True)))
        return scored

    def next(self, text: str, k: int) -> tuple[list[tuple[str, float]], float]:
        """The `k` likeliest next pieces with their probabilities, and the unknown piece's."""
        ids = self._prompt(text)[-self._window :]
        probabilities = self._run(ids, logits_to_keep=1).logits[0, -1].softmax(-1).numpy()
        top = top_k(probabilities[: len(self._tokenizer)], k, self._unknown).tolist()
        before = ids[-DECODING_CONTEXT:]
        tokens = [(self._decode_after(before, [n]), float(probabilities[n])) for n in top]
        return tokens, float(probabilities[self._unknown].sum())

    def generate(
        self, text: str, max_tokens: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        """Sample a continuation, and return it with its pieces."""
        ids, random = self._prompt(text), np.random.default_rng(seed)
        prompt_length, pending, cached = len(ids), ids[-self._window :], 0
        past: dict[str, Any] = {}
        while len(ids) < prompt_length + max_tokens:
            if (cached := cached + len(pending)) > self._window:
                pending, past = ids[-(self._window // 2) :], {}
                cached = len(pending)
            output = self._run(pending, use_cache=True, logits_to_keep=1, **past)
            # An output layer may be padded past the vocabulary.
            logits = output.logits[0, -1, : len(self._tokenizer)].numpy().copy()
            logits[self._unknown] = -np.inf
            if (token_id := sample_token(logits, temperature, random)) in self._stops:
                break
            ids.append(token_id)
            past = {name: value for name, value in output.items() if name in CACHE_NAMES}
            pending, cached = ([token_id], cached) if past else (ids[-self._window :], 0)
        tokens = self._decode_each(ids, prompt_length)
        continuation = "".join(tokens)
        return continuation.removeprefix(" ") if text.endswith(" ") else continuation, tokens

    def _prompt(self, text: str) -> list[int]:
        """Encode a prompt without its final spaces.

        A word's piece holds the space before it, so after a space only fragments are likely.
        """
        return self._encode(text.rstrip(" "))

    def _encode(self, text: str) -> list[int]:
        encoded = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return [self._start, *encoded["input_ids"]]

    def _surprisals(self, ids: list[int]) -> Iterator[float]:
        """Each piece's surprisal, in sliding windows that give it half a window or more before."""
        done = 1
        while done < len(ids):
            start = 0 if done == 1 else done - max(1, self._window // 2)
            stop = min(start + self._window + 1, len(ids))
            logits = self._run(ids[start : stop - 1]).logits[0, done - 1 - start :]
            targets = torch.tensor(ids[done:stop])
            losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
            yield from (losses / math.log(2)).tolist()
            done = stop

    def _decode_each(self, ids: list[int], first: int) -> list[str]:
        """The text that each piece from `first` on adds. A character goes to its last piece."""
        pieces, decoded = [], first
        for stop in range(first + 1, len(ids) + 1):
            context = ids[max(0, decoded - DECODING_CONTEXT) : decoded]
            added = self._decode_after(context, ids[decoded:stop])
            can_wait = stop - decoded < MAX_UNDECODED and stop < len(ids)
            if added.endswith(REPLACEMENT_CHARACTER) and can_wait:
                added = ""
            else:
                decoded = stop
            pieces.append(added)
        return pieces

    def _decode_after(self, before: list[int], ids: list[int]) -> str:
        """The text that `ids` add to that of `before`."""
        decode = self._tokenizer.decode
        old, new = (decode(i, clean_up_tokenization_spaces=False) for i in (before, before + ids))
        return new[len(old) :]

    def _is_bidirectional(self) -> bool:
        """Whether a later piece changes an earlier one's logits.

        transformers loads some encoders, such as RoBERTa, as if they were causal.
        """
        one, other = (self._first_logits(token_id) for token_id in (0, len(self._tokenizer) // 2))
        return not torch.allclose(one, other, rtol=0, atol=1e-4 * one.abs().max().item())

    def _first_logits(self, second: int) -> Tensor:
        return self._run([self._start, second]).logits[0, 0]

    @torch.inference_mode()
    def _run(self, ids: list[int], use_cache: bool = False, **settings: Any) -> Any:
        check_cancelled()
        return self._model(torch.tensor([ids]), use_cache=use_cache, **settings)
