from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword import classifiers
from nearword.classifiers import Classification, Prediction
from nearword.classifiers.texts import read_texts
from nearword_app.cli.options import ASK, AsCsv, AsJson, Encoding, ModelDirectory
from nearword_app.cli.output import Cell, show

WIDEST_TEXT = 60
MOVERS_SHOWN = 5

commands = Typer()


def _command(ask: Callable[..., Classification]) -> Callable[..., None]:
    def command(
        directory: ModelDirectory,
        texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...")] = None,
        texts_file: Annotated[
            str | None,
            Option("--texts", metavar="FILE", help="A text a line, or a table; - for stdin."),
        ] = None,
        text_column: Annotated[
            str | None, Option(metavar="COLUMN", help="The table's column of text.")
        ] = None,
        encoding: Encoding = "utf-8",
        classifier: Annotated[
            str | None, Option(metavar="NAME", help="The --name that it was trained under.")
        ] = None,
        explain: Annotated[bool, Option("--explain", help="Give each word's effect.")] = False,
        as_json: AsJson = False,
        as_csv: AsCsv = False,
    ) -> None:
        model, given = nearword.load(directory), _typed(texts, texts_file)
        if texts_file is not None:
            given += read_texts(texts_file, column=text_column, encoding=encoding)
        result = ask(model, given, classifier=classifier, explain=explain)
        header = ["text", "label", "probability", "positive", "coverage", "moved by"]
        rows = _rows(given if as_csv else list(map(_shortened, given)), result)
        show(result, header, rows, as_json=as_json, as_csv=as_csv)

    return command


commands.command("sentiment", help="Say how positive texts are.", rich_help_panel=ASK)(
    _command(classifiers.sentiment)
)
commands.command("classify", help="Label texts with a trained classifier.", rich_help_panel=ASK)(
    _command(classifiers.classify)
)


def _typed(texts: list[str] | None, file: str | None) -> list[str]:
    if not texts and file is None:
        raise nearword.InvalidRequest("Give some texts in quotes, or a file with --texts.", "texts")
    for text in texts or []:
        if Path(text).suffix.lower() in (".txt", ".csv", ".tsv", ".jsonl") and " " not in text:
            raise nearword.InvalidRequest(f"{text} looks like a file. Give it as --texts {text}.")
    return list(texts or [])


def _rows(texts: list[str], result: Classification) -> Iterator[list[Cell]]:
    for text, found in zip(texts, result.predictions, strict=True):
        probability = found.probabilities[found.name]
        yield [text, found.name, probability, found.positive, found.coverage, _movers(found)]


def _movers(prediction: Prediction) -> str | None:
    strongest = sorted(prediction.words or [], key=lambda word: -abs(word.effect))[:MOVERS_SHOWN]
    return ", ".join(f"{word.word} {word.effect:+.2f}" for word in strongest) or None


def _shortened(text: str) -> str:
    return text if len(text) <= WIDEST_TEXT else text[: WIDEST_TEXT - 1] + "…"
