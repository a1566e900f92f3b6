"""Commands for language models: training, surprisal, next tokens and generation."""

from typing import Annotated, Any

import nearword
from nearword.questions.texts.language import LmName, choose_language_model
from nearword.runtime.operation import operation, parameters_of
from nearword.runtime.parameters import Directory
from nearword.runtime.tabular import Columns, columns_of
from nearword.text_models.language.causal import CausalModel
from nearword.text_models.language.interface import LanguageModel
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import print_json, print_lines
from nearword_trainer.language import training


@operation
def _open_language_model(
    directory: Annotated[Directory, "A model directory, or a transformer with `pretrained=True`."],
    lm: LmName = None,
    pretrained: Annotated[
        bool, "DIR is a Hugging Face name or folder, such as distilbert/distilgpt2."
    ] = False,
) -> LanguageModel:
    if not pretrained:
        return choose_language_model(nearword.load(directory), lm)
    if lm:
        raise nearword.InvalidRequest("Give `lm` or `pretrained=True`, not both.", "lm")
    return CausalModel(directory)


@command(training.train_lm, positional=["directory"], formats=["json"])
def train_lm(call: Call) -> None:
    call.show(call.run())


@command(LanguageModel.lm_score, _open_language_model, positional=["directory", "texts"])
def lm_score(call: Call) -> None:
    result = _ask(call)
    table = _token_table(call, result)
    remarks = [] if result.perplexity is None else [f"Perplexity: {result.perplexity:,.2f}"]
    call.show(result, remarks, table | {"text": [at + 1 for at in table["text"]]})


@command(LanguageModel.lm_next, _open_language_model, positional=["directory", "text"])
def lm_next(call: Call) -> None:
    result = _ask(call)
    remarks = [f"An unknown token: {result.unknown:.4f}"] if result.unknown else []
    call.show(result, remarks, _token_table(call, result))


@command(
    LanguageModel.lm_generate,
    _open_language_model,
    positional=["directory", "text"],
    formats=["json"],
)
def lm_generate(call: Call) -> None:
    result = _ask(call)
    if call.format == "json":
        print_json(result)
    else:
        print_lines((call.typed["text"] + result.text).split("\n"))


def _ask(call: Call) -> Any:
    """Ask the command's question of the language model that its other arguments choose."""
    choosing = call.arguments.keys() & parameters_of(_open_language_model)
    chosen = _open_language_model(**{name: call.arguments.pop(name) for name in choosing})
    return call.run(call.operation, chosen)


def _token_table(call: Call, result: Any) -> Columns:
    """The answer's table. As text it shows labels, and a symbol for a word's leading space."""
    table = columns_of(result)
    labels = table.pop("label")
    if call.format == "text":
        table["token"] = [
            "␣" * (token.startswith(" ") and not token.isspace()) + label
            for token, label in zip(table["token"], labels, strict=True)
        ]
    return table
