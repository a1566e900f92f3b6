"""The interface of a language model (score, next token, generate) and its result types."""

import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword.runtime.operation import operation
from nearword.runtime.tabular import Tabular
from nearword.text_models.language.labels import label_of, labels_of

MAX_TEMPERATURE = 10
# The bound of a random seed: small enough to survive JavaScript and to be typed again.
SEED_LIMIT = 1 << 31
# Caps the mean surprisal: a much larger perplexity would overflow a float, and JSON.
MAX_MEAN_BITS = 1000


@dataclass(frozen=True)
class LanguageModelAnswer:
    """The fields that say which language model answered.

    `unit` is word, char, or piece for a pretrained one.
    """

    lm: str
    unit: str
    trained_on: str


@dataclass(frozen=True)
class TokenSurprisal:
    """One token and its surprisal, which is -log2 P(token | those before).

    A token not `known` is scored as `<unk>`. `token` may be blank, or empty where a piece is only
    part of a character, so show `label`.
    """

    token: str
    surprisal: float
    known: bool
    label: str = ""


@dataclass(frozen=True)
class TextSurprisals:
    """The surprisal of each token of one text.

    `perplexity` is 2 to the power of the mean surprisal, and null where there is no token.
    """

    perplexity: float | None
    tokens: list[TokenSurprisal]


@dataclass(frozen=True)
class Surprisals(LanguageModelAnswer, Tabular, by="text"):
    """The surprisals of each text. `perplexity` is over all their tokens together."""

    perplexity: float | None
    results: list[TextSurprisals]


@dataclass(frozen=True)
class NextToken:
    """A token that may come next, and its probability. `label` is never blank."""

    token: str
    probability: float
    label: str = ""


@dataclass(frozen=True)
class NextTokens(LanguageModelAnswer, Tabular):
    """The tokens that may come next, the likeliest first.

    `unknown` is the probability of a token outside the vocabulary.
    """

    tokens: list[NextToken]
    unknown: float


@dataclass(frozen=True)
class Generated(LanguageModelAnswer):
    """A sampled continuation.

    `text` is what follows the prompt. It is `finished` if the model itself chose to stop.
    """

    text: str
    tokens: list[str]
    finished: bool
    seed: int


class LanguageModel(ABC):
    """The base of every language model. It checks the arguments and builds the results."""

    def __init__(self, name: str, unit: str, trained_on: str) -> None:
        self._identity = name, unit, trained_on

    @operation
    def lm_score(self, texts: Sequence[str]) -> Surprisals:
        """Each token's surprisal in bits, and the perplexity."""
        scored = map(self._labelled, self._score(texts))
        results = [TextSurprisals(_perplexity(tokens), tokens) for tokens in scored]
        overall = _perplexity([token for result in results for token in result.tokens])
        return Surprisals(*self._identity, overall, results)

    @operation
    def lm_next(self, text: str = "", k: int = 10) -> NextTokens:
        """The `k` tokens that are likeliest to follow `text`."""
        check_at_least("k", k, 1)
        tokens, unknown = self._next(text, k)
        labelled = [replace(token, label=label_of(token.token)) for token in tokens]
        return NextTokens(*self._identity, labelled, unknown)

    @operation
    def lm_generate(
        self,
        text: str = "",
        *,
        max_tokens: int = 50,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> Generated:
        """Continue `text`. A temperature of 0 always takes the likeliest token."""
        check_at_least("max_tokens", max_tokens, 1)
        if not 0 <= temperature <= MAX_TEMPERATURE:
            raise InvalidRequest(
                f"temperature is {temperature}; give a number from 0 to {MAX_TEMPERATURE}.",
                "temperature",
            )
        seed = secrets.randbelow(SEED_LIMIT) if seed is None else seed
        check_at_least("seed", seed, 0)
        continuation, tokens = self._generate(text, max_tokens, temperature, seed)
        return Generated(*self._identity, continuation, tokens, len(tokens) < max_tokens, seed)

    def _labelled(self, scored: list[TokenSurprisal]) -> list[TokenSurprisal]:
        (_, unit, _), tokens = self._identity, [each.token for each in scored]
        labels = map(label_of, tokens) if unit == "word" else labels_of(tokens)
        return [replace(each, label=label) for each, label in zip(scored, labels, strict=True)]

    @abstractmethod
    def _score(self, texts: Sequence[str]) -> list[list[TokenSurprisal]]: ...

    @abstractmethod
    def _next(self, text: str, k: int) -> tuple[list[NextToken], float]: ...

    @abstractmethod
    def _generate(
        self, text: str, max_tokens: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        """The continuation and its tokens, without the one that ended it."""


def sample_token(logits: Floats, temperature: float, random: np.random.Generator) -> int:
    """Sample from softmax(logits / temperature) by the Gumbel-max trick, which allows 0."""
    return int(np.argmax(logits + temperature * random.gumbel(size=len(logits))))


def _perplexity(tokens: Sequence[TokenSurprisal]) -> float | None:
    if not tokens:
        return None
    return 2 ** min(math.fsum(token.surprisal for token in tokens) / len(tokens), MAX_MEAN_BITS)
