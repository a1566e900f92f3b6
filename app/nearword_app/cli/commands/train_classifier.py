from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from nearword_app.cli.options import MAKE, AsJson, ModelDirectory
from nearword_app.cli.output import print_table, show
from nearword_app.cli.terminal import shown_progress

if TYPE_CHECKING:
    from nearword_trainer.classifier import TrainedClassifier

WIDEST_MATRIX = 20
CONFUSIONS_LISTED = 15

commands = Typer()


@commands.command(rich_help_panel=MAKE)
def train_classifier(
    directory: ModelDirectory,
    data: Annotated[
        str | None,
        Option(metavar="PATH", help="A table of texts and labels, or SST's folder or zip."),
    ] = None,
    name: Annotated[str, Option("--name", help="What to call the classifier.")] = "sentiment",
    text_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The table's texts. Default: text.")
    ] = None,
    label_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The table's labels. Default: label.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Default: utf-8.")] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A transformer's hub name or folder, to fine-tune. Without --data, it is "
            "attached as it is.",
        ),
    ] = None,
    pair_column: Annotated[
        str | None, Option(metavar="COLUMN", help="With --encoder: each pair's second text.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="With --encoder. Default 3.")] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="With --encoder. Default 5e-5.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the training.")] = 1,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a classifier of the same name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Teach a model to label texts: sentiment, spam, intents or stars."""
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
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    if not trained.scores:
        show(trained, ["label", "name"], enumerate(trained.labels), as_json=as_json, as_csv=False)
        return
    header = ["split", "texts", "accuracy", "majority baseline", "two-class accuracy", "log loss"]
    rows = [
        (split, s.texts, s.accuracy, s.majority_baseline, s.two_class_accuracy, s.log_loss)
        for split, s in trained.scores.items()
    ]
    show(trained, header, rows, as_json=as_json, as_csv=False)
    if not as_json:
        _print_confusion(trained)


def _print_confusion(trained: TrainedClassifier) -> None:
    split, scores = list(trained.scores.items())[-1]
    named = list(zip(trained.labels, scores.confusion, strict=True))
    if len(named) <= WIDEST_MATRIX:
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
