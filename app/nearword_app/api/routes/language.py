"""Routes for language models: surprisal, next tokens and generation."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Request
from pydantic import Field

from nearword.questions.texts.language import choose_language_model
from nearword.text_models.language.causal import CausalModel
from nearword.text_models.language.interface import (
    MAX_TEMPERATURE,
    Generated,
    LanguageModel,
    NextTokens,
    Surprisals,
)
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy, run_neural
from nearword_app.api.fields import MAX_WORD_LENGTH, Body, check_characters, with_examples

MAX_CHARACTERS = 20_000
MAX_TEXTS = 256
MAX_K = 1_000
MAX_TOKENS = 500
MAX_SEED = 2**53 - 1

ShortText = Annotated[str, Field(max_length=MAX_CHARACTERS)]
T = TypeVar("T")

router = APIRouter(tags=["Language models"])


class LmBody(Body):
    """The base of the bodies that a language model answers."""

    lm: Annotated[str | None, Field(min_length=1, max_length=MAX_WORD_LENGTH)] = None
    """The language model: `word`, `char`, a `--name` of `train-lm`, or `pretrained` for the
    server's `--causal-model`. Default: `word`, or else the oldest, or else `pretrained`."""

    async def ask(self, request: Request, question: Callable[[LanguageModel], T]) -> T:
        """Choose the language model, and call `question` with it on the executor for its kind."""
        chosen = choose_language_model(
            model_for(request, self.model), self.lm, request.app.state.causal_model
        )
        run = run_neural if isinstance(chosen, CausalModel) else run_heavy
        return await run(request, question, chosen)


class LmScoreBody(LmBody):
    """The texts to score."""

    model_config = with_examples({"texts": ["It is a good film."]})

    texts: Annotated[list[ShortText], Field(min_length=1, max_length=MAX_TEXTS)]
    """Up to 20,000 characters in all."""


class LmNextBody(LmBody):
    """The text whose next token to predict."""

    model_config = with_examples({"text": "One of the", "k": 5})

    text: ShortText = ""
    k: Annotated[int, Field(ge=1, le=MAX_K)] = 10
    """How many tokens to return."""


class LmGenerateBody(LmBody):
    """The text to continue, and how to sample."""

    model_config = with_examples({"text": "The film", "seed": 1})

    text: ShortText = ""
    max_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] = 50
    temperature: Annotated[float, Field(ge=0, le=MAX_TEMPERATURE)] = 1.0
    """1 samples the model as it is. Lower is more cautious, and 0 takes the likeliest token."""
    seed: Annotated[int | None, Field(ge=0, le=MAX_SEED)] = None
    """The same seed gives the same text. Default: a fresh one, which the answer names."""


@router.post("/v1/lm/score")
async def lm_score(request: Request, body: LmScoreBody) -> Surprisals:
    """Each token's surprisal in bits, and the perplexity of each text and of them all."""
    check_characters("texts", body.texts, MAX_CHARACTERS)
    return await body.ask(request, lambda lm: lm.lm_score(body.texts))


@router.post("/v1/lm/next")
async def lm_next(request: Request, body: LmNextBody) -> NextTokens:
    """The tokens that are likeliest to follow a text, with their probabilities."""
    return await body.ask(request, lambda lm: lm.lm_next(body.text, body.k))


@router.post("/v1/lm/generate")
async def lm_generate(request: Request, body: LmGenerateBody) -> Generated:
    """Continue a text by sampling, until the model stops or `max_tokens` is reached."""
    settings = body.model_dump(include={"max_tokens", "temperature", "seed"})
    return await body.ask(request, lambda lm: lm.lm_generate(body.text, **settings))
