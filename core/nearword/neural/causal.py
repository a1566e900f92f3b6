"""The far end of `nearword.language.causal`."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from nearword.files.hub import public_name
from nearword.index.scan import best
from nearword.language.interface import draw
from nearword.neural import pretrained
from nearword.runtime.errors import UnknownModel

# Bounds the logits held at once, which are this many times the vocabulary.
LONGEST_WINDOW = 1024
# Pieces decoded before a new one, since the spelling of a piece may depend on what it follows.
SPELLING_CONTEXT = 4
# transformers 5 renamed it. A model takes it back under the name that it gave it.
CACHE_NAMES = ("cache", "past_key_values")
INCOMPLETE = "\ufffd"


class Causal:
    """A text follows the token that opens a document, so that its first piece has a score too."""

    def __init__(self, source: str) -> None:
        loaded = pretrained.load(source, AutoModelForCausalLM, lacking="a causal language model")
        self._tokenizer, self._model = loaded.tokenizer, loaded.model
        self._window = min(loaded.longest, LONGEST_WINDOW)
        opening, closing = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id
        self._start = closing if opening is None else opening
        stops = self._model.generation_config.eos_token_id
        self._stops = {closing, *(stops if isinstance(stops, list) else [stops])}
        unknown = self._tokenizer.unk_token_id
        self._unknown = [] if unknown in {None, *self._stops} else [unknown]
        if self._start is None or self._looks_ahead():
            raise UnknownModel(
                f"{public_name(source)} is not a causal language model. "
                "Name one that reads from left to right, such as distilbert/distilgpt2."
            )

    def score(self, texts: list[str]) -> list[list[tuple[str, float, bool]]]:
        scored = []
        for ids in map(self._encode, texts):
            known = (number not in self._unknown for number in ids[1:])
            scored.append(list(zip(self._spell(ids, 1), self._surprisals(ids), known, strict=True)))
        return scored

    def next(self, text: str, k: int) -> tuple[list[tuple[str, float]], float]:
        ids = self._prompt(text)[-self._window :]
        chances = self._run(ids, logits_to_keep=1).logits[0, -1].softmax(-1).numpy()
        likeliest = best(chances[: len(self._tokenizer)], k, self._unknown).tolist()
        before = ids[-SPELLING_CONTEXT:]
        tokens = [(self._added(before, [n]), float(chances[n])) for n in likeliest]
        return tokens, float(chances[self._unknown].sum())

    def generate(
        self, text: str, most: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        ids, random = self._prompt(text), np.random.default_rng(seed)
        given, unread, held = len(ids), ids[-self._window :], 0
        past: dict[str, Any] = {}
        while len(ids) < given + most:
            if (held := held + len(unread)) > self._window:
                unread, past = ids[-(self._window // 2) :], {}
                held = len(unread)
            output = self._run(unread, use_cache=True, logits_to_keep=1, **past)
            # An output layer may be padded past the vocabulary.
            logits = output.logits[0, -1, : len(self._tokenizer)].numpy().copy()
            logits[self._unknown] = -np.inf
            if (number := draw(logits, temperature, random)) in self._stops:
                break
            ids.append(number)
            past = {name: value for name, value in output.items() if name in CACHE_NAMES}
            unread, held = ([number], held) if past else (ids[-self._window :], 0)
        tokens = self._spell(ids, given)
        continuation = "".join(tokens)
        return continuation.removeprefix(" ") if text.endswith(" ") else continuation, tokens

    def _prompt(self, text: str) -> list[int]:
        """A word's piece holds the space before it, so after a space only fragments are likely."""
        return self._encode(text.rstrip(" "))

    def _encode(self, text: str) -> list[int]:
        encoded = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return [self._start, *encoded["input_ids"]]

    def _surprisals(self, ids: list[int]) -> Iterator[float]:
        """Past the model's length, each piece still sees at least half a window before it."""
        done = 1
        while done < len(ids):
            start = 0 if done == 1 else done - max(1, self._window // 2)
            stop = min(start + self._window + 1, len(ids))
            logits = self._run(ids[start : stop - 1]).logits[0, done - 1 - start :]
            answers = torch.tensor(ids[done:stop])
            losses = torch.nn.functional.cross_entropy(logits, answers, reduction="none")
            yield from (losses / math.log(2)).tolist()
            done = stop

    def _spell(self, ids: list[int], first: int) -> list[str]:
        """The text that each piece from `first` on adds. A character goes to its last piece."""
        pieces, whole = [], first
        for stop in range(first + 1, len(ids) + 1):
            added = self._added(ids[max(0, whole - SPELLING_CONTEXT) : whole], ids[whole:stop])
            if added.endswith(INCOMPLETE) and stop - whole < SPELLING_CONTEXT and stop < len(ids):
                added = ""
            else:
                whole = stop
            pieces.append(added)
        return pieces

    def _added(self, before: list[int], ids: list[int]) -> str:
        decode = self._tokenizer.decode
        old, new = (decode(i, clean_up_tokenization_spaces=False) for i in (before, before + ids))
        return new[len(old) :]

    def _looks_ahead(self) -> bool:
        """transformers loads some encoders, such as RoBERTa, as if they were causal."""
        one, other = (self._first_logits(number) for number in (0, len(self._tokenizer) // 2))
        return not torch.allclose(one, other, rtol=0, atol=1e-4 * one.abs().max().item())

    def _first_logits(self, second: int) -> Tensor:
        return self._run([self._start, second]).logits[0, 0]

    @torch.inference_mode()
    def _run(self, ids: list[int], use_cache: bool = False, **settings: Any) -> Any:
        return self._model(torch.tensor([ids]), use_cache=use_cache, **settings)
