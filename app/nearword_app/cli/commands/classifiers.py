"""Commands for text classifiers: `train-classifier`, `sentiment` and `classify`."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

from typer import Option

import nearword
from nearword.files.tables import read_text_pairs
from nearword.questions.texts.classify import Classification, Prediction
from nearword_app.cli.inputs import gather_texts
from nearword_app.cli.options import (
    AsCsv,
    AsJson,
    Encoding,
    ModelDirectory,
    TextColumn,
    Texts,
    TextsFile,
)
from nearword_app.cli.output import Cell, old_show, print_table
from nearword_app.cli.terminal import shown_progress

if TYPE_CHECKING:
    from nearword_trainer.classifier import TrainedClassifier


MAX_MATRIX_WIDTH = 20
CONFUSIONS_LISTED = 15

MAX_TEXT_WIDTH = 60
EFFECTS_SHOWN = 5
TEXT_COLUMNS = ("sentiment", "positive", "caution", "label", "probability", "coverage", "moved by")
# Programs may read these by position, so new ones go last.
CSV_COLUMNS = ("label", "probability", "positive", "coverage", "moved by", "sentiment", "caution")


def train_classifier(
    directory: ModelDirectory,
    data: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="A table of texts and labels, or the Stanford Sentiment Treebank (SST).",
        ),
    ] = None,
    name: Annotated[str, Option("--name", help="What to call the classifier.")] = "sentiment",
    text_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The table's texts. Default: text.")
    ] = None,
    label_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The table's labels. Default: label.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text encoding. Default: utf-8.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A transformer to fine-tune, by Hugging Face name or folder. Without --data, "
            "it is attached as it is.",
        ),
    ] = None,
    pair_column: Annotated[
        str | None, Option(metavar="COLUMN", help="With --encoder: each pair's second text.")
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="With --encoder: passes over the data. Default 3.")
    ] = None,
    learning_rate: Annotated[
        float | None,
        Option(metavar="RATE", help="With --encoder: the learning rate. Default 5e-5."),
    ] = None,
    freeze_encoder: Annotated[
        bool,
        Option(
            "--freeze-encoder", help="With --encoder: train only a new last layer, which is quick."
        ),
    ] = False,
    teacher: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A transformer that labels --unlabelled: a Hugging Face name, a folder, or one of "
            "the model's classifiers.",
        ),
    ] = None,
    unlabelled: Annotated[
        str | None, Option(metavar="CORPUS", help="With --teacher: text of your own to learn from.")
    ] = None,
    extra_data: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="With --data: a table of other negative and positive texts, such as whole "
            "reviews, or imdb for the demo's.",
        ),
    ] = None,
    sentiment: Annotated[
        bool | None,
        Option(
            help="Whether labels such as 0 and 1 run from negative to positive. Default: if "
            "--label-column, or a --name other than the default, says so."
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the training.")] = 1,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a classifier of the same name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train a text classifier for a model: sentiment, spam, intents or star ratings."""
    import nearword_trainer

    with shown_progress() as progress:
        trained = nearword_trainer.train_classifier(
            directory,
            data,
            name=name,
            text_column=text_column,
            label_column=label_column,
            encoding=encoding,
            encoder=encoder,
            pair_column=pair_column,
            epochs=epochs,
            learning_rate=learning_rate,
            freeze_encoder=freeze_encoder,
            teacher=teacher,
            unlabelled=unlabelled,
            extra_data=extra_data,
            sentiment=sentiment,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    if not trained.scores:
        old_show(
            trained, ["label", "name"], enumerate(trained.labels), as_json=as_json, as_csv=False
        )
        return
    header = ["split", "texts", "accuracy", "majority baseline", "two-class accuracy", "log loss"]
    rows = [
        (split, s.texts, s.accuracy, s.majority_baseline, s.two_class_accuracy, s.log_loss)
        for split, s in trained.scores.items()
    ]
    old_show(trained, header, rows, as_json=as_json, as_csv=False)
    if not as_json:
        _print_confusion(trained)


def _labelling_command(method: str, help: str) -> Callable[..., None]:
    """The command for a method of `Model`. `sentiment` and `classify` take the same flags."""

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
            str | None,
            Option(
                metavar="NAME",
                help="The classifier to use, by the --name that it was trained under.",
            ),
        ] = None,
        explain: Annotated[
            bool, Option("--explain", help="Show the words that affect each prediction most.")
        ] = False,
        as_json: AsJson = False,
        as_csv: AsCsv = False,
    ) -> None:
        model = nearword.load(directory)
        if pair_column is None:
            texts = gather_texts(texts, texts_file, text_column, encoding)
        elif texts_file is None or texts or pairs:
            raise nearword.InvalidRequest("--pair-column takes all the pairs from --texts FILE.")
        else:
            texts, pairs = read_text_pairs(
                texts_file, column=text_column, pair_column=pair_column, encoding=encoding
            )
        result = getattr(model, method)(
            texts, text_pairs=pairs or None, classifier=classifier, explain=explain
        )
        asked = {"text": texts, "pair": pairs} if pairs else {"text": texts}
        columns: tuple[str, ...] = CSV_COLUMNS if as_csv else TEXT_COLUMNS
        if not as_csv and not any(found.sentiment for found in result.predictions):
            columns = tuple(column for column in columns if column != "positive")
        rows = (
            [*(item if as_csv else map(_shortened, item)), *itemgetter(*columns)(_cells(found))]
            for *item, found in zip(*asked.values(), result.predictions, strict=True)
        )
        remarks = _remarks(result)
        old_show(result, [*asked, *columns], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)

    command.__name__, command.__doc__ = method, help
    return command


sentiment = _labelling_command("sentiment", "Score how positive texts are.")
classify = _labelling_command("classify", "Label texts with a trained classifier.")


def _print_confusion(trained: "TrainedClassifier") -> None:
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


def _cells(found: Prediction) -> dict[str, Cell]:
    return {
        "sentiment": found.sentiment,
        "positive": found.positive,
        "caution": found.caution,
        "label": found.name,
        "probability": found.probabilities[found.name],
        "coverage": found.coverage,
        "moved by": _strongest_effects(found),
    }


def _remarks(result: Classification) -> Iterator[str]:
    yield f"The {result.tier} classifier {result.classifier!r} learnt from: {result.trained_on}."
    if any(found.caution == "unfamiliar" for found in result.predictions):
        yield "An unfamiliar text is unlike what it learnt from, so its scores may not hold."


def _strongest_effects(prediction: Prediction) -> str | None:
    strongest = sorted(prediction.words or [], key=lambda word: -abs(word.effect))[:EFFECTS_SHOWN]
    return ", ".join(f"{word.word} {word.effect:+.2f}" for word in strongest) or None


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_TEXT_WIDTH else text[: MAX_TEXT_WIDTH - 1] + "…"
