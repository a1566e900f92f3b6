"""Commands for text classifiers: `train-classifier`, `sentiment` and `classify`."""

from collections.abc import Callable, Iterator
from typing import Annotated

from typer import Argument, Option

from nearword import InvalidRequest, Model
from nearword.files.tables import read_text_pairs
from nearword.questions.texts.classify import Classification, Prediction
from nearword.runtime.tabular import Columns
from nearword_app.cli.command import TEXTS_FILE, Call, Operation, command
from nearword_app.cli.inputs import gather_texts
from nearword_app.cli.output import print_table
from nearword_trainer.classifier import training

MAX_MATRIX_WIDTH = 20
CONFUSIONS_LISTED = 15
MAX_TEXT_WIDTH = 60
EFFECTS_SHOWN = 5


@command(training.train_classifier, formats=["json"])
def train_classifier(call: Call) -> None:
    trained = call.run()
    call.show(trained)
    if trained.scores and call.format == "text":
        _print_confusion(trained)


def _labelling_command(operation: Operation) -> Callable[..., None]:
    """`sentiment` or `classify`. It reads its own texts: a pipe gives a table's pairs only once."""

    def label(
        call: Call,
        texts: Annotated[list[str] | None, Argument(metavar="TEXT", help="The texts.")] = None,
        file: Annotated[str | None, Option("--texts", metavar="FILE", help=TEXTS_FILE)] = None,
        text_column: Annotated[
            str | None, Option(metavar="COLUMN", help="The table's column of text.")
        ] = None,
        pair_column: Annotated[
            str | None, Option(metavar="COLUMN", help="The table's column of second texts.")
        ] = None,
        encoding: Annotated[str, Option(metavar="NAME", help="The file's encoding.")] = "utf-8",
    ) -> None:
        pairs = call.arguments.get("text_pairs")
        if pair_column is None:
            texts = gather_texts(texts, file, text_column, encoding)
        elif file is None or texts or pairs:
            raise InvalidRequest("--pair-column takes all the pairs from --texts FILE.")
        else:
            texts, pairs = read_text_pairs(
                file, column=text_column, pair_column=pair_column, encoding=encoding
            )
        result = call.run(texts=texts, text_pairs=pairs)
        asked = {"text": texts, "pair": pairs} if pairs else {"text": texts}
        table = _prediction_table(result.predictions)
        if call.format == "text":
            asked = {name: list(map(_shortened, cells)) for name, cells in asked.items()}
            if not any(table["sentiment"]):
                del table["positive"]
            for column in ("label", "probability"):
                cells = zip(table[column], table["coverage"], strict=True)
                table[column] = [cell if coverage else None for cell, coverage in cells]
        call.show(result, _remarks(result), asked | table)

    label.__name__ = operation.__name__
    return command(operation, renamed={"text_pairs": "--pair"})(label)


sentiment = _labelling_command(Model.sentiment)
classify = _labelling_command(Model.classify)


def _print_confusion(trained: training.TrainedClassifier) -> None:
    """Print the last split's confusion matrix or, with many labels, its largest errors."""
    split, scores = list(trained.scores.items())[-1]
    named = list(zip(trained.labels, scores.confusion, strict=True))
    if len(named) <= MAX_MATRIX_WIDTH:
        print(f"\nConfusion matrix on {split}:")
        print_table(["true \\ predicted", *trained.labels], [[true, *row] for true, row in named])
        return
    mistakes = [
        (true, predicted, count)
        for true, row in named
        for predicted, count in zip(trained.labels, row, strict=True)
        if count and true != predicted
    ]
    print(f"\nCommonest confusions on {split} (--json has the whole matrix):")
    mistakes.sort(key=lambda mistake: -mistake[2])
    print_table(["true", "predicted", "texts"], mistakes[:CONFUSIONS_LISTED])


def _prediction_table(predictions: list[Prediction]) -> Columns:
    """The likeliest label alone, where the answer's own table has a column for each label."""
    return {
        "sentiment": [found.sentiment for found in predictions],
        "positive": [found.positive for found in predictions],
        "caution": [found.caution for found in predictions],
        "label": [found.name for found in predictions],
        "probability": [found.probabilities[found.name] for found in predictions],
        "coverage": [found.coverage for found in predictions],
        "moved by": list(map(_strongest_effects, predictions)),
    }


def _remarks(result: Classification) -> Iterator[str]:
    yield f"The {result.tier} classifier {result.classifier!r} learnt from: {result.trained_on}."
    unfamiliar = [found for found in result.predictions if found.caution == "unfamiliar"]
    if any(found.coverage == 0 for found in unfamiliar):
        yield "It cannot judge a text in another language, or with no word that it knows."
    if any(found.coverage > 0 for found in unfamiliar):
        yield "It knows under half of the words of an unfamiliar text, so its scores may not hold."


def _strongest_effects(prediction: Prediction) -> str | None:
    strongest = sorted(prediction.words or [], key=lambda word: -abs(word.effect))[:EFFECTS_SHOWN]
    return ", ".join(f"{word.word} {word.effect:+.2f}" for word in strongest) or None


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_TEXT_WIDTH else text[: MAX_TEXT_WIDTH - 1] + "…"
