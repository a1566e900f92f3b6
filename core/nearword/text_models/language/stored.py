"""A language model that `train-lm` made: how it is stored, and how it answers."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.language.interface import (
    LanguageModel,
    NextToken,
    TokenSurprisal,
    sample_token,
)
from nearword.text_models.language.lstm import Lstm, LstmState
from nearword.text_models.language.tokenizer import END, SPECIAL, UNKNOWN, LineTokenizer
from nearword.vectors.index.search import top_k

PREFIX = "lm."
ARCHITECTURE = "tied-lstm"
# Far beyond any trained weight, and small enough that no sum of products overflows.
MAX_WEIGHT = 1e4


class StoredLanguageModel(LanguageModel):
    """An LSTM language model that is stored as a part of a model. It needs no torch."""

    def __init__(self, name: str, meta: dict[str, Any], tokens: list[str], lstm: Lstm) -> None:
        super().__init__(name, meta["unit"], str(meta["trained_on"]))
        self._tokenizer = LineTokenizer(meta["unit"], Tokenizer(**meta["tokenizer"]))
        self._tokens, self._lstm = tokens, lstm
        # Text cannot end a line early by spelling out the end's name.
        self._ids = {token: token_id for token_id, token in enumerate(tokens) if token_id != END}

    @classmethod
    def open(cls, snapshot: Snapshot, name: str) -> "StoredLanguageModel":
        """Load the language model called `name`, and check that its files fit together."""
        part = PREFIX + name
        meta, tokens = snapshot.meta(part), snapshot.json(part, "tokens")
        if meta.get("architecture") != ARCHITECTURE:
            raise snapshot.damaged(f"the language model {name!r} is of a kind not known here")
        lstm = Lstm(*(snapshot.array(part, role) for role in Lstm._fields))
        try:
            "".join(tokens).encode()
            fits = lstm.predict(lstm.initial_state().hidden).shape == (1, len(tokens))
            if not (fits and tuple(tokens[:2]) == SPECIAL and is_bounded(lstm)):
                raise ValueError("no probability for each token")
            return cls(name, meta, tokens, lstm)
        except (ValueError, LookupError, TypeError) as error:
            raise snapshot.damaged(f"the files of the language model {name!r} disagree") from error

    def _score(self, texts: Sequence[str]) -> list[list[TokenSurprisal]]:
        tokenized: list[list[str]] = []
        ids: list[int] = []
        for text in texts:
            tokenized.append([])
            for line in filter(None, map(self._tokenizer.split, map(str.strip, text.splitlines()))):
                tokenized[-1] += [*line, SPECIAL[END]]
                ids += [*self._encode(line), END]
        bits = self._lstm.losses(np.array(ids, np.int64)) / math.log(2)
        found = zip(bits.tolist(), (token_id != UNKNOWN for token_id in ids), strict=True)
        return [
            [TokenSurprisal(t, *f) for t, f in zip(tokens, islice(found, len(tokens)), strict=True)]
            for tokens in tokenized
        ]

    def _next(self, text: str, k: int) -> tuple[list[NextToken], float]:
        probabilities = np.exp(self._lstm.predict(self._state_after(text).hidden)[0])
        top = top_k(probabilities, k, [UNKNOWN]).tolist()
        tokens = [NextToken(self._tokens[at], float(probabilities[at])) for at in top]
        return tokens, float(probabilities[UNKNOWN])

    def _generate(
        self, text: str, max_tokens: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        state, random = self._state_after(text), np.random.default_rng(seed)
        tokens: list[str] = []
        while len(tokens) < max_tokens:
            log_probs = self._lstm.predict(state.hidden)[0]
            log_probs[UNKNOWN] = -np.inf
            if (token_id := sample_token(log_probs, temperature, random)) == END:
                break
            tokens.append(self._tokens[token_id])
            state = self._lstm.step(state, np.array([token_id]))
        return self._tokenizer.continuation(text, tokens), tokens

    def _state_after(self, text: str) -> LstmState:
        """The state after a prompt. Lines are independent, so only its last with tokens counts."""
        lines = filter(None, map(self._tokenizer.split, reversed(text.splitlines())))
        ids: Ints = np.array(self._encode(next(lines, [])), np.int64)
        state = self._lstm.initial_state()
        for token in ids[:, None]:
            state = self._lstm.step(state, token)
        return state

    def _encode(self, tokens: Sequence[str]) -> list[int]:
        return [self._ids.get(token, UNKNOWN) for token in tokens]


def is_bounded(lstm: Lstm) -> bool:
    """Whether every weight is a float32 small enough to compute with."""
    return all(a.dtype == np.float32 and np.abs(a).max(initial=0) < MAX_WEIGHT for a in lstm)


def language_models_in(manifest: Manifest) -> list[str]:
    """The names of a model's language models, the oldest first."""
    return [name.removeprefix(PREFIX) for name in manifest.parts if name.startswith(PREFIX)]
