"""Questions for a model's language models: surprisal, the next token and generation."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from nearword.parts.kinds import open_language_model
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.runtime.errors import MissingPart
from nearword.runtime.operation import operation, parameters_of, summary_of
from nearword.runtime.parameters import Name
from nearword.text_models.language.causal import PRETRAINED, CausalModel
from nearword.text_models.language.interface import LanguageModel
from nearword.text_models.language.stored import language_models_in

T = TypeVar("T")

TRAIN_REMEDY = "Add one with `nearword train-lm DIR --data PATH`."
PRETRAINED_REMEDY = (
    "For a pretrained one, use `nearword.CausalModel`, `nearword lm-score --pretrained` or "
    "`nearword serve --causal-model distilbert/distilgpt2`."
)

LmName = Annotated[
    Name | None,
    "The language model: word, char, or the name that it was trained under. Default: word, or else "
    "the oldest.",
]


def _asked_of_a_model(question: Callable[..., T]) -> Callable[..., T]:
    """A method of `LanguageModel` as a method of a model, where `lm` chooses which one answers."""

    def ask(model: AskedModel, *args: Any, lm: LmName = None, **kwargs: Any) -> T:
        return question(choose_language_model(model, lm), *args, **kwargs)

    model, _, lm, _ = inspect.signature(ask).parameters.values()
    signature, declared = inspect.signature(question), parameters_of(question)
    _, *own = (p.replace(annotation=declared[p.name].hint) for p in signature.parameters.values())
    ask.__dict__["__signature__"] = signature.replace(parameters=[model, *own, lm])
    ask.__name__ = ask.__qualname__ = question.__name__
    ask.__doc__ = summary_of(question)
    return operation(ask)


lm_score = _asked_of_a_model(LanguageModel.lm_score)
lm_next = _asked_of_a_model(LanguageModel.lm_next)
lm_generate = _asked_of_a_model(LanguageModel.lm_generate)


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
