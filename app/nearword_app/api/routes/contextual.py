"""Routes that the server's transformer answers: contextual similarity, masks and senses."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from nearword import MissingExtra
from nearword.files.hub import locate, public_name
from nearword.questions.contextual.masks import FilledMasks
from nearword.questions.contextual.senses import Senses
from nearword.questions.contextual.similarity import ContextualSimilarity
from nearword.transformer import Transformer
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_neural
from nearword_app.api.fields import (
    MAX_WORD_LENGTH,
    Body,
    ModelName,
    Text,
    Word,
    check_characters,
    with_examples,
)

MAX_SENTENCES = 64
MAX_CHARACTERS = 100_000
MAX_LAYER = 1_000
MAX_CANDIDATES = 1_000
MAX_SENSES = 20
MAX_SAMPLED_USES = 1_000
MAX_EXAMPLES = 50

router = APIRouter(tags=["Contextual"])


@dataclass(frozen=True)
class NeuralModels:
    """The server's pretrained models, and whether it can run them.

    Unless `installed`, `install` says how to add the `neural` extra, which both models need.
    """

    installed: bool
    install: str | None
    transformer: str
    causal_model: str | None


class TransformerBody(Body):
    """The base of the bodies that the server's transformer answers."""

    model: Annotated[str | None, Field(max_length=MAX_WORD_LENGTH)] = None
    """A served model's name, as on other routes. It does not choose the transformer."""

    def transformer(self, request: Request) -> Transformer:
        if self.model:
            # So that a transformer's name here is an error, and not an answer from another one.
            request.app.state.models.get(self.model)
        return request.app.state.transformer


class SentencesBody(TransformerBody):
    """A word, and the sentences in which to compare its uses."""

    model_config = with_examples(
        {
            "word": "bank",
            "sentences": [
                "open a bank account",
                "the bank raised its rates",
                "on the river bank",
            ],
        }
    )

    word: Word
    """A word or phrase that every sentence has, in any letter case."""
    sentences: Annotated[list[Text], Field(min_length=1, max_length=MAX_SENTENCES)]
    """Up to 100,000 characters and 256 uses of the word in all."""
    layer: Annotated[int, Field(ge=0, le=MAX_LAYER)] | None = None
    """The layer to read. 0 is the input embeddings, which have no context. Default: the last."""


class MaskBody(TransformerBody):
    """A text with gaps to fill."""

    model_config = with_examples({"text": "Paris is the [MASK] of France."})

    text: Text
    """A text with 1 to 16 gaps, each written `[MASK]` whatever the transformer's own mask token."""
    k: Annotated[int, Field(ge=1, le=MAX_CANDIDATES)] | None = None
    """How many words for each mask. Default: 5, or all the targets."""
    targets: Annotated[list[Word], Field(min_length=1, max_length=MAX_CANDIDATES)] | None = None
    """Score only these words. Each must be a single token of the transformer."""


@router.get("/v1/neural")
async def neural_models(request: Request) -> NeuralModels:
    """The pretrained models that the server was started with. Asking loads none of them."""
    transformer, causal = request.app.state.transformer, request.app.state.settings.causal_model
    names = transformer.name, public_name(locate(causal)) if causal else None
    try:
        transformer.remote.check_installed()
    except MissingExtra as error:
        return NeuralModels(False, error.message, *names)
    return NeuralModels(True, None, *names)


@router.post("/v1/contextual/similarity")
async def contextual_similarity(request: Request, body: SentencesBody) -> ContextualSimilarity:
    """The cosines between one word's uses in several sentences, by the server's transformer.

    The first request to a transformer loads it, and may download it.
    """
    check_characters("sentences", body.sentences, MAX_CHARACTERS)
    ask = body.transformer(request).similarity
    return await run_neural(request, ask, body.word, body.sentences, layer=body.layer)


@router.post("/v1/fill-mask")
async def fill_mask(request: Request, body: MaskBody) -> FilledMasks:
    """The words that the server's transformer expects at each `[MASK]`, with probabilities."""
    ask = body.transformer(request).fill_mask
    return await run_neural(request, ask, body.text, k=body.k, targets=body.targets)


@router.get("/v1/senses")
async def word_senses(
    request: Request,
    word: Annotated[Word, Query(examples=["plot"])],
    senses: Annotated[
        int | None,
        Query(
            ge=1,
            le=MAX_SENSES,
            description="How many senses. Default: the number that separates best.",
        ),
    ] = None,
    uses: Annotated[
        int, Query(ge=1, le=MAX_SAMPLED_USES, description="How many occurrences to read.")
    ] = 200,
    examples: Annotated[
        int, Query(ge=0, le=MAX_EXAMPLES, description="How many passages for each sense.")
    ] = 3,
    model: ModelName = None,
) -> Senses:
    """A word's uses in the model's corpus, clustered by the server's transformer.

    The model must have been trained with `--keep-text`. This takes several seconds.
    """
    ask, corpus = request.app.state.transformer.senses, model_for(request, model)
    return await run_neural(request, ask, corpus, word, senses=senses, uses=uses, examples=examples)
