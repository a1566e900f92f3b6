"""The interface of a language model (score, next token, generate) and its result types."""

import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from nearword.runtime.arrays import Floats
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Text
from nearword.runtime.tabular import Tabular
from nearword.text_models.language.labels import label_of, labels_of

MAX_TEMPERATURE = 10
# The bound of a random seed: small enough to survive JavaScript and to be typed again.
MAX_RANDOM_SEED = 1 << 31
# Caps the mean surprisal: a much larger perplexity would overflow a float, and JSON.
MAX_MEAN_BITS = 1000
# The greatest integer that JavaScript holds exactly.
MAX_SERVED_SEED = 2**53 - 1
MAX_SERVED_CHARACTERS = 20_000

ShortText = Annotated[Text, Served(MAX_SERVED_CHARACTERS)]
Prompt = Annotated[ShortText, "The text to continue."]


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
    def lm_score(
        self, texts: Annotated[Sequence[ShortText], "The texts to score.", Served(256)]
    ) -> Surprisals:
        """Give each token's surprisal, in bits, and the perplexity."""
        scored = map(self._labelled, self._score(texts))
        results = [TextSurprisals(_perplexity(tokens), tokens) for tokens in scored]
        overall = _perplexity([token for result in results for token in result.tokens])
        return Surprisals(*self._identity, overall, results)

    @operation
    def lm_next(
        self,
        text: Prompt = "",
        k: Annotated[int, "How many tokens to list.", Ge(1), Served(1_000)] = 10,
    ) -> NextTokens:
        """List the tokens that are likeliest to come next."""
        tokens, unknown = self._next(text, k)
        labelled = [replace(token, label=label_of(token.token)) for token in tokens]
        return NextTokens(*self._identity, labelled, unknown)

    @operation
    def lm_generate(
        self,
        text: Prompt = "",
        *,
        max_tokens: Annotated[int, "Stop after this many tokens.", Ge(1), Served(500)] = 50,
        temperature: Annotated[
            float,
            "1 samples the model as it is. Lower is more cautious; 0 takes the likeliest token.",
            Ge(0),
            Le(MAX_TEMPERATURE),
        ] = 1.0,
        seed: Annotated[
            int | None,
            "The same seed gives the same text. Default: a fresh one, which the answer names.",
            Ge(0),
            Served(MAX_SERVED_SEED),
        ] = None,
    ) -> Generated:
        """Continue a text by sampling."""
        seed = secrets.randbelow(MAX_RANDOM_SEED) if seed is None else seed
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
