from collections.abc import Callable
from typing import Annotated

from typer import Option, Typer

import nearword
from nearword.files.texts import read_pairs
from nearword.queries import classify as classifiers
from nearword.queries.classify import Classification, Prediction
from nearword_app.cli.options import ASK, AsCsv, AsJson, Encoding, ModelDirectory
from nearword_app.cli.output import Cell, show
from nearword_app.cli.text_arguments import TextColumn, Texts, TextsFile, gather_texts

WIDEST_TEXT = 60
MOVERS_SHOWN = 5

commands = Typer()


def _command(ask: Callable[..., Classification]) -> Callable[..., None]:
    def command(
        directory: ModelDirectory,
        texts: Texts = None,
        texts_file: TextsFile = None,
        text_column: TextColumn = None,
        pairs: Annotated[
            list[str] | None,
            Option("--pair", metavar="TEXT", help="A pair's second text. Give one for each TEXT."),
        ] = None,
        pair_column: Annotated[
            str | None, Option(metavar="COLUMN", help="The table's column of second texts.")
        ] = None,
        encoding: Encoding = "utf-8",
        classifier: Annotated[
            str | None, Option(metavar="NAME", help="The --name that it was trained under.")
        ] = None,
        explain: Annotated[bool, Option("--explain", help="Give each word's effect.")] = False,
        as_json: AsJson = False,
        as_csv: AsCsv = False,
    ) -> None:
        model = nearword.load(directory)
        if pair_column is None:
            texts = gather_texts(texts, texts_file, text_column, encoding)
        elif texts_file is None or texts or pairs:
            raise nearword.InvalidRequest("--pair-column takes all the pairs from --texts FILE.")
        else:
            texts, pairs = read_pairs(
                texts_file, column=text_column, pair_column=pair_column, encoding=encoding
            )
        result = ask(model, texts, text_pairs=pairs or None, classifier=classifier, explain=explain)
        asked = {"text": texts, "pair": pairs} if pairs else {"text": texts}
        header = [*asked, "label", "probability", "positive", "coverage", "moved by"]
        rows = (
            [*(item if as_csv else map(_shortened, item)), *_cells(found)]
            for *item, found in zip(*asked.values(), result.predictions, strict=True)
        )
        show(result, header, rows, as_json=as_json, as_csv=as_csv)

    return command


commands.command("sentiment", help="Say how positive texts are.", rich_help_panel=ASK)(
    _command(classifiers.sentiment)
)
commands.command("classify", help="Label texts with a trained classifier.", rich_help_panel=ASK)(
    _command(classifiers.classify)
)


def _cells(found: Prediction) -> list[Cell]:
    probability = found.probabilities[found.name]
    return [found.name, probability, found.positive, found.coverage, _movers(found)]


def _movers(prediction: Prediction) -> str | None:
    strongest = sorted(prediction.words or [], key=lambda word: -abs(word.effect))[:MOVERS_SHOWN]
    return ", ".join(f"{word.word} {word.effect:+.2f}" for word in strongest) or None


def _shortened(text: str) -> str:
    return text if len(text) <= WIDEST_TEXT else text[: WIDEST_TEXT - 1] + "…"
