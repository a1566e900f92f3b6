"""A language model that `train-lm` made: how it is stored, and how it answers."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from nearword.index.scan import best
from nearword.language.interface import LanguageModel, NextToken, TokenSurprisal, draw
from nearword.language.lstm import Lstm, State
from nearword.language.units import END, SPECIAL, UNKNOWN, Units
from nearword.runtime.arrays import Ints
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer

PREFIX = "lm."
ARCHITECTURE = "tied-lstm"
# Far beyond any trained weight, and small enough that no sum of products overflows.
LARGEST_WEIGHT = 1e4


class StoredModel(LanguageModel):
    def __init__(self, name: str, meta: dict[str, Any], tokens: list[str], lstm: Lstm) -> None:
        super().__init__(name, meta["unit"], str(meta["trained_on"]))
        self._units = Units(meta["unit"], Tokenizer(**meta["tokenizer"]))
        self._tokens, self._lstm = tokens, lstm
        # Text cannot end a line early by spelling out the end's name.
        self._numbers = {token: number for number, token in enumerate(tokens) if number != END}

    @classmethod
    def open(cls, snapshot: Snapshot, name: str) -> "StoredModel":
        part = PREFIX + name
        meta, tokens = snapshot.meta(part), snapshot.json(part, "tokens")
        if meta.get("architecture") != ARCHITECTURE:
            raise snapshot.damaged(f"the language model {name!r} is of a kind not known here")
        lstm = Lstm(*(snapshot.array(part, role) for role in Lstm._fields))
        try:
            "".join(tokens).encode()
            fits = lstm.predict(lstm.start().output).shape == (1, len(tokens))
            if not (fits and tuple(tokens[:2]) == SPECIAL and is_bounded(lstm)):
                raise ValueError("no probability for each token")
            return cls(name, meta, tokens, lstm)
        except (ValueError, LookupError, TypeError) as error:
            raise snapshot.damaged(f"the files of the language model {name!r} disagree") from error

    def _score(self, texts: Sequence[str]) -> list[list[TokenSurprisal]]:
        spelt: list[list[str]] = []
        numbers: list[int] = []
        for text in texts:
            spelt.append([])
            for line in filter(None, map(self._units.split, map(str.strip, text.splitlines()))):
                spelt[-1] += [*line, SPECIAL[END]]
                numbers += [*self._numbered(line), END]
        bits = self._lstm.losses(np.array(numbers, np.int64)) / math.log(2)
        found = zip(bits.tolist(), (number != UNKNOWN for number in numbers), strict=True)
        return [
            [TokenSurprisal(t, *f) for t, f in zip(tokens, islice(found, len(tokens)), strict=True)]
            for tokens in spelt
        ]

    def _next(self, text: str, k: int) -> tuple[list[NextToken], float]:
        chances = np.exp(self._lstm.predict(self._after(text).output)[0])
        likeliest = best(chances, k, [UNKNOWN]).tolist()
        tokens = [NextToken(self._tokens[number], float(chances[number])) for number in likeliest]
        return tokens, float(chances[UNKNOWN])

    def _generate(
        self, text: str, most: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        state, random = self._after(text), np.random.default_rng(seed)
        tokens: list[str] = []
        while len(tokens) < most:
            logs = self._lstm.predict(state.output)[0]
            logs[UNKNOWN] = -np.inf
            if (number := draw(logs, temperature, random)) == END:
                break
            tokens.append(self._tokens[number])
            state = self._lstm.read(state, np.array([number]))
        return self._units.continuation(text, tokens), tokens

    def _after(self, text: str) -> State:
        """Lines are independent, so only the last one that holds anything counts."""
        lines = filter(None, map(self._units.split, reversed(text.splitlines())))
        numbers: Ints = np.array(self._numbered(next(lines, [])), np.int64)
        state = self._lstm.start()
        for token in numbers[:, None]:
            state = self._lstm.read(state, token)
        return state

    def _numbered(self, tokens: Sequence[str]) -> list[int]:
        return [self._numbers.get(token, UNKNOWN) for token in tokens]


def is_bounded(lstm: Lstm) -> bool:
    return all(a.dtype == np.float32 and np.abs(a).max(initial=0) < LARGEST_WEIGHT for a in lstm)


def language_models_in(manifest: Manifest) -> list[str]:
    """Their names, the oldest first."""
    return [name.removeprefix(PREFIX) for name in manifest.parts if name.startswith(PREFIX)]
