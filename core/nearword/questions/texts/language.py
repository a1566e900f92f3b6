"""Questions for a model's language models: surprisal, the next token and generation."""

from collections.abc import Sequence

from nearword.parts.kinds import open_language_model
from nearword.parts.loaded import LoadedModel
from nearword.runtime.errors import MissingPart
from nearword.runtime.operation import operation
from nearword.text_models.language.causal import PRETRAINED, CausalModel
from nearword.text_models.language.interface import Generated, LanguageModel, NextTokens, Surprisals
from nearword.text_models.language.stored import language_models_in

TRAIN_REMEDY = "Add one with `nearword train-lm DIR --data PATH`."
PRETRAINED_REMEDY = (
    "For a pretrained one, start the server with `--causal-model distilbert/distilgpt2`, "
    "or give a command --pretrained."
)


@operation
def lm_score(model: LoadedModel, texts: Sequence[str], *, lm: str | None = None) -> Surprisals:
    """Each token's surprisal in bits, and the perplexity."""
    return choose_language_model(model, lm).lm_score(texts)


@operation
def lm_next(
    model: LoadedModel, text: str = "", k: int = 10, *, lm: str | None = None
) -> NextTokens:
    """The `k` tokens that are likeliest to follow `text`."""
    return choose_language_model(model, lm).lm_next(text, k)


@operation
def lm_generate(
    model: LoadedModel,
    text: str = "",
    *,
    max_tokens: int = 50,
    temperature: float = 1.0,
    seed: int | None = None,
    lm: str | None = None,
) -> Generated:
    """Continue `text`. A temperature of 0 always takes the likeliest token."""
    chosen = choose_language_model(model, lm)
    return chosen.lm_generate(text, max_tokens=max_tokens, temperature=temperature, seed=seed)


def choose_language_model(
    model: LoadedModel, name: str | None, pretrained: CausalModel | None = None
) -> LanguageModel:
    """The language model that should answer, or an error that lists those there are.

    With no name: the one called `word`, or else the model's oldest, or else `pretrained`.
    """
    stored = language_models_in(model.snapshot.manifest)
    names = [*stored, PRETRAINED] if pretrained else stored
    if name is None and names:
        name = "word" if "word" in names else names[0]
    if name in stored:
        return model.opened(open_language_model, name)
    if pretrained and name == PRETRAINED:
        return pretrained
    lack = f" called {name!r}, only {', '.join(names)}" if names else ""
    remedy = TRAIN_REMEDY if pretrained else f"{TRAIN_REMEDY} {PRETRAINED_REMEDY}"
    raise MissingPart(f"The model has no language model{lack}. {remedy}", "lm")
